"""Plays the steps of a flux_install on a stage, and checks the rules after each."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from lab import Lab
from lab.cluster import Cluster
from lab.flux import reconcile_outcome
from lab.history import History
from lab.kube_api import ApiError, condition, is_terminating
from lab.terraform_output import Result
from lives import checks, controls, rollout
from lives.checks import Rule, Violation, require
from lives.expectation import Verdict
from lives.install.controls import make_drift, modelled_controls, read_controls
from lives.install.leaks import check_no_leak
from lives.install.model import Model, Phase
from lives.install.oracle import Expectation, expect
from lives.install.settings import GIT
from lives.install.stage import STATE, Stage
from lives.install.steps import Apply, Bootstrap, Destroy, Push, Step, Stop
from lives.model import ROOT
from lives.steps import Halt, Mistake
from lives.sync import Restless

_NAME = "flux-system"
_WATCHED = ("ConfigMap", "Deployment", "GitRepository", "OCIRepository", "Kustomization")


class Life:
    """The cluster must be empty. After a Violation, the life cannot go on."""

    def __init__(self, lab: Lab, cluster: Cluster, model: Model, release: Path | None) -> None:
        self.model = model
        self.steps: list[Step] = []  # those begun
        self.tally: Counter[tuple[str, str]] = Counter()  # by kind and outcome
        self._expectation = Expectation(Verdict.PASS, "", model)
        self.stage = Stage(lab, cluster, model, release, self._check_deletions)
        self._before_step = self._present = self.stage.watcher.catch_up()

    def take(self, step: Step) -> None:
        """Passes over a step that makes no sense now."""
        if not (expectation := expect(self.model, step.action)):
            return
        self.steps.append(step)
        self._look()
        self._before_step, self._expectation = self._present, expectation
        try:
            outcome = self._act(step)
        except (TimeoutError, Restless) as error:
            self._look()
            raise Violation(Rule.FLUX_RUNS, str(error)) from error
        self._look()
        check_no_leak(self.stage.workspace.directory.parent, self.stage.secrets)
        kind = f"install: {step.kind}"
        self.tally[kind, outcome] += 1
        self.tally[kind, "deleted"] += bool(self.stage.watcher.deleted)
        self.stage.watcher.forget()
        self.model = self._expectation.written

    def _act(self, step: Step) -> str:
        stage, written = self.stage, self._expectation.written
        match action := step.action:
            case Apply():
                return self._apply(action)
            case Destroy():
                return self._destroy(action)
            case Bootstrap():
                stage.configure_bootstrap(written.settings)
                self._check_success(self._run(), stage.refs())
            case Push():
                names = [action.tag] + [f"#{action.number}"] * (action.origin != GIT)
                for key in (f"{action.origin}:{name}" for name in names):
                    stage.push(key, written.branches[key], holds_flux=action.holds_flux)
        self._sync_and_check(written)
        return "passed"

    def _check_deletions(self) -> None:
        if deleted := self.stage.watcher.deleted:
            checks.check_deletions(0, deleted, self._before_step, self._expectation)

    def _look(self) -> None:
        self._present = self.stage.watcher.catch_up()
        self._check_deletions()

    def _run(self, *arguments: str) -> Result:
        result = self.stage.apply(STATE, arguments, 0)
        assert result
        return result

    def _run_until(self, stop: Stop | None, *arguments: str) -> Result | None:
        """None if the command was stopped."""
        if not stop:
            return self._run(*arguments)
        return self.stage.apply(STATE, arguments, 0, stop.point, is_ctrl_c=stop.is_ctrl_c)

    @contextlib.contextmanager
    def _rolling_forward(self) -> Iterator[None]:
        """Checks that the cluster takes one way forward in the `with` block."""
        earlier = len(self.stage.watcher.deleted)
        with History(self.stage.api, _WATCHED) as history:
            yield
        rollout.check_restarts(history)
        rollout.check_values(history)
        dropped = self._before_step - self._present
        rollout.check_stays_deleted(self.stage.watcher.deleted[earlier:], dropped)

    def _apply(self, action: Apply) -> str:
        stage, before, written = self.stage, self.model, self._expectation.written
        self._prepare(action)
        is_move, refs = before.phase is Phase.BOOTSTRAPPED, stage.refs()
        wanted = action.settings(before.settings)
        stage.configure_install(wanted, is_move=is_move, is_import=action.is_import)

        outcome = "passed"
        with contextlib.ExitStack() as watching:
            watching.enter_context(self._rolling_forward())
            result = self._run_until(action.stop)
            if not result or (action.is_reverted and result.exit_code == 0):
                outcome = "passed" if result else "killed"
                watching.close()
                self._resume_by_hand()
                stage.configure_install(written.settings, is_move=is_move)
                watching.enter_context(self._rolling_forward())
                result = self._run()
            if result.exit_code != 0 and self._expectation.verdict is not Verdict.PASS:
                self._check_refusal(result, refs)
                return "refused"
            self._check_success(result, refs)
            self._check_applied(written)
            self._sync_and_check(written)
        checks.check_says_paused(stage.empty_plan(STATE), is_paused=False)
        return outcome

    def _prepare(self, action: Apply) -> None:
        """Does what comes before the apply itself."""
        stage = self.stage
        if action.is_import:
            stage.workspace.state_path.unlink()
        if action.halt:
            self._pause(action.halt)
        if action.mistake:
            self.tally["install: mistake", self._make_mistake(action.mistake)] += 1
        if action.drift:
            make_drift(stage.api, action.drift, self.model.settings.source_kind)
            self._before_step = stage.watcher.catch_up()
            stage.watcher.forget()
            stage.syncer.await_controllers()

    def _pause(self, halt: Halt) -> None:
        """Leaves Flux resumed, with a hotfix that the next apply must undo."""
        stage, settings = self.stage, self.model.settings
        controls.set_halt(stage.api, halt, settings.source_kind, is_halted=True)
        stage.syncer.await_controllers()
        controls.make_hotfix(stage.api, settings.source_kind)
        paused, refs = read_controls(stage.api), stage.refs()
        stage.configure_install(replace(settings, allow_prune=False))
        self._check_success(result := self._run(), refs)
        checks.check_says_paused(result, is_paused=True)
        self._check_controls(paused, Rule.PAUSE_HOLDS)
        controls.set_halt(stage.api, halt, settings.source_kind, is_halted=False)
        stage.syncer.await_controllers()

    def _make_mistake(self, mistake: Mistake) -> str:
        """The apply must fail. It may be refused, if the provider can foresee that."""
        stage = self.stage
        stage.configure_install(replace(self.model.settings, allow_prune=False), mistake)
        with self._rolling_forward():
            is_endless = mistake is Mistake.MISSING_VARIABLES
            result = stage.apply_until_root_fails(STATE, 0) if is_endless else self._run()
        require(result.exit_code != 0, Rule.REFUSED, f"it passed with {mistake}")
        return "failed" if stage.writes(stage.refs()) else "refused"

    def _destroy(self, action: Destroy) -> str:
        stage, model, refs = self.stage, self.model, self.stage.refs()
        stage.configure_install(model.settings)
        result = self._run_until(action.stop, "-destroy")
        self._check_success(result or self._run("-destroy"), refs)
        require(not stage.workspace.resources(), Rule.EMPTY_PLAN, "the resource is still in state")
        self._look()
        checks.check_flux_is_gone(0, self._present)
        gone = model.settings.objects
        if model.flux and model.has_root and model.settings.prune_on_destroy:
            gone |= model.flux.held
        left = sorted(gone & self._present)
        require(not left, Rule.AS_MODELLED, f"the destroy left {left}")
        return "passed" if result else "killed"

    def _check_success(self, result: Result, refs: str) -> None:
        expectation = self._expectation
        self._look()
        if result.exit_code != 0:
            detail = f"{expectation.why}, but it failed with:\n{result.error_text or result}"
            raise Violation(Rule.NOT_REFUSED, detail)
        is_harmful = expectation.verdict is Verdict.REFUSE
        require(not is_harmful, Rule.REFUSED, f"it passed, although {expectation.why}")
        require(self.stage.refs() == refs, Rule.AS_MODELLED, "it wrote to Git")

    def _check_refusal(self, result: Result, refs: str) -> None:
        writes = self.stage.writes(refs)
        require(not writes, Rule.NO_WRITE, f"it wrote {writes}, and failed with:\n{result}")
        self._expectation = Expectation(Verdict.PASS, "", self.model)

    def _check_controls(self, wanted: Mapping[str, object], rule: Rule) -> None:
        found = read_controls(self.stage.api)
        for name, value in wanted.items():
            require(found.get(name) == value, rule, f"{name} is {found.get(name)!r}, not {value!r}")

    def _check_applied(self, model: Model) -> None:
        """As the cluster stands, before the test asks anything of Flux."""
        wanted = model.settings.objects
        missing = sorted(wanted - self._present)
        require(not missing, Rule.SYNCED, f"the cluster lacks {missing}")
        # A former source stays while a child reads it.
        dropped = {
            name for name in self.model.settings.objects - wanted if "Repository/" not in name
        }
        left = sorted(dropped & self._present)
        require(not left, Rule.SYNCED, f"the apply left {left}")
        self._check_controls(modelled_controls(model.settings), Rule.SYNCED)
        if model.has_root:
            root = self.stage.api.get("Kustomization", _NAME, _NAME) or {}
            applied = root["status"].get("lastAppliedRevision")
            revision = self.stage.revision(model.key(model.settings))
            require(applied == revision, Rule.SYNCED, f"the root has {applied}, not {revision}")

    def _resume_by_hand(self) -> None:
        """Lets Flux run on what a stopped apply left, if that includes a root and its source."""
        api, syncer = self.stage.api, self.stage.syncer
        self._look()
        root = api.get("Kustomization", _NAME, _NAME) if ROOT in self._present else None
        if not root or is_terminating(root):
            return
        syncer.source_kind = root["spec"]["sourceRef"]["kind"]
        if f"{syncer.source_kind}/{_NAME}/{_NAME}" in self._present:
            with contextlib.suppress(ApiError):  # a deletion may have been on its way
                syncer.resume()
            syncer.sync()

    def _sync_and_check(self, model: Model) -> None:
        syncer = self.stage.syncer
        if not model.flux or not model.followed:
            return
        flux = model.flux.copy()
        if not model.has_root:
            del flux.units[ROOT]
        if flux.units:
            kind = syncer.source_kind = model.followed.source_kind
            self._look()
            require(
                f"{kind}/{_NAME}/{_NAME}" in self._present, Rule.FLUX_RUNS, f"no {kind} is left"
            )
            found = syncer.sync()
            source = self.stage.api.get(kind, _NAME, _NAME) or {}
            detail = f"the {kind} says: {condition(source, 'Ready').get('message')}"
            require(reconcile_outcome(source) is not False, Rule.FLUX_RUNS, detail)
            checks.check_tree(0, flux, found, self.stage.revision(model.key(model.followed)))
        self._look()
        former = self.model.flux.held if self.model.flux else set()
        checks.check_objects(0, model.flux, former, self._present)
