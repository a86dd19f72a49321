"""A connection is a config entry joined to its plugin and one user's credentials."""
