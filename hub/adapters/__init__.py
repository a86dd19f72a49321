"""The hub's tools for agent frameworks, a module and an extra for each. See docs/providers.md."""
