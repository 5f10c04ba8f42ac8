"""The URL, and the controls and links that read and write it."""
