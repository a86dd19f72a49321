"""What a hub needs to serve many users. See docs/team.md."""
