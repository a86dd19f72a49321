"""Binary answers that come without a name."""

import hashlib
import mimetypes
from pathlib import Path

from hub.base.folders import write_atomically
from hub.sdk.context import Context


def save(ctx: Context, content: bytes, media_type: str) -> Path:
    """Put it in the download folder, named by its hash so that it replaces nothing else."""
    name = hashlib.sha256(content).hexdigest()[:16] + (mimetypes.guess_extension(media_type) or "")
    write_atomically(path := ctx.local_path(f"{ctx.name}/{name}"), content)
    return path
