"""Looks for fewer steps that break the same rule."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from lives.checks import Violation
from lives.expectation import Expectation

Step = TypeVar("Step")  # of either resource's lives


@dataclass(frozen=True)
class Failure(Generic[Step]):
    steps: list[Step]  # the last one broke the rule
    violation: Violation


def shrink(
    failure: Failure[Step],
    rehearse: Callable[[list[Step]], Expectation | None],
    replay: Callable[[list[Step]], Failure[Step] | None],
    seconds: float,
) -> Failure[Step]:
    """Begins no replay after `seconds`.

    A replay is slow and the model is quick, so the model picks the candidates: those in which
    every step makes sense, and the last has the same verdict. It tries the shortest of them
    first, and then leaves out one step at a time.
    """
    deadline = time.monotonic() + seconds
    tried = [failure.steps]

    def verdict(steps: list[Step]) -> object:
        expectation = rehearse(steps)
        return expectation and (expectation.verdict, expectation.why)

    def candidates(steps: list[Step]) -> list[list[Step]]:
        wanted = verdict(steps)
        shorter = (
            steps[:at] + steps[at + count :]
            for count in (2, 1)  # some go only in pairs, such as a destroy and a create
            for at in reversed(range(len(steps) - count))
        )
        return [rest for rest in shorter if verdict(rest) == wanted]

    def shortest(steps: list[Step]) -> list[Step]:
        while shorter := candidates(steps):
            steps = shorter[0]
        return steps

    while time.monotonic() < deadline:
        untried = (
            s for s in (shortest(failure.steps), *candidates(failure.steps)) if s not in tried
        )
        if not (steps := next(untried, None)):
            break
        tried.append(steps)
        if (again := replay(steps)) and again.violation.rule is failure.violation.rule:
            failure = again
    return failure
