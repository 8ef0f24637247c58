"""A pytest plugin that adds up the lives' steps, and prints each failed life as it ends.

Under xdist, load it with `-p lives.tally`.
"""

from collections import Counter

import pytest

# "deleted" counts the steps, among the others, after which something was rightly deleted.
_OUTCOMES = ("passed", "refused", "failed", "killed", "deleted")


class _Announcer:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal and report.failed and "test_random_life" in report.nodeid:
            terminal.write_line(f"\n{report.nodeid} failed:\n{report.longreprtext}\n")
            terminal.flush()


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Announcer(config))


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
    terminalreporter.line(f"{'':40}" + "".join(f"{outcome:>9}" for outcome in _OUTCOMES))
    for kind in sorted({kind for kind, _ in total}):
        counts = "".join(f"{total[kind, outcome]:9}" for outcome in _OUTCOMES)
        terminalreporter.line(f"{kind:40}{counts}")
