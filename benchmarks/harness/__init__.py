"""What the measurements share: servers to start, clients, profilers and the report."""
