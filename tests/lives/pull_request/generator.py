"""Picks the steps of a life with pull requests."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from lives import generator, repositories
from lives.generator import Choices, later_steps, next_steps, rehearse
from lives.model import Model
from lives.pull_request.oracle import note_path
from lives.settings import Mode
from lives.steps import Apply, Destroy, Merge, Method, Review, Step, Stop


def starting_model(dice: Random) -> Model:
    start = repositories.starting_model(dice)
    return replace(start, fluxes=[None], states={"A": start.states["A"]}, mode=Mode.PULL_REQUEST)


def random_steps(dice: Random, present: Callable[[], Model], count: int) -> Iterator[Step]:
    """The steps that it takes to bootstrap Flux do not count."""
    while not present().fluxes[0]:
        yield from _labelled(iter(next_steps(dice, present(), Proposer)))
    yield from _labelled(later_steps(dice, present, count, Proposer))


def _labelled(steps: Iterator[Step]) -> Iterator[Step]:
    return (replace(step, kind=f"request: {step.kind}") for step in steps)


class Proposer(generator.Proposer):
    def propose(self) -> list[Step]:
        steps = [self._reviewed(step) for step in super().propose()]
        return steps if self._dice.random() < 0.4 else self._left_open(steps)

    def _choices(self) -> Choices:
        choices: Choices = {self._create: 9, self._import: 6, self._missing_branch: 1}
        if self._state.owner is not None:
            choices = {
                self._change: 12,
                self._move: 6,
                self._colleague: 3,
                self._edit_flux: 3,
                self._lose_state: 1,
                self._replace: 1,
                self._destroy: 3,
                self._missing_branch: 1,
            }
        return choices | ({self._merge: 12} if self._model.open_request else {})

    def _missing_branch(self) -> list[Step]:
        """With `allow_prune`, the want of the branch is the only reason to refuse."""
        changes = {"branch": "missing", "allow_prune": True}
        return [Step("missing branch", Apply(self._name, changes))]

    def _merge(self) -> list[Step]:
        merge = Merge(self._dice.choice(list(Method)), self._dice.random() < 0.4)
        return [Step("merge later", merge)]

    def _note(self, chance: float) -> str:
        return note_path(self._dice.randrange(10**6)) if self._dice.random() < chance else ""

    def _reviewed(self, step: Step) -> Step:
        """Has the request of a command merged while the command waits."""
        if not isinstance(step.action, Apply | Destroy):
            return step
        dice = self._dice
        review = Review(dice.choice(list(Method)), self._note(0.15), dice.random() < 0.4)
        return replace(step, action=replace(step.action, review=review))

    def _left_open(self, steps: list[Step]) -> list[Step]:
        """Leaves the request of the last step unmerged, if it has one, and says what follows."""
        if not steps or not isinstance(command := steps[-1].action, Apply | Destroy):
            return steps
        dice, last = self._dice, steps[-1]
        stop = dice.choice(list(Stop)) if isinstance(command, Apply) else Stop.TIMEOUT
        unmerged = replace(command, review=Review(stop, self._note(0.35)))
        first = [*steps[:-1], Step(f"{last.kind}, unmerged", unmerged)]
        if not rehearse(self._model, first):
            return steps

        again = self._reviewed(Step("again", command))
        revert = self._reviewed(Step("revert", Apply(self._name)))
        if isinstance(command, Destroy):
            return first + dice.choice(([], self._merge(), [replace(revert, kind="create")]))
        endings = [[again], [*self._merge(), again], [*self._merge(), again], []]
        endings.append([*self._colleague(), *self._merge(), again])
        endings.append([*self._colleague(), again])
        if self._state.owner is not None:
            other = [self._reviewed(replace(step, kind="rewrite")) for step in self._change()]
            endings += [[revert], [revert], [*self._merge(), revert], other, other]
        return first + dice.choice(endings)
