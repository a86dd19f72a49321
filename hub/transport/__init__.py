"""HTTP for connectors: pools, retries, rate limits, redirects and conditional requests."""
