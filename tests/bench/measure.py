"""Timing one command, and printing the figures."""

import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import reduce
from operator import add
from pathlib import Path

from lab.programs import clean_environment, tool


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float  # with the children that the command waited for
    error: str  # empty if it succeeded
    requests: int = 0
    pushes: int = 0
    kilobytes_fetched: float = 0
    registry_requests: int = 0


def in_sequence(*samples: Sample) -> Sample:
    """Commands that ran one after another, as if they were one."""
    names = [field.name for field in fields(Sample)]
    return Sample(*(reduce(add, (getattr(sample, name) for sample in samples)) for name in names))


@dataclass
class Usage:
    """Of the provider alone, over all the times that one command starts it."""

    peak_mebibytes: float
    cpu_seconds: float


def timed(command: Sequence[str | Path], cwd: Path, env: Mapping[str, str]) -> Sample:
    with tempfile.TemporaryFile() as output:
        began = time.monotonic()
        child = subprocess.Popen(
            [tool(command[0]), *command[1:]],
            cwd=cwd,
            env={**clean_environment(), **env},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - began
        output.seek(0)
        error = output.read().decode()[-2000:] if child.returncode else ""
    return Sample(seconds, usage.ru_utime + usage.ru_stime, error)


class Report:
    """Samples by work and by program. The first program to do some work is its baseline."""

    def __init__(self) -> None:
        self._samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
        self.notes: list[str] = []

    def add(self, work: str, program: str, sample: Sample) -> None:
        if sample.error:
            raise SystemExit(f"{program} failed at '{work}':\n{sample.error}")
        self._samples[work][program].append(sample)
        print(f"{work}: {program}: {sample.seconds:.2f} s", flush=True)

    def median_seconds(self, work: str, program: str) -> float:
        return statistics.median(sample.seconds for sample in self._samples[work][program])

    def __str__(self) -> str:
        lines = [
            "| Work | Program | Runs | Median s | Range s | Ratio | CPU s | Requests | Pushes "
            "| Git kB | Registry requests |",
            "|---" * 11 + "|",
        ]
        for work, programs in self._samples.items():
            ours = statistics.median(sample.seconds for sample in next(iter(programs.values())))
            lines += [_row(work, program, samples, ours) for program, samples in programs.items()]
        return "\n".join([*lines, "", *self.notes])


def _row(work: str, program: str, samples: list[Sample], baseline: float) -> str:
    def median(field: str) -> float:
        return float(statistics.median(getattr(sample, field) for sample in samples))

    times = [sample.seconds for sample in samples]
    return (
        f"| {work} | {program} | {len(samples)} | {median('seconds'):.2f} "
        f"| {min(times):.2f}-{max(times):.2f} | {median('seconds') / baseline:.1f} "
        f"| {median('cpu_seconds'):.2f} | {median('requests'):.0f} | {median('pushes'):.0f} "
        f"| {median('kilobytes_fetched'):.1f} | {median('registry_requests'):.0f} |"
    )
