"""Connectors and their operations as tools: listing, search and provider formats."""
