"""Finds, loads and describes plugins."""
