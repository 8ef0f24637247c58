"""Turns gcovr's JSON summary, on standard input, into a table of folders and their files."""

import json
import sys
from collections import defaultdict
from pathlib import PurePath
from typing import Any

FileSummary = dict[str, Any]


def share(files: list[FileSummary], unit: str) -> str:
    """`unit` is "line" or "branch"."""
    covered = sum(file[f"{unit}_covered"] for file in files)
    total = sum(file[f"{unit}_total"] for file in files)
    return f"{covered}/{total} {covered / total:6.1%}" if total else "-"


def print_row(name: str, files: list[FileSummary]) -> None:
    print(f"{name:<44}{share(files, 'line'):>20}{share(files, 'branch'):>20}")


def main() -> None:
    files = sorted(json.load(sys.stdin)["files"], key=lambda file: file["filename"])
    if not files:
        sys.exit("error: gcovr found no counts for the selected sources")
    folders = defaultdict(list)
    for file in files:
        folders[str(PurePath(file["filename"]).parent)].append(file)
    print(f"{'':<44}{'Lines':>20}{'Branches':>20}")
    for folder, members in folders.items():
        print_row(f"{folder}/", members)
        for file in members:
            print_row(f"  {PurePath(file['filename']).name}", [file])
    print_row("Total", files)


if __name__ == "__main__":
    main()
