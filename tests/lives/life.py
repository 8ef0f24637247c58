"""Plays steps on a stage, and checks the rules after each."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lab import Lab
from lab.cluster import Cluster
from lab.kube_api import ApiError, Object
from lab.terraform_output import Result
from lives import checks
from lives.checks import Rule, Violation, require
from lives.model import Model
from lives.oracle import Expectation, Verdict, expect
from lives.stage import Stage
from lives.steps import Apply, ByHand, Destroy, LoseState, Manner, Step
from lives.sync import Restless


class Life:
    """The clusters must be empty. After a Violation, the life cannot go on."""

    def __init__(
        self, lab: Lab, clusters: Sequence[Cluster], model: Model, release: Path | None
    ) -> None:
        self.model = model
        self.steps: list[Step] = []  # those begun
        self.tally: Counter[tuple[str, str]] = Counter()  # by kind and outcome
        self._expectation = self._nothing_happens()
        self._stage = Stage(lab, clusters, model, release, self._check_deletions)
        self._present = [watcher.catch_up() for watcher in self._stage.watchers]
        self._before_step = self._present

    def take(self, step: Step) -> None:
        """Passes over a step that makes no sense now."""
        if not (expectation := expect(self.model, step.action)):
            return
        self.steps.append(step)
        self._look()
        self._before_step = self._present
        self._expectation = expectation
        action, outcome = step.action, "passed"
        if isinstance(action, Apply | Destroy):
            outcome = self._run_terraform(action, expectation)
        elif isinstance(action, LoseState):
            self._stage.workspaces[action.state].state_path.unlink()
            self.model = expectation.written
        elif isinstance(action, ByHand):
            self._stage.clusters[action.cluster].api.create(action.object.body())
            self.model = expectation.written
        else:
            for branch, tree in expectation.written.branches.items():
                self._stage.commit(branch, self.model.branches[branch], tree)
            self._sync_and_check(expectation.written)
        self.tally[step.kind, outcome] += 1
        self.tally[step.kind, "deleted"] += any(w.deleted for w in self._stage.watchers)
        self._check_deletions()
        for watcher in self._stage.watchers:
            watcher.forget()

    def _nothing_happens(self) -> Expectation:
        return Expectation(Verdict.PASS, "", self.model.copy())

    def _check_deletions(self) -> None:
        for cluster, watcher in enumerate(self._stage.watchers):
            if deleted := watcher.deleted:
                existed = self._before_step[cluster]
                checks.check_deletions(cluster, deleted, existed, self._expectation)

    def _look(self) -> None:
        self._present = [watcher.catch_up() for watcher in self._stage.watchers]
        self._check_deletions()

    def _run_terraform(self, action: Apply | Destroy, expectation: Expectation) -> str:
        stage, before = self._stage, self.model
        settings = action.settings(before.states[action.state].settings)
        name = expectation.written.states[action.state].resource_name
        manner = action.manner if isinstance(action, Apply) else Manner.PLAIN
        arguments = stage.configure(action.state, settings, name, manner)
        arguments += ["-destroy"] * isinstance(action, Destroy)
        refs = stage.refs()
        for cluster in stage.clusters:
            cluster.audit.clear()

        outcome = "passed"
        result = stage.apply(action.state, arguments, settings.cluster, action.kill)
        if not result:
            outcome = "killed"
            self._resume_by_hand(expectation)
            result = stage.apply(action.state, arguments, settings.cluster)
            assert result
        if result.exit_code != 0:
            self._check_refusal(result, expectation, refs)
            return "refused"

        if expectation.writes_nothing:
            writes = self._writes(refs)
            require(not writes, Rule.NO_LOSS, f"{expectation.why}, but it wrote {writes}")
        if expectation.verdict is Verdict.REFUSE:
            with contextlib.suppress(Restless):
                self._sync(self.model)  # to report the harm, if any follows
            raise Violation(Rule.REFUSED, f"it passed, although {expectation.why}")
        require(not settings.read_only or stage.refs() == refs, Rule.NO_LOSS, "a follower pushed")
        self._sync_and_check(expectation.written)
        workspace = stage.workspaces[action.state]
        if isinstance(action, Destroy):
            require(not workspace.resources(), Rule.EMPTY_PLAN, "the resource is still in state")
            return outcome
        old, new = (model.fluxes[settings.cluster] for model in (before, self.model))
        if old and new:
            checks.check_update(old, new, self._present[settings.cluster])
        plan = workspace.plan(check=False)
        if plan.exit_code != 0 or plan.changes:
            drift = workspace.run("show", "-no-color", "tfplan").stdout if plan.changes else ""
            raise Violation(Rule.EMPTY_PLAN, f"{plan}\n{drift[-3000:]}")
        return outcome

    def _writes(self, refs: str) -> list[str]:
        """What the provider has written since Git had those refs."""
        return ["to Git"] * (self._stage.refs() != refs) + [
            f"{request.verb} {request.resource}/{request.name} in cluster {number}"
            for number, cluster in enumerate(self._stage.clusters)
            for request in cluster.audit.writes()
        ]

    def _check_refusal(self, result: Result, expectation: Expectation, refs: str) -> None:
        """A step that wrote nothing gives Flux nothing to sync."""
        error = result.error_text or str(result)
        self._look()
        is_refusable = expectation.verdict is not Verdict.PASS
        require(is_refusable, Rule.NOT_REFUSED, f"{expectation.why}, but it failed with:\n{error}")
        writes = self._writes(refs)
        require(not writes, Rule.NO_WRITE, f"it wrote {writes}, and failed with:\n{error}")
        self._expectation = self._nothing_happens()

    def _resume_by_hand(self, expectation: Expectation) -> None:
        """Lets every Flux run on what a killed command left, but for one that it was removing."""
        running = self.model.copy()
        if expectation.uninstalls is not None:
            running.fluxes[expectation.uninstalls] = None
        for flux, syncer in zip(running.fluxes, self._stage.syncers, strict=True):
            if flux:
                syncer.resume()
        with contextlib.suppress(Restless):  # the run that follows must put an end to that
            self._sync(running)

    def _sync(self, model: Model) -> dict[int, dict[str, Object]]:
        """Returns the Kustomizations of each cluster that has a Flux in `model`."""
        found = {}
        for cluster in (number for number, flux in enumerate(model.fluxes) if flux):
            try:
                found[cluster] = self._stage.syncers[cluster].sync()
            except (TimeoutError, ApiError) as error:
                self._look()
                raise Violation(Rule.FLUX_RUNS, f"in cluster {cluster}, {error}") from error
        self._look()
        for cluster in found:
            checks.check_flux_exists(cluster, self._present[cluster])
        return found

    def _sync_and_check(self, written: Model) -> None:
        try:
            found = self._sync(written)
        except Restless as error:
            raise Violation(Rule.FLUX_RUNS, str(error)) from error
        model = written.copy()
        for branch, tree in written.branches.items():
            before, blobs = self.model.branches[branch], self._stage.blobs(branch)
            model.branches[branch] = checks.checked_tree(branch, before, tree, blobs)
        for cluster, pruned in enumerate(model.sync()):
            if flux := model.fluxes[cluster]:
                checks.check_tree(cluster, flux, found[cluster])
                checks.check_objects(cluster, flux, pruned, self._present[cluster])
            else:
                checks.check_flux_is_gone(cluster, self._present[cluster])
        model.by_hand = frozenset(
            (cluster, obj) for cluster, obj in model.by_hand if obj.id in self._present[cluster]
        )
        self.model = model
