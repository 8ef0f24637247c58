"""Picks a life's next steps, from those that make sense in the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from lives.expectation import Expectation, Verdict
from lives.files import Ignore, Listing, Manifest, Object
from lives.model import Model
from lives.oracles import expect
from lives.repositories import (
    BRANCHES,
    ENVS,
    OPTIONAL,
    PATHS,
    config_map,
    git_owned_listing,
    prefix_of,
    with_listing,
)
from lives.settings import EXTRAS, Place, Settings
from lives.steps import (
    Action,
    Apply,
    BadMerge,
    ByHand,
    Commit,
    Copy,
    Destroy,
    EditFlux,
    Halt,
    Hotfix,
    Kill,
    LoseState,
    Manner,
    Mistake,
    Pause,
    Resume,
    Step,
)

_SOPS_KEY = Object("Secret", "sops-age", "flux-system")
_GUEST = config_map("guest", EXTRAS["tools.yaml"].name)
# No configuration has these values, so an edit never yields a file that a state would render.
EDITS = {"interval": "3m0s", "timeout": "4m0s", "log_level": "debug"}


def rehearse(model: Model, steps: Sequence[Step]) -> Expectation | None:
    """What the model expects of the last step. None if any of them makes no sense."""
    expectation = None
    for step in steps:
        if not (expectation := expect(model, step.action)):
            return None
        model = expectation.synced()
    return expectation


def first_steps(model: Model) -> list[Step]:
    """Bootstraps each cluster that has a state of its own."""
    names = {state.settings.cluster: name for name, state in reversed(model.states.items())}
    return [Step("create", Apply(name)) for name in sorted(names.values())]


def next_steps(dice: Random, model: Model, proposer: type["Proposer"]) -> list[Step]:
    """One step, after any that prepare for it, or else the steps of one incident."""
    while True:
        if (steps := proposer(dice, model).propose()) and rehearse(model, steps):
            return steps


def random_steps(dice: Random, present: Callable[[], Model], count: int) -> Iterator[Step]:
    """The steps of a life. `present` gives the model after the steps so far."""
    yield from first_steps(present())
    yield from later_steps(dice, present, count, Proposer)


def later_steps(
    dice: Random, present: Callable[[], Model], count: int, proposer: type["Proposer"]
) -> Iterator[Step]:
    """Each apply counts as a step, so that lives with incidents cost no more than others."""
    while count > 0:
        steps = next_steps(dice, present(), proposer)
        count -= max(1, sum(map(_commands, steps)))
        yield from steps


def _commands(step: Step) -> int:
    if isinstance(step.action, Apply):
        return 2 if step.action.mistake else 1
    return isinstance(step.action, Destroy)


Choices = dict[Callable[[], list[Step]], int]  # each with its weight


class Proposer:
    """Proposes a step for one of the states, without asking whether it makes sense."""

    def __init__(self, dice: Random, model: Model) -> None:
        self._dice = dice
        self._model = model
        self._name = dice.choice(list(model.states))
        self._state = model.states[self._name]
        self._settings = self._state.settings

    def propose(self) -> list[Step]:
        choices = self._choices()
        return self._dice.choices(list(choices), list(choices.values()))[0]()

    def _choices(self) -> Choices:
        if self._state.owner is None:
            return {self._create: 3, self._import: 3, self._kill: 1}
        return {
            self._change: 9,
            self._move: 8,
            self._colleague: 7,
            self._kill: 4,
            self._point_elsewhere: 5,
            self._lose_state: 3,
            self._replace: 3,
            self._destroy: 2,
            self._pause: 5,
            self._mistake: 3,
            self._edit_flux: 3,
        }

    def _other(self, values: Sequence[Any], present: Any) -> Any:
        return self._dice.choice([value for value in values if value != present])

    def _step(self, kind: str, action: Action, *preparation: Action) -> list[Step]:
        """Leaves out a preparation that would do nothing."""
        first = [Step("colleague", act) for act in preparation if expect(self._model, act)]
        return [*first, Step(kind, action)]

    def _apply(self, kind: str, changes: dict[str, Any], *preparation: Action) -> list[Step]:
        """Sometimes sets `allow_prune`, but only on an apply that would be refused without it."""
        steps = self._step(kind, Apply(self._name, changes), *preparation)
        expectation = rehearse(self._model, steps)
        if expectation and expectation.verdict is Verdict.REFUSE and self._dice.random() < 0.35:
            steps[-1] = Step(kind, Apply(self._name, changes | {"allow_prune": True}))
        return steps

    def _differences(self, wanted: Settings) -> dict[str, Any]:
        present = self._settings.in_git()
        return {name: value for name, value in wanted.in_git().items() if value != present[name]}

    def _follow(self) -> list[Step]:
        """A read-only state catches up with the writer."""
        changes = self._differences(self._model.states["A"].settings)
        return self._apply("move" if changes.keys() & {"path", "branch"} else "change", changes)

    def _create(self) -> list[Step]:
        if self._settings.read_only:
            return self._apply("create", self._differences(self._model.states["A"].settings))
        elsewhere = {"path": self._other(PATHS, self._settings.path)}
        return self._apply("create", elsewhere if self._dice.random() < 0.3 else {})

    def _import(self) -> list[Step]:
        flux = self._model.fluxes[self._settings.cluster]
        changes = self._differences(flux.applied) if flux else {}
        return self._step("import", Apply(self._name, changes, Manner.IMPORT))

    def _change(self) -> list[Step]:
        now, dice = self._settings, self._dice
        if now.read_only and dice.random() < 0.8:
            return self._follow()
        log_level = {"log_level": self._other(("info", "error"), now.log_level)}
        interval = {"interval": self._other(("5m0s", "7m0s"), now.interval)}
        timeout = {"timeout": self._other(("", "6m0s"), now.timeout)}
        options: list[tuple[int, dict[str, Any]]] = [
            (2, {}),
            (1, interval),
            (3, {"network_policy": not now.network_policy}),
            (1, log_level),
            (1, timeout),
            (1, log_level | timeout),
            (2, interval | timeout),
            (2, {"workers": self._other((0, 6), now.workers)} | timeout),
            (1, {"prune_on_destroy": not now.prune_on_destroy}),
            (1, {"delete_git_manifests": not now.delete_git_manifests}),
            (6, {"ignore": self._other(("", "*.md", "db.yaml", *OPTIONAL), now.ignore)}),
        ]
        if now.env:
            options.append((6, {"env": self._other(ENVS, now.env)}))
        if now.extras is not None:
            extras = {*now.extras} ^ {dice.choice(list(EXTRAS))}
            options.append((25, {"extras": tuple(sorted(extras))}))
        weights, candidates = zip(*options, strict=True)
        changes = dice.choices(candidates, weights)[0]
        has_guest = "extras" in changes and dice.random() < 0.85
        *first, last = self._apply("change", changes, *[ByHand(now.cluster, _GUEST)] * has_guest)
        assert isinstance(last.action, Apply)
        # A new spec starts a reconcile of the root, which a fetch over loopback would outrun.
        action = replace(last.action, has_slow_fetch="timeout" in changes)
        return [*first, replace(last, action=action)]

    def _move(self) -> list[Step]:
        now, dice = self._settings, self._dice
        if now.read_only:
            return self._follow()
        path = {"path": self._other(PATHS, now.path)}
        branch = {"branch": self._other(BRANCHES, now.branch)}
        changes = dice.choice((path, path, path, branch, branch, path | branch))
        copy = Copy(now.place, replace(now, **changes).place, dice.random() < 0.5)
        return self._apply("move", changes, *[copy] * (dice.random() < 0.35))

    def _point_elsewhere(self) -> list[Step]:
        if len(self._model.fluxes) == 1:
            return []
        cluster = 1 - self._settings.cluster
        if self._dice.random() < 0.35:
            return self._step("other cluster: destroy", Destroy(self._name, cluster))
        changes: dict[str, Any] = {"cluster": cluster}
        if self._dice.random() < 0.4:
            changes["path"] = self._other(PATHS, self._settings.path)
        return self._apply("other cluster: apply", changes)

    def _lose_state(self) -> list[Step]:
        return self._step("lose the state", LoseState(self._name))

    def _replace(self) -> list[Step]:
        manner = self._dice.choice((Manner.REPLACE, Manner.CREATE_FIRST, Manner.RENAME))
        return self._step("replace", Apply(self._name, {}, manner))

    def _destroy(self) -> list[Step]:
        key = ByHand(self._settings.cluster, _SOPS_KEY)
        return self._step("destroy", Destroy(self._name), *[key] * (self._dice.random() < 0.4))

    def _kill(self) -> list[Step]:
        dice = self._dice
        proposers = [self._move] * 4 + [self._change, self._destroy]
        steps = self._create() if self._state.owner is None else dice.choice(proposers)()
        last = steps[-1]
        assert isinstance(last.action, Apply | Destroy)
        points = [Kill.BEFORE_PUSH, Kill.AFTER_PUSH, Kill.AFTER_PUSH, Kill.AFTER_PUSH, Kill.ROOT]
        if last.kind in ("create", "destroy"):
            points += [Kill.CONTROLLER, Kill.CONTROLLER, Kill.SOURCE]
        elif isinstance(last.action, Apply) and "branch" in last.action.changes:
            points += [Kill.SOURCE, Kill.SOURCE]
        killed = replace(last.action, kill=dice.choice(points))
        return [*steps[:-1], Step(f"kill: {last.kind}", killed)]

    def _mistake(self) -> list[Step]:
        return [Step("revert", Apply(self._name, mistake=self._dice.choice(list(Mistake))))]

    def _edit_flux(self) -> list[Step]:
        edit = EditFlux(self._settings.place, *self._dice.choice(list(EDITS.items())))
        then = self._dice.choice((list, self._change, self._change, self._move, self._destroy))
        return [Step("edit Flux", edit), *then()]

    def _pause(self) -> list[Step]:
        """A pause, a hotfix, an apply that changes no file, and one of the ways to resume."""
        now, dice = self._settings, self._dice
        halt = dice.choice((None, None, None, *Halt))
        begin = Pause(now.cluster, halt) if halt else EditFlux(now.place, "suspend", True)
        idle = dice.choice(({}, {"delete_git_manifests": not now.delete_git_manifests}))
        by_hand = Step("pause: resume by hand", Resume(now.cluster))
        changes = dice.choice(
            (
                {"interval": self._other(("5m0s", "7m0s"), now.interval)},
                {"log_level": self._other(("info", "error"), now.log_level)},
            )
        )
        by_change = Step("pause: end by a change", Apply(self._name, changes))
        if halt is None:
            revert = Step("edit Flux", EditFlux(now.place, "suspend", False))
            by_apply = Step("pause: resume by apply", Apply(self._name))
            endings = [[by_change], [revert, by_apply], [revert, by_hand]]
        elif halt in (Halt.STOP_KUSTOMIZE, Halt.STOP_SOURCE):
            endings = [[by_change], [by_change], [by_hand]]
        else:
            endings = [[by_hand]]
        return [
            Step("pause", begin),
            Step("pause: hotfix", Hotfix(now.cluster)),
            Step("pause: apply", Apply(self._name, idle)),
            *dice.choice(endings),
        ]

    def _colleague(self) -> list[Step]:
        dice, flux = self._dice, self._model.fluxes[self._settings.cluster]
        if not flux:
            return []
        place: Place = flux.live.place
        tree = self._model.branches[place.branch]
        directory = dice.choice([unit.path for unit in flux.units.values()])
        name = dice.choice(OPTIONAL[:2])
        path, rules = f"{directory}/{name}", f"{directory}/.sourceignore"
        new = Manifest((config_map(f"{prefix_of(directory)}-{name.removesuffix('.yaml')}"),))
        toggle = Commit(place.branch, with_listing(tree, path, None if path in tree else new))
        actions: list[Action] = [
            toggle,
            toggle,
            Commit(place.branch, with_listing(tree, f"{directory}/child.yaml", None)),
            Commit(place.branch, {rules: None if rules in tree else Ignore(name)}),
            BadMerge(place),
        ]
        listing = tree.get(place.flux_listing)
        if self._settings.extras is None and isinstance(listing, Listing) and listing.is_providers:
            actions.append(Commit(place.branch, git_owned_listing(place)))
        return [Step("colleague", dice.choice(actions))]
