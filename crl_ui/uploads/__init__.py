"""/data: a visitor's own table, which stays theirs."""
