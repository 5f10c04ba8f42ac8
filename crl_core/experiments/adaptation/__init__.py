"""The experiments of /adaptation: two variables, and two ways to factorise them."""
