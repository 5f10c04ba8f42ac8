"""Speed, accuracy and load measurements. Run them with `make bench` and `make load`."""
