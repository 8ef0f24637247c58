"""Random lives keep the safety rules. FLUX_LIFE_SEEDS=1-100 selects more seeds."""

import itertools
import os
import textwrap
from random import Random

import pytest

from lab import Lab
from lives.checks import Violation
from lives.generator import random_steps
from lives.life import Life
from lives.release import write_light_release
from lives.repositories import starting_model
from lives.shrinker import Failure, shrink

pytest_plugins = ["lives.tally"]

RANGES = [part.split("-") for part in os.environ.get("FLUX_LIFE_SEEDS", "1-3").split(",")]
SEEDS = [seed for ends in RANGES for seed in range(int(ends[0]), int(ends[-1]) + 1)]
STEPS = int(os.environ.get("FLUX_LIFE_STEPS", "10"))
SHRINK_SECONDS = float(os.environ.get("FLUX_LIFE_SHRINK_SECONDS", "120"))


@pytest.fixture(scope="session")
def light_release(session_lab):
    return write_light_release(session_lab.folder("release"))


def report(seed, start, first, shortest):
    def numbered(steps):
        return "\n".join(f"  {n}. {step.action}" for n, step in enumerate(steps, 1))

    parts = [
        f"FLUX_LIFE_SEEDS={seed} breaks a rule. {shortest.violation}",
        f"The shortest steps found:\n{numbered(shortest.steps)}",
        f"The start:\n{textwrap.indent(str(start), '  ')}",
    ]
    if shortest is not first:
        parts.append(f"The whole life:\n{numbered(first.steps)}\n{first.violation}")
    return "\n\n".join(parts)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_life(request, tmp_path, light_release, seed):
    release = light_release if seed % 10 else None  # every tenth life installs the embedded one
    dice = Random(seed)
    start = starting_model(dice)
    names = ("cluster", "second_cluster")[: len(start.fluxes)]
    clusters = [request.getfixturevalue(name) for name in names]
    replays = itertools.count(1)

    def play(folder, choose):
        """`choose` gives the steps, and may look at the life's model as it goes."""
        with Lab(tmp_path / folder) as lab:
            life = Life(lab, clusters, start.copy(), release)
            try:
                for step in choose(life):
                    life.take(step)
            except Violation as violation:
                return life, Failure(life.steps, violation)
        return life, None

    def replay(steps):
        for cluster in clusters:
            cluster.reset()
        return play(f"replay-{next(replays)}", lambda life: steps)[1]

    life, failure = play("life", lambda life: random_steps(dice, lambda: life.model, STEPS))

    rows = [(kind, outcome, count) for (kind, outcome), count in life.tally.items()]
    request.node.user_properties.append(("life", rows))
    if failure:
        (tmp_path / "failure.txt").write_text(report(seed, start, failure, failure))
        shortest = shrink(start, failure, replay, SHRINK_SECONDS)
        pytest.fail(report(seed, start, failure, shortest), pytrace=False)
