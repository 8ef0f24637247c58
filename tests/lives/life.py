"""Plays steps on a stage, and checks the rules after each."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from lab import Lab
from lab.cluster import Cluster
from lab.history import History
from lab.kube_api import ApiError, Object
from lab.terraform_output import Result
from lives import checks, controls, rollout
from lives.checks import Rule, Violation, require
from lives.expectation import Expectation, Verdict
from lives.model import Model
from lives.oracles import expect
from lives.stage import Stage
from lives.steps import (
    Action,
    Apply,
    ByHand,
    Destroy,
    EditFlux,
    Halt,
    Hotfix,
    Incident,
    LoseState,
    Manner,
    Mistake,
    Pause,
    Step,
)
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
        self.stage = Stage(lab, clusters, model, release, self._check_deletions)
        self._present = [watcher.catch_up() for watcher in self.stage.watchers]
        self._before_step = self._present

    def take(self, step: Step) -> None:
        """Passes over a step that makes no sense now."""
        if not (expectation := expect(self.model, step.action)):
            return
        self.steps.append(step)
        self._look()
        self._before_step = self._present
        self._expectation = expectation
        outcome = self._act(step.action, expectation)
        self.tally[step.kind, outcome] += 1
        self.tally[step.kind, "deleted"] += any(w.deleted for w in self.stage.watchers)
        self._check_deletions()
        for watcher in self.stage.watchers:
            watcher.forget()

    def _act(self, action: Action, expectation: Expectation) -> str:
        """Brings the model up to date, and returns the outcome for the tally."""
        if isinstance(action, Apply) and action.mistake:
            self.tally["mistake", self._make_mistake(action)] += 1
        if isinstance(action, Apply | Destroy):
            return self._run_terraform(action, expectation)
        if isinstance(action, LoseState):
            self.stage.workspaces[action.state].state_path.unlink()
            self.model = expectation.written
        elif isinstance(action, ByHand):
            self.stage.clusters[action.cluster].api.create(action.object.body())
            self.model = expectation.written
        elif isinstance(action, Incident):
            try:
                self._act_in_incident(action)
            except (TimeoutError, Restless) as error:
                raise Violation(Rule.FLUX_RUNS, str(error)) from error
            self._sync_and_check(expectation.written)
        elif isinstance(action, EditFlux):
            self.stage.edit_flux(action)
            self._sync_and_check(expectation.written)
        else:
            for branch, tree in expectation.written.branches.items():
                self.stage.commit(branch, self.model.branches[branch], tree)
            self._sync_and_check(expectation.written)
        return "passed"

    def _nothing_happens(self) -> Expectation:
        return Expectation(Verdict.PASS, "", self.model.copy())

    def _check_deletions(self) -> None:
        for cluster, watcher in enumerate(self.stage.watchers):
            if deleted := watcher.deleted:
                existed = self._before_step[cluster]
                checks.check_deletions(cluster, deleted, existed, self._expectation)

    def _look(self) -> None:
        self._present = [watcher.catch_up() for watcher in self.stage.watchers]
        self._check_deletions()

    def _read_contents(self, cluster: int) -> dict[str, object]:
        self._look()
        return controls.read_contents(self.stage.clusters[cluster].api, self._present[cluster])

    def _act_in_incident(self, action: Incident) -> None:
        api, syncer = self.stage.clusters[action.cluster].api, self.stage.syncers[action.cluster]
        flux = self.model.fluxes[action.cluster]
        assert flux
        if isinstance(action, Hotfix):
            controls.make_hotfix(api)
        elif isinstance(action, Pause):
            syncer.reconcile_root()  # so that none is under way, to undo the pause or a hotfix
            controls.set_halt(api, action.halt, is_halted=True)
            syncer.await_controllers()
        else:
            controls.set_halt(api, flux.halt or Halt.SUSPEND_ROOT, is_halted=False)
            syncer.sync()
            if flux.halt in (Halt.SUSPEND_SOURCE, Halt.STOP_SOURCE, Halt.STOP_KUSTOMIZE):
                syncer.reconcile_root()  # its spec and its revision are as they were

    def _configure(self, action: Apply | Destroy, mistake: Mistake | None = None) -> list[str]:
        """Returns the arguments for `terraform apply`."""
        settings = action.settings(self.model.states[action.state].settings)
        name = self._expectation.written.states[action.state].resource_name
        manner = action.manner if isinstance(action, Apply) else Manner.PLAIN
        arguments = self.stage.configure(action.state, settings, name, manner, mistake)
        self.stage.server.is_slow = isinstance(action, Apply) and action.has_slow_fetch
        for cluster in self.stage.clusters:
            cluster.audit.clear()
        return arguments + ["-destroy"] * isinstance(action, Destroy)

    @contextlib.contextmanager
    def _rolling_forward(self, cluster: int) -> Iterator[None]:
        """Checks that the cluster takes one way forward in the `with` block."""
        watcher = self.stage.watchers[cluster]
        earlier = len(watcher.deleted)
        with History(self.stage.clusters[cluster].api) as history:
            yield
        rollout.check_restarts(history)
        rollout.check_values(history)
        dropped = self._before_step[cluster] - self._present[cluster]
        rollout.check_stays_deleted(watcher.deleted[earlier:], dropped)

    def _make_mistake(self, action: Apply) -> str:
        """The apply must fail. It may be refused, if the provider can foresee that."""
        stage, cluster = self.stage, self.model.states[action.state].settings.cluster
        arguments, refs = self._configure(action, action.mistake), stage.refs()
        with self._rolling_forward(cluster):
            if action.mistake is Mistake.MISSING_VARIABLES:
                result: Result | None = stage.apply_until_root_fails(action.state, cluster)
            else:
                result = stage.apply(action.state, arguments, cluster)
        assert result
        require(result.exit_code != 0, Rule.REFUSED, f"it passed with {action.mistake}")
        if stage.refs() != refs:
            return "failed"
        writes = self.stage.writes(refs)
        require(not writes, Rule.NO_WRITE, f"it wrote {writes}, and failed with:\n{result}")
        return "refused"

    def _run_terraform(self, action: Apply | Destroy, expectation: Expectation) -> str:
        stage, before = self.stage, self.model
        cluster = action.settings(before.states[action.state].settings).cluster
        arguments, refs = self._configure(action), stage.refs()
        # A Flux that is uninstalled and installed again has no single way forward.
        is_watched = isinstance(action, Apply) and expectation.uninstalls is None

        outcome = "passed"
        with contextlib.ExitStack() as watching:
            if is_watched:
                watching.enter_context(self._rolling_forward(cluster))
            result = stage.apply(action.state, arguments, cluster, action.kill)
            if not result:
                outcome = "killed"
                watching.close()
                if self._resume_by_hand(expectation) and is_watched:
                    watching.enter_context(self._rolling_forward(cluster))
                result = stage.apply(action.state, arguments, cluster)
                assert result
            if result.exit_code != 0:
                self._check_refusal(result, expectation, refs)
                return "refused"
            self._check_success(action, result, expectation, refs)
            self._sync_and_check(expectation.written)

        if isinstance(action, Destroy):
            left = stage.workspaces[action.state].resources()
            require(not left, Rule.EMPTY_PLAN, "the resource is still in state")
            return outcome
        old, new = (model.fluxes[cluster] for model in (before, self.model))
        assert new
        if old:
            checks.check_update(old, new, self._present[cluster])
        # An apply that found nothing to do has itself shown the next plan.
        is_idle = outcome == "passed" and not result.changes and before == self.model
        plan = result if is_idle else stage.empty_plan(action.state)
        checks.check_says_paused(plan, is_paused=new.is_paused)
        return outcome

    def _check_success(
        self, action: Apply | Destroy, result: Result, expectation: Expectation, refs: str
    ) -> None:
        if expectation.writes_nothing:
            writes = self.stage.writes(refs)
            require(not writes, Rule.NO_LOSS, f"{expectation.why}, but it wrote {writes}")
        if expectation.verdict is Verdict.REFUSE:
            with contextlib.suppress(Restless):
                self._sync(self.model)  # to report the harm, if any follows
            raise Violation(Rule.REFUSED, f"it passed, although {expectation.why}")
        has_pushed = self.stage.refs() != refs
        is_follower = self.model.states[action.state].settings.read_only
        require(not (is_follower and has_pushed), Rule.NO_LOSS, "a follower pushed")
        require(not (expectation.written.is_paused and has_pushed), Rule.PAUSE_HOLDS, "it pushed")
        if expectation.ends_pause:
            checks.check_says_pause_ends(result)
        for attributes in self.stage.workspaces[action.state].resources().values():
            for message in self.stage.pushed_messages():
                # The destroy in a replacement has no list of its own.
                if not message.startswith("Uninstall Flux"):
                    checks.check_changes(attributes["changes"], message)

    def _check_refusal(self, result: Result, expectation: Expectation, refs: str) -> None:
        """A step that wrote nothing gives Flux nothing to sync."""
        error = result.error_text or str(result)
        self._look()
        is_refusable = expectation.verdict is not Verdict.PASS
        require(is_refusable, Rule.NOT_REFUSED, f"{expectation.why}, but it failed with:\n{error}")
        writes = self.stage.writes(refs)
        require(not writes, Rule.NO_WRITE, f"it wrote {writes}, and failed with:\n{error}")
        self._expectation = self._nothing_happens()

    def _resume_by_hand(self, expectation: Expectation) -> bool:
        """Lets every Flux run on what a killed command left, but for one that it was removing.

        Returns whether they came to rest. If not, the run that follows must see to that.
        """
        running = self.model.copy()
        if expectation.uninstalls is not None:
            running.fluxes[expectation.uninstalls] = None
        for flux, syncer in zip(running.fluxes, self.stage.syncers, strict=True):
            if flux:
                syncer.resume()
        try:
            self._sync(running)
        except Restless:
            return False
        return True

    def _sync(self, model: Model) -> dict[int, dict[str, Object]]:
        """Returns the Kustomizations of each cluster whose Flux in `model` is not halted."""
        found = {}
        fluxes = {cluster: flux for cluster, flux in enumerate(model.fluxes) if flux}
        for cluster in (cluster for cluster, flux in fluxes.items() if not flux.halt):
            try:
                found[cluster] = self.stage.syncers[cluster].sync()
            except (TimeoutError, ApiError) as error:
                self._look()
                raise Violation(Rule.FLUX_RUNS, f"in cluster {cluster}, {error}") from error
        self._look()
        for cluster in fluxes:
            checks.check_flux_exists(cluster, self._present[cluster])
        return found

    def _sync_and_check(self, written: Model) -> None:
        try:
            found = self._sync(written)
        except Restless as error:
            raise Violation(Rule.FLUX_RUNS, str(error)) from error
        model = written.copy()
        for branch, tree in written.branches.items():
            before, blobs = self.model.branches[branch], self.stage.blobs(branch)
            model.branches[branch] = checks.checked_tree(branch, before, tree, blobs)
        for cluster, pruned in enumerate(model.sync()):
            if flux := model.fluxes[cluster]:
                if not flux.is_paused:
                    checks.check_tree(cluster, flux, found[cluster])
                api = self.stage.clusters[cluster].api
                checks.check_controls(cluster, flux, controls.read_controls(api))
                checks.check_objects(cluster, flux, pruned, self._present[cluster])
            else:
                checks.check_flux_is_gone(cluster, self._present[cluster])
        model.by_hand = frozenset(
            (cluster, obj) for cluster, obj in model.by_hand if obj.id in self._present[cluster]
        )
        self.model = model
