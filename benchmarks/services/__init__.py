"""GitHub, Slack, Figma and Linear on loopback: one upstream for every server that is measured."""
