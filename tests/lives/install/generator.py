"""Picks the next steps of a flux_install, from those that make sense in the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from lives.expectation import Verdict
from lives.files import File, Manifest
from lives.install.model import Model, Phase
from lives.install.oracle import rehearse
from lives.install.settings import GIT, MAIN, NEWEST, ORIGINS, REGISTRIES, Ref
from lives.install.steps import Apply, Bootstrap, Destroy, Drift, Push, Step, Stop
from lives.repositories import ENVS, OPTIONAL, PATHS, config_map, prefix_of, with_listing
from lives.steps import Halt, Kill, Mistake

_SOURCE_SETTINGS = {"origin", "ref", "interval"}


def random_steps(dice: Random, present: Callable[[], Model], count: int) -> Iterator[Step]:
    """The install or the move, `count` more steps, and a destroy.

    `present` gives the model after the steps so far.
    """
    if dice.random() < 0.35:
        yield Step("bootstrap", Bootstrap())
    while present().phase is not Phase.INSTALLED:
        yield from _sensible(present(), _Proposer(dice, present()).first)
    for _ in range(count):
        yield from _sensible(present(), _Proposer(dice, present()).propose)
    stop = _stop(dice, (Kill.ROOT, Kill.SOURCE, Kill.CONTROLLER)) if dice.random() < 0.3 else None
    yield Step("stop: destroy" if stop else "destroy", Destroy(stop))


def _sensible(model: Model, propose: Callable[[], list[Step]]) -> list[Step]:
    while not rehearse(model, steps := propose()):
        pass
    return steps


def _stop(dice: Random, points: Sequence[Kill]) -> Stop:
    return Stop(dice.choice(points), is_ctrl_c=dice.random() < 0.4)


class _Proposer:
    """Proposes a step, after any push that prepares for it, without asking if it makes sense."""

    def __init__(self, dice: Random, model: Model) -> None:
        self._dice = dice
        self._model = model
        self._now = model.settings

    def first(self) -> list[Step]:
        dice, is_move = self._dice, self._model.phase is Phase.BOOTSTRAPPED
        origin = dice.choice((REGISTRIES[0], *ORIGINS))
        elsewhere = {"origin": origin, "ref": self._ref(origin)}
        options = [elsewhere] * 4 + [{"has_sync": False}]
        if is_move:
            options += [{}, {}, {"path": self._other(PATHS, self._now.path)}]
        steps = self._apply("moved" if is_move else "create", dice.choice(options))
        return self._stopped(steps) if dice.random() < 0.25 else steps

    def propose(self) -> list[Step]:
        choices: dict[Callable[[], list[Step]], int] = {
            self._move_tag: 4,
            self._new_tag: 5,
            self._source: 8,
            self._bad_source: 2,
            self._toggle_sync: 3 if self._now.has_sync else 25,
            self._flux: 4,
            self._supplied: 7,
            self._drift: 4,
            self._pause: 3,
            self._stop: 7,
            self._revert: 4,
            self._import: 3,
        }
        return self._dice.choices(list(choices), list(choices.values()))[0]()

    def _other(self, values: Sequence[Any], present: Any) -> Any:
        return self._dice.choice([value for value in values if value != present])

    def _ref(self, origin: str) -> Ref:
        tags = [Ref("tag", tag) for tag in self._model.versions(origin)]
        digests = [Ref("digest", number) for number in self._model.names(origin, r"#\d+")]
        pinned = [MAIN] if origin == GIT else digests
        return self._dice.choice(self._dice.choice((tags, tags, [NEWEST], pinned or tags)))

    def _apply(self, kind: str, changes: dict[str, Any], *pushes: Push) -> list[Step]:
        """Sometimes sets `allow_prune`, but only on an apply that would be refused without it."""
        steps = [*(Step("push", push) for push in pushes), Step(kind, Apply(changes))]
        expectation = rehearse(self._model, steps)
        if expectation and expectation.verdict is Verdict.REFUSE and self._dice.random() < 0.35:
            steps[-1] = Step(kind, Apply(changes | {"allow_prune": True}))
        return steps

    def _push(self, tag: str) -> Push:
        """The followed files, with a workload added or dropped, or with a child dropped."""
        dice, model = self._dice, self._model
        base = model.key(model.followed or self._now)
        tree = model.branches.get(base, {})
        units = model.flux.units.values() if model.flux else ()
        directory = dice.choice([unit.path for unit in units] or PATHS)
        name = dice.choice((*OPTIONAL[:2], *OPTIONAL[:2], "child.yaml"))
        path, file = f"{directory}/{name}", None
        if path not in tree and name in OPTIONAL:
            file = Manifest((config_map(f"{prefix_of(directory)}-{name.removesuffix('.yaml')}"),))
        files: dict[str, File | None] = with_listing(tree, path, file)
        if dice.random() < 0.25:
            files = {}
        numbers = [int(n[1:]) for origin in ORIGINS for n in model.names(origin, r"#\d+")]
        return Push(max(numbers) + 1, self._now.origin, tag, base, files)

    def _move_tag(self) -> list[Step]:
        followed = self._model.key(self._now).partition(":")[2]
        is_tag = followed in self._model.versions(self._now.origin)
        return [Step("push: move the tag", self._push(followed))] if is_tag else []

    def _new_tag(self) -> list[Step]:
        tag = f"1.{int(self._model.versions(self._now.origin)[-1].split('.')[1]) + 1}.0"
        if self._now.ref == NEWEST:
            return [Step("push: newer version", self._push(tag))]
        ref = self._dice.choice((Ref("tag", tag), Ref("tag", tag), NEWEST))
        return self._apply("ref", {"ref": ref}, self._push(tag)) if self._now.has_sync else []

    def _source(self) -> list[Step]:
        now, origin = self._now, self._other(ORIGINS, self._now.origin)
        ref, path = {"ref": self._ref(now.origin)}, {"path": self._other(PATHS, now.path)}
        elsewhere = {"origin": origin, "ref": self._ref(origin)}
        switch = "OCI or Git" if GIT in (origin, now.origin) else "URL"
        kind, changes = self._dice.choice(
            (
                ("ref", ref),
                ("path", path),
                ("path", path | ref),
                (switch, elsewhere),
                (switch, elsewhere),
                (switch, elsewhere | path),
            )
        )
        is_change = now.has_sync and replace(now, **changes) != now
        return self._apply(kind, changes) if is_change else []

    def _bad_source(self) -> list[Step]:
        if not self._now.has_sync:
            return []
        if self._dice.random() < 0.3:
            return self._apply("missing tag", {"ref": Ref("tag", "missing")})
        push = replace(self._push("with-flux"), files={}, holds_flux=True)
        return self._apply("source holds Flux", {"ref": Ref("tag", push.tag)}, push)

    def _toggle_sync(self) -> list[Step]:
        if self._now.has_sync:
            return self._apply("remove sync", {"has_sync": False})
        origin = self._dice.choice((self._now.origin, *ORIGINS))
        return self._apply(
            "add sync", {"has_sync": True, "origin": origin, "ref": self._ref(origin)}
        )

    def _flux(self) -> list[Step]:
        now = self._now
        options: list[tuple[str, dict[str, Any]]] = [
            ("components", {"has_helm": not now.has_helm}),
            ("components", {"has_helm": not now.has_helm}),
            ("log level", {"log_level": self._other(("info", "error"), now.log_level)}),
            ("patches", {"team": self._other(("", "red", "blue"), now.team)}),
            ("interval", {"interval": self._other(("5m0s", "7m0s"), now.interval)}),
        ]
        return self._apply(*self._dice.choice(options))

    def _supplied(self) -> list[Step]:
        now = self._now
        options: list[tuple[str, dict[str, Any]]] = [
            ("secrets", {"token": now.token + 1}),
            ("secrets", {"token": int(not now.token)}),
            ("config_maps", {"has_notes": not now.has_notes}),
        ]
        if now.env:
            options += [("variable", {"env": self._other(ENVS, now.env)})] * 3
        return self._apply(*self._dice.choice(options))

    def _after(self, kind: str, steps: list[Step], **event: Any) -> list[Step]:
        """Adds the event to the last of `steps`, if that is an apply."""
        if not steps or not isinstance(last := steps[-1].action, Apply):
            return []
        return [*steps[:-1], Step(kind, replace(last, **event))]

    def _idle(self) -> list[Step]:
        return self._apply("", {})

    def _drift(self) -> list[Step]:
        steps = self._dice.choice((self._idle, self._idle, self._flux, self._source))()
        return self._after("drift", steps, drift=self._dice.choice(list(Drift)))

    def _pause(self) -> list[Step]:
        return self._after("pause", self._idle(), halt=self._dice.choice(list(Halt)))

    def _import(self) -> list[Step]:
        return self._after("import", self._idle(), is_import=True)

    def _stopped(self, steps: list[Step], *, is_reverted: bool = False) -> list[Step]:
        if not steps or not isinstance(last := steps[-1].action, Apply):
            return []
        points = [Kill.ROOT] + [Kill.SOURCE] * bool(last.changes.keys() & _SOURCE_SETTINGS)
        if last.changes.keys() & {"has_helm", "log_level"}:
            points = [Kill.CONTROLLER]
        elif self._model.phase is Phase.EMPTY:
            points.append(Kill.CONTROLLER)
        kind = "stop, and revert" if is_reverted else f"stop: {steps[-1].kind}"
        return self._after(kind, steps, stop=_stop(self._dice, points), is_reverted=is_reverted)

    def _stop(self) -> list[Step]:
        proposers = (self._source, self._source, self._new_tag, self._toggle_sync, self._flux)
        steps = self._dice.choice(proposers)()
        return self._stopped(steps, is_reverted=self._dice.random() < 0.35)

    def _revert(self) -> list[Step]:
        former = self._model.former
        if former and self._dice.random() < 0.5:
            changes = replace(former, allow_prune=False).differences(self._now)
            return self._apply("revert", changes)
        return self._after("revert", self._idle(), mistake=self._dice.choice(list(Mistake)))
