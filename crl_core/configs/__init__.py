"""The settings of each page, as a config that the URL, the controls and Python all share."""
