"""Chains of tool calls. Each step goes through the ordinary call path. See docs/workflows.md."""
