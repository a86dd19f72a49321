from tests.server.conftest import desk, host, server

__all__ = ["desk", "host", "server"]
