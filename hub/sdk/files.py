"""Answers that are files."""

import codecs
import hashlib
import mimetypes
from pathlib import Path

from hub.base.folders import write_atomically
from hub.sdk.context import Context


def save(ctx: Context, content: bytes, media_type: str) -> Path:
    """Put a nameless file in the download folder, under its hash so that it replaces no other."""
    name = hashlib.sha256(content).hexdigest()[:16] + (mimetypes.guess_extension(media_type) or "")
    write_atomically(path := ctx.local_path(f"{ctx.name}/{name}"), content)
    return path


def as_text(content: bytes) -> str | None:
    """A file's text; None if it is binary."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text
