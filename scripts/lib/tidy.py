"""Runs clang-tidy on each file named, unless that file has already passed with the same inputs.

The inputs are clang-tidy itself, this script, the file's flags, the file, every header that it
includes, and their .clang-tidy files. A pass is an empty file in the cache, named by a digest of
the inputs. A failure is never recorded. Run it from the root of the checkout.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

TIDY = "clang-tidy-22"
SCAN_DEPS = "clang-scan-deps-22"
# The flags are written for g++, and its warnings are the ones that count.
EXTRA_FLAGS = ["-O0", "-Wno-unknown-warning-option", "-Wno-error"]
KEEP_UNUSED_SECONDS = 30 * 24 * 3600
JOBS = len(os.sched_getaffinity(0))

Command = dict[str, Any]  # an entry of compile_commands.json


def for_clang(command: Command) -> Command:
    """Leaves out the precompiled header, which Clang cannot read and which hides #includes."""
    arguments = shlex.split(command["command"])
    if "-Winvalid-pch" in arguments:
        start = arguments.index("-Winvalid-pch")
        del arguments[start : arguments.index("-include", start) + 2]
    place = {key: command[key] for key in ("directory", "file")}
    return place | {"arguments": arguments + EXTRA_FLAGS}


def included_files(database: Path) -> dict[Path, set[str]]:
    """Each source's own path and its headers'. A source that cannot be preprocessed is left out."""
    scan = subprocess.run(
        [SCAN_DEPS, f"-compilation-database={database}", "-format=experimental-full"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # clang-tidy reports the same errors
    )
    found = defaultdict(set)
    for unit in json.loads(scan.stdout)["translation-units"]:
        for command in unit["commands"]:
            found[Path(command["input-file"]).resolve()].update(command["file-deps"])
    return dict(found)


def file_digest(path: str) -> str:
    status = os.stat(path)
    return _read_digest(path, status.st_mtime_ns, status.st_size)


@functools.cache
def _read_digest(path: str, modified: int, size: int) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@functools.cache
def settings_files(folder: str) -> list[str]:
    candidates = (parent / ".clang-tidy" for parent in (Path(folder), *Path(folder).parents))
    return [str(path) for path in candidates if path.is_file()]


def tool_identity() -> list[str]:
    version = subprocess.run([TIDY, "--version"], capture_output=True, text=True, check=True).stdout
    return [version, file_digest(shutil.which(TIDY) or TIDY), file_digest(__file__)]


def inputs_digest(tool: list[str], commands: list[Command], files: Iterable[str]) -> str:
    """The same in every checkout that has the same content."""
    paths = set(files)
    for folder in {os.path.dirname(path) for path in paths}:
        paths.update(settings_files(folder))
    root = os.getcwd()
    contents = sorted((path.replace(root, "."), file_digest(path)) for path in paths)
    inputs = [tool, json.dumps(commands).replace(root, "."), contents]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


class Linter:
    def __init__(self, build: Path, cache: Path, sources: list[Path]) -> None:
        self._cache = cache
        self._tool = tool_identity()
        self._commands: dict[Path, list[Command]] = {source: [] for source in sources}
        for command in json.loads((build / "compile_commands.json").read_text()):
            if (source := Path(command["file"]).resolve()) in self._commands:
                self._commands[source].append(for_clang(command))
        self._database = build / "lint" / "compile_commands.json"
        self._database.parent.mkdir(exist_ok=True)
        every_command = [command for group in self._commands.values() for command in group]
        self._database.write_text(json.dumps(every_command))
        self._files = included_files(self._database)

    def has_passed(self, source: Path) -> bool:
        record = self._record(source)
        if not record or not record.exists():
            return False
        record.touch()
        return True

    def check(self, source: Path) -> bool:
        """Runs clang-tidy, and prints what it finds. Returns whether the file passed."""
        if not self._commands[source]:
            print(f"{source}: error: no CMake target compiles this file, so it cannot be checked")
            return False
        record = self._record(source)
        done = subprocess.run(
            [TIDY, "--quiet", "-p", self._database.parent, source],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if done.returncode:
            print(done.stdout.decode(errors="replace"), f"{source} failed", sep="", flush=True)
        elif record and record == self._record(source):  # nothing was edited meanwhile
            record.touch()
        return done.returncode == 0

    def _record(self, source: Path) -> Path | None:
        if source not in self._files:
            return None
        return self._cache / inputs_digest(self._tool, self._commands[source], self._files[source])


def remove_unused_records(cache: Path) -> None:
    for record in cache.iterdir():
        if record.stat().st_mtime < time.time() - KEEP_UNUSED_SECONDS:
            record.unlink(missing_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="has compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="where passes are recorded")
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    sources = [source.resolve() for source in options.sources]

    linter = Linter(options.build, options.cache, sources)
    pending = [source for source in sources if not linter.has_passed(source)]
    print(f"{len(pending)} of {len(sources)} files to check; the rest passed before", flush=True)
    with ThreadPoolExecutor(JOBS) as pool:
        passed = list(pool.map(linter.check, pending))
    remove_unused_records(options.cache)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
