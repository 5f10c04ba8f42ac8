"""Lessons, presets and the glossary."""
