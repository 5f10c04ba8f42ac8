"""The parts of /data, which analyses a visitor's own table and keeps it private."""
