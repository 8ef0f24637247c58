"""Unpacks a layer as source-controller does."""

import gzip
import io
import tarfile
import zlib
from pathlib import Path


def untar(layer: bytes, destination: Path) -> None:
    """Skips symbolic links. Raises ValueError, with Flux's words, for a layer that Flux refuses."""
    if not layer.startswith(b"\x1f\x8b"):
        raise ValueError("requires gzip-compressed body: gzip: invalid header")
    destination.mkdir()
    try:
        with tarfile.open(fileobj=io.BytesIO(gzip.decompress(layer)), mode="r:") as archive:
            for entry in archive:
                _extract(archive, entry, destination)
    except (EOFError, OSError, tarfile.TarError, zlib.error) as error:
        why = "unexpected EOF" if isinstance(error, EOFError) else error
        raise ValueError(f"tar error: {why}") from error


def _extract(archive: tarfile.TarFile, entry: tarfile.TarInfo, destination: Path) -> None:
    name = entry.name
    if not name or name.startswith("/") or "\\" in name or "../" in name:
        raise ValueError(f'tar contained invalid name error "{name}"')
    if entry.isdir():
        (destination / name).mkdir(parents=True, exist_ok=True)
    elif entry.isreg() and (content := archive.extractfile(entry)):
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (destination / name).write_bytes(content.read())
    elif not entry.issym():
        raise ValueError(f"tar file entry {name} contained unsupported file type")
