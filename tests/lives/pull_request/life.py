"""A life that also plays the reviewer, and checks the rules of pull requests."""

import os
import signal
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lab import Lab
from lab.cluster import Cluster
from lab.terraform import Command
from lab.terraform_output import Result
from lives import checks, life
from lives.checks import Rule, require
from lives.expectation import Expectation, Verdict
from lives.incidents import is_settled
from lives.model import ROOT, Model
from lives.pull_request.oracle import NOTE, is_replacement
from lives.pull_request.reviewer import PREFIX, Reviewer
from lives.steps import Action, Apply, Destroy, Merge, Method, Review, Stop

_WAITING = "to be merged into branch"  # in the provider's log, once for each wait
_NOT_MERGED = "The change has not been merged yet"
_FILES_LEFT = "Flux's files are still in Git"
_DELETE_SECONDS = 60
# An apply that is to time out gets each of these in turn, until it has had the time to push.
_SHORT_SECONDS = (4, 12, 40)


def _timeouts(seconds: int = 120) -> dict[str, str]:
    return {"create": f"{seconds}s", "update": f"{seconds}s", "delete": f"{_DELETE_SECONDS}s"}


@dataclass
class _Run:
    """One command, and what the reviewer has seen of it."""

    action: Apply | Destroy
    review: Review
    target: str
    contents: dict[str, object]  # of the cluster, before the command
    waits: int = 0
    waiting_since: float = 0


class Life(life.Life):
    """Has one state and one cluster."""

    def __init__(
        self, lab: Lab, clusters: Sequence[Cluster], model: Model, release: Path | None
    ) -> None:
        super().__init__(lab, clusters, model, release)
        folder = lab.folder("reviewer")
        self.reviewer = Reviewer(self.stage.repository, folder)
        self._log = folder / "provider.log"
        self._branch = ""  # the request branch's name, once it has been seen
        self._notes: tuple[str, ...] = ()  # the reviewer's files that are not merged yet
        self._run: _Run | None = None
        for workspace in self.stage.workspaces.values():
            workspace.env |= {"TF_LOG_PROVIDER": "INFO", "TF_LOG_PATH": str(self._log)}
        self.stage.more_git["pull_request"] = {"host": "none"}
        self.stage.more_attributes["timeouts"] = _timeouts()
        self.stage.meanwhile = self._watch_command

    def _act(self, action: Action, expectation: Expectation) -> str:
        if not isinstance(action, Merge):
            outcome = super()._act(action, expectation)
        else:
            assert self.model.request
            self._merge(self.model.request.target, action.method)
            if action.deletes_branch:
                self.reviewer.delete(self._branch)
            self._sync_and_check(expectation.written)
            outcome = "passed"
        self._check_branches()
        return outcome

    def _run_terraform(self, action: Apply | Destroy, expectation: Expectation) -> str:
        target = action.settings(self.model.states[action.state].settings).branch
        self._run = run = _Run(action, action.review or Review(), target, self._read_contents(0))
        self._log.write_text("")
        if isinstance(action, Apply) and isinstance(run.review.ending, Stop):
            return self._leave_open(action, run, expectation)
        return super()._run_terraform(action, expectation)

    def _leave_open(self, action: Apply, run: _Run, expectation: Expectation) -> str:
        """Runs an apply whose request nobody merges."""
        stage, ending = self.stage, run.review.ending
        for seconds in _SHORT_SECONDS if ending is Stop.TIMEOUT else (120,):
            stage.more_attributes["timeouts"] = _timeouts(seconds)
            result = stage.apply(action.state, self._configure(action), 0)
            assert result
            self._check_pushes()
            require(result.exit_code != 0, Rule.BY_REQUEST, "it passed with no merge")
            if run.waits:
                break
        stage.more_attributes["timeouts"] = _timeouts()
        assert result
        require(run.waits, Rule.NOT_REFUSED, f"{expectation.why}, but it failed with:\n{result}")
        if ending is Stop.TIMEOUT:
            is_true = _NOT_MERGED in result.error_text and self._branch in result.error_text
            require(is_true, Rule.ONE_REQUEST, f"the error does not name the request:\n{result}")
        checks.check_unchanged(run.contents, self._read_contents(0), Rule.AFTER_MERGE)
        self._sync_and_check(expectation.written)
        return "killed" if ending is Stop.KILL else "failed"

    def _watch_command(self, command: Command) -> None:
        """Reviews the request each time that the command begins to wait for a merge."""
        run = self._run
        assert run
        self._check_pushes()
        if self._log.read_text().count(_WAITING) <= run.waits:
            return
        run.waits, run.waiting_since = run.waits + 1, time.monotonic()
        self._check_request(run)
        if note := run.review.note:
            self.stage.repository.commit({note: NOTE.text()}, "Review", self._branch)
            self._notes += (note,)
        if isinstance(run.review.ending, Method):
            self._merge(run.target, run.review.ending)
            if (
                run.review.wakes_flux
                and ROOT in self._present[0]
                and not is_replacement(run.action)
            ):
                self.stage.syncers[0].wake_source()
        elif run.review.ending is Stop.CTRL_C:
            command.interrupt()
        elif run.review.ending is Stop.KILL:
            os.killpg(command.process.pid, signal.SIGKILL)

    def _merge(self, target: str, method: Method) -> None:
        self.reviewer.merge(self._branch, target, method)
        self._notes = ()

    def _check_pushes(self) -> None:
        others = [push.branch for push in self.stage.pushes if not push.branch.startswith(PREFIX)]
        require(not others, Rule.BY_REQUEST, f"the provider pushed to {others}")

    def _check_branches(self) -> list[str]:
        """Returns the request branches. A resource keeps one name for its branch all its life."""
        branches = self.reviewer.branches()
        names = {*branches, self._branch} - {""}
        require(len(names) <= 1, Rule.ONE_REQUEST, f"the resource has used {sorted(names)}")
        self._branch = next(iter(names), "")
        paths = self.stage.repository.paths(self._branch) if branches and self._notes else []
        lost = [note for note in self._notes if note not in paths]
        require(not lost, Rule.REVIEW_KEPT, f"the request no longer has {lost}")
        return branches

    def _check_request(self, run: _Run) -> None:
        """At the moment when a reviewer could merge it."""
        expectation = self._expectation
        is_harmful = expectation.verdict is Verdict.REFUSE
        require(not is_harmful, Rule.REFUSED, f"it made a request, although {expectation.why}")
        require(self._check_branches(), Rule.ONE_REQUEST, "it waits, and there is no request")
        if not self._notes:
            count = self.reviewer.count_commits(self._branch, run.target)
            require(count == 1, Rule.ONE_REQUEST, f"the request has {count} commits")
        if expectation.uninstalls is None:
            checks.check_unchanged(run.contents, self._read_contents(0), Rule.AFTER_MERGE)
        elif isinstance(run.action, Destroy):
            self._look()
            checks.check_flux_is_gone(0, self._present[0])

    def _check_success(
        self, action: Apply | Destroy, result: Result, expectation: Expectation, refs: str
    ) -> None:
        self._check_pushes()
        super()._check_success(action, result, expectation, refs)
        run, written = self._run, expectation.written
        assert run
        is_unmerged = isinstance(run.review.ending, Stop)
        is_certain = isinstance(action, Apply) or is_settled(self.model, action.state)
        if is_certain and not is_replacement(action):
            due = int(is_unmerged or written.branches != self.model.branches)
            require(run.waits == due, Rule.ONE_REQUEST, f"it made {run.waits} requests, not {due}")

        # A merged branch is no drift, so it stays until there is something else to apply.
        may_stay = written.open_request or (written.request and not result.changes)
        left = self._check_branches()
        require(may_stay or not left, Rule.ONE_REQUEST, f"it left {left}:\n{result}")

        if isinstance(action, Destroy):
            warns = any(warning.summary == _FILES_LEFT for warning in result.warnings)
            detail = f'the warning "{_FILES_LEFT}" is {"untrue" if warns else "missing"}:\n{result}'
            require(warns == is_unmerged, Rule.DESTROY_ENDS, detail)
        if is_unmerged:
            # The wait may take a third of the timeout, and the Namespace is removed after it.
            seconds = time.monotonic() - run.waiting_since
            require(
                seconds < _DELETE_SECONDS * 2 / 3, Rule.DESTROY_ENDS, f"it took {seconds:.0f} s"
            )
