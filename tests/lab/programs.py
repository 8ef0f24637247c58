"""Where the programs, the build and the optional test data are."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def tools_bin() -> Path:
    """The folder that scripts/setup fills. Keep this in step with scripts/lib/common.sh."""
    if given := os.getenv("TOOLS_BIN"):
        return Path(given)
    user_cache = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.getenv("FLUX_DEV_CACHE") or user_cache / "terraform-provider-flux-dev")
    return cache / "tools" / "bin"


def git_host_tool(name: str) -> Path:
    """JGit, its Java, or the newer OpenSSH. They are kept off the search path."""
    path = tools_bin().parents[1] / "git-hosts" / "bin" / name
    if not path.exists():
        raise FileNotFoundError(f"there is no {path}: run scripts/setup")
    return path


def build_dir() -> Path:
    return ROOT / (os.getenv("FLUX_BUILD_DIR") or "build")


def built(relative_path: str) -> Path:
    """A program that CMake makes, such as "tests/git_integration_test"."""
    path = build_dir() / relative_path
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not built")
    return path


def folder_named_by(variable: str) -> Path | None:
    """None if the variable is unset. A wrong value is an error, so that it skips nothing."""
    if not (given := os.getenv(variable)):
        return None
    if not (ROOT / given).is_dir():
        raise FileNotFoundError(f"{variable} names {given}, which is not a folder")
    return (ROOT / given).resolve()


def search_path() -> str:
    return os.pathsep.join([str(tools_bin()), os.getenv("PATH", os.defpath), "/usr/sbin"])


def tool(name: str | Path) -> str:
    if not (path := shutil.which(name, path=search_path())):
        raise FileNotFoundError(f"{name} is not in {tools_bin()} or on PATH: run scripts/setup")
    return path


def clean_environment() -> dict[str, str]:
    """Holds none of the developer's proxies, credentials or Git settings."""
    kept = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    return kept | {
        "PATH": search_path(),
        "LC_ALL": "C.UTF-8",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
    }


class ProgramError(RuntimeError):
    """A program exited with a failure. The message is what it printed."""


def bound_by_file_modes() -> list[str | Path]:
    """A prefix for a command, with which even root cannot write where the mode forbids it."""
    return [tool("setpriv"), "--inh-caps=-all", "--bounding-set=-all"] if os.geteuid() == 0 else []


def make_read_only(folder: Path) -> None:
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)


def run(
    program: str | Path,
    *args: str | Path,
    stdin: bytes = b"",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = 180,
) -> bytes:
    """Runs a short-lived program in a clean environment and returns its standard output."""
    done = subprocess.run(
        [tool(program), *args],
        input=stdin,
        cwd=cwd,
        env={**clean_environment(), **(env or {})},
        timeout=timeout,
        capture_output=True,
    )
    if done.returncode:
        printed = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise ProgramError(printed or f"{program} exited with {done.returncode}")
    return done.stdout
