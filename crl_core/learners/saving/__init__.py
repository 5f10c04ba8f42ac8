"""Model files, which hold only arrays and JSON, and which every later release can open."""
