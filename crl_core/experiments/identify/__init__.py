"""The experiments of /identify."""
