"""Simulators that generate data and keep the ground truth behind them."""
