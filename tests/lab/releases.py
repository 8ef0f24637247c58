"""Making a release with scripts/package, and reading one."""

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path

from lab.programs import ROOT, built, run

VERSION = (ROOT / "VERSION").read_text().strip()
PREFIX = f"terraform-provider-flux_{VERSION}"
PLATFORMS = ("linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64", "windows_amd64")
_CACHE_VARIABLES = ("HOME", "XDG_CACHE_HOME", "FLUX_DEV_CACHE")


def package(
    output: Path,
    *args: str,
    program: str = "terraform-provider-flux",
    env: Mapping[str, str] | None = None,
) -> Path:
    """Packages a program of the build folder, and returns the zip."""
    options: tuple[str | Path, ...] = ("--binary", built(program), "--output", output, *args)
    cache = {name: os.environ[name] for name in _CACHE_VARIABLES if name in os.environ}
    printed = run(ROOT / "scripts/package", *options, env={**cache, **(env or {})})
    return Path(printed.decode().strip())


def unpack(release: Path, folder: Path) -> Path:
    """Returns the zip's program."""
    with zipfile.ZipFile(release) as archive:
        (name,) = (name for name in archive.namelist() if name.startswith("terraform-provider-"))
        program = Path(archive.extract(name, folder))
    program.chmod(0o755)
    return program


def notices_in(release: Path) -> str:
    with zipfile.ZipFile(release) as archive:
        return archive.read("THIRD-PARTY-NOTICES").decode()


def libraries_in(notices: str) -> set[str]:
    return {line.split()[1] for line in notices.split("\n") if line.startswith("======== ")}
