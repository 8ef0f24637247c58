"""Layers of OCI artifacts, made by hand so that they can hold what `flux` would never write."""

import gzip
import io
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass

from lab.repository import Symlink

FLUX_LAYER = "application/vnd.cncf.flux.content.v1.tar+gzip"


@dataclass(frozen=True)
class Layer:
    content: bytes
    media_type: str = FLUX_LAYER
    stated_size: int | None = None  # what the manifest says, if that is not to be the truth


def tar_gz(files: Mapping[str, str | bytes | Symlink]) -> bytes:
    """The entries keep their order and their exact names, such as "../outside"."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, Symlink):
                entry.type, entry.linkname = tarfile.SYMTYPE, content.target
                archive.addfile(entry)
            else:
                data = content.encode() if isinstance(content, str) else content
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)
