"""Connectors times operations: the tools, who may see them, and how they are found."""
