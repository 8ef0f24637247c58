"""Picks the steps of a life in which Git owns Flux's files."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from random import Random

from lives import generator, repositories
from lives.generator import EDITS, Choices, first_steps, later_steps
from lives.model import Model, State
from lives.settings import Mode
from lives.steps import Apply, EditFlux, Manner, Step

_BOTS_EDITS = {"is_upgraded": True, "team": "blue", "has_helm": False, "network_policy": False}


def starting_model(dice: Random) -> Model:
    start = repositories.starting_model(dice)
    optional = {"has_helm": dice.random() < 0.8, "network_policy": dice.random() < 0.6}
    settings = replace(start.states["A"].settings, **optional)  # type: ignore[arg-type]
    return replace(start, states={"A": State(settings)}, mode=Mode.SEED)


def random_steps(dice: Random, present: Callable[[], Model], count: int) -> Iterator[Step]:
    for step in chain(first_steps(present()), later_steps(dice, present, count, Proposer)):
        yield replace(step, kind=f"seed: {step.kind}")


class Proposer(generator.Proposer):
    def _choices(self) -> Choices:
        if self._state.owner is None:
            return super()._choices() | {self._bot: 3}
        return {
            self._bot: 12,
            self._change: 7,
            self._components: 1,
            self._rotate: 3,
            self._colleague: 4,
            self._move: 3,
            self._point_elsewhere: 4,
            self._destroy: 3,
            self._kill: 2,
            self._lose_state: 2,
            self._replace: 2,
        }

    def _bot(self) -> list[Step]:
        edits = self._dice.choice((_BOTS_EDITS, _BOTS_EDITS, _BOTS_EDITS, EDITS))
        edit = EditFlux(self._settings.place, *self._dice.choice(list(edits.items())))
        return [Step("edit Flux", edit)]

    def _components(self) -> list[Step]:
        return self._apply("change", {"has_helm": not self._settings.has_helm})

    def _rotate(self) -> list[Step]:
        return self._apply("rotate", {"login": self._settings.login + 1})

    def _import(self) -> list[Step]:
        """The configuration stays as it was, however far Git has moved on."""
        return self._step("import", Apply(self._name, {}, Manner.IMPORT))
