"""The made-up company Acme's repository, answered in process."""

from hub_github.sandbox import code, issues, pulls  # noqa: F401 - each adds its routes
from hub_github.sandbox.service import sandbox

__all__ = ["sandbox"]
