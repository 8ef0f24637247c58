"""A pytest plugin that adds up the lives' steps. Under xdist, load it with `-p lives.tally`."""

from collections import Counter

import pytest

# "deleted" counts the steps, among the others, after which something was rightly deleted.
_OUTCOMES = ("passed", "refused", "killed", "deleted")


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    stats = terminalreporter.stats
    lives = [
        rows
        for report in (*stats.get("passed", ()), *stats.get("failed", ()))
        for name, rows in report.user_properties
        if name == "life"
    ]
    if not lives:
        return
    total: Counter[tuple[str, str]] = Counter()
    for rows in lives:
        total.update({(kind, outcome): count for kind, outcome, count in rows})
    terminalreporter.section(f"steps of {len(lives)} random lives")
    terminalreporter.line(f"{'':24}" + "".join(f"{outcome:>9}" for outcome in _OUTCOMES))
    for kind in sorted({kind for kind, _ in total}):
        counts = "".join(f"{total[kind, outcome]:9}" for outcome in _OUTCOMES)
        terminalreporter.line(f"{kind:24}{counts}")
