"""Listing, installing, starting and checking plugins: all that `nikhub plugins` does."""

from hub.plugins.manager import Listed, PluginManager

__all__ = ["Listed", "PluginManager"]
