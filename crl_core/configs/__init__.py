"""One flat config per page. It adapts a URL to an experiment, and holds no science."""
