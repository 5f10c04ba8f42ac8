"""Models of P(variable | parents), each fitted to the conditions in which it is unchanged."""
