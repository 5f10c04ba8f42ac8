"""What the pages share: controls, charts, the cached backend and the launcher."""
