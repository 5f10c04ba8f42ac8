"""The two views of /whatif."""
