"""Random lives keep the safety rules. docs/random-lives.md says how to select more seeds."""

import itertools
import os
import textwrap
from functools import partial
from random import Random

import pytest

from lab import Lab
from lives import generator
from lives.checks import Violation
from lives.install import generator as install_generator
from lives.install import model as install_model
from lives.install import oracle as install_oracle
from lives.install.life import Life as InstallLife
from lives.install.sabotage import SABOTAGES
from lives.install.steps import Step as InstallStep
from lives.life import Life
from lives.pull_request import generator as request_generator
from lives.pull_request.life import Life as RequestLife
from lives.release import write_light_release
from lives.repositories import starting_model
from lives.sabotage import SABOTAGES as BOOTSTRAP_SABOTAGES
from lives.seed import generator as seed_generator
from lives.seed.life import Life as SeedLife
from lives.settings import Mode
from lives.shrinker import Failure, shrink
from lives.steps import Step

pytest_plugins = ["lives.tally"]

STEPS = int(os.environ.get("FLUX_LIFE_STEPS", "10"))
INSTALL_STEPS = int(os.environ.get("FLUX_INSTALL_LIFE_STEPS", "3"))
MODE_STEPS = int(os.environ.get("FLUX_MODE_LIFE_STEPS", "3"))
SHRINK_SECONDS = float(os.environ.get("FLUX_LIFE_SHRINK_SECONDS", "120"))
LIVES = {Mode.PUSH: Life, Mode.PULL_REQUEST: RequestLife, Mode.SEED: SeedLife}

sabotaged = pytest.mark.skipif(
    not os.environ.get("FLUX_LIFE_SABOTAGE"), reason="needs FLUX_LIFE_SABOTAGE"
)


@pytest.fixture(scope="session")
def light_release(session_lab):
    return write_light_release(session_lab.folder("release"))


@pytest.fixture(scope="session")
def install_release(session_lab):
    folder = session_lab.folder("release")
    return write_light_release(folder, ["helm-controller"], ["OCIRepository"])


def seeds(variable, default):
    ranges = [part.split("-") for part in os.environ.get(variable, default).split(",")]
    return [seed for ends in ranges for seed in range(int(ends[0]), int(ends[-1]) + 1)]


def report(selector, start, first, shortest):
    def numbered(steps):
        return "\n".join(f"  {n}. {step.action}" for n, step in enumerate(steps, 1))

    parts = [
        f"{selector} breaks a rule. {shortest.violation}",
        f"The shortest steps found:\n{numbered(shortest.steps)}",
        f"The start:\n{textwrap.indent(str(start), '  ')}",
    ]
    if shortest is not first:
        parts.append(f"The whole life:\n{numbered(first.steps)}\n{first.violation}")
    return "\n\n".join(parts)


def live(request, tmp_path, selector, start, clusters, *, begin, choose, rehearse):
    """Plays a life, and fails with the shortest steps that it finds if the life breaks a rule.

    `begin` makes a Life in a lab. `choose` gives its steps, and may look at its model as it goes.
    """
    replays = itertools.count(1)

    def play(folder, steps_of):
        with Lab(tmp_path / folder) as lab:
            life = begin(lab)
            try:
                for step in steps_of(life):
                    life.take(step)
            except Violation as violation:
                return life, Failure(life.steps, violation)
        return life, None

    def replay(steps):
        for cluster in clusters:
            cluster.reset()
        return play(f"replay-{next(replays)}", lambda life: steps)[1]

    life, failure = play("life", choose)

    rows = [(kind, outcome, count) for (kind, outcome), count in life.tally.items()]
    request.node.user_properties.append(("life", rows))
    if failure:
        (tmp_path / "failure.txt").write_text(report(selector, start, failure, failure))
        shortest = shrink(failure, partial(rehearse, start), replay, SHRINK_SECONDS)
        pytest.fail(report(selector, start, failure, shortest), pytrace=False)


def live_bootstrap(request, tmp_path, variable, seed, release, start_of, steps_of, count):
    release = release if seed % 10 else None  # every tenth life installs the embedded one
    dice = Random(seed)
    start = start_of(dice)
    names = ("cluster", "second_cluster")[: len(start.fluxes)]
    clusters = [request.getfixturevalue(name) for name in names]
    live(
        *(request, tmp_path, f"{variable}={seed}", start, clusters),
        begin=lambda lab: LIVES[start.mode](lab, clusters, start.copy(), release),
        choose=lambda life: steps_of(dice, lambda: life.model, count),
        rehearse=generator.rehearse,
    )


@pytest.mark.parametrize("seed", seeds("FLUX_LIFE_SEEDS", "1-3"))
def test_random_life(request, tmp_path, light_release, seed):
    live_bootstrap(
        *(request, tmp_path, "FLUX_LIFE_SEEDS", seed, light_release),
        *(starting_model, generator.random_steps, STEPS),
    )


@pytest.mark.parametrize("seed", seeds("FLUX_PULL_REQUEST_LIFE_SEEDS", "86"))
def test_random_life_with_pull_requests(request, tmp_path, light_release, seed):
    live_bootstrap(
        *(request, tmp_path, "FLUX_PULL_REQUEST_LIFE_SEEDS", seed, light_release),
        *(request_generator.starting_model, request_generator.random_steps, MODE_STEPS),
    )


@pytest.mark.parametrize("seed", seeds("FLUX_SEED_LIFE_SEEDS", "6"))
def test_random_life_in_seed_mode(request, tmp_path, install_release, seed):
    live_bootstrap(
        *(request, tmp_path, "FLUX_SEED_LIFE_SEEDS", seed, install_release),
        *(seed_generator.starting_model, seed_generator.random_steps, MODE_STEPS),
    )


@pytest.mark.parametrize("seed", seeds("FLUX_INSTALL_LIFE_SEEDS", "7,12"))
def test_random_life_of_an_install(request, tmp_path, cluster, install_release, seed):
    release = install_release if seed % 10 else None
    dice = Random(seed)
    start = install_model.starting_model(dice)
    live(
        *(request, tmp_path, f"FLUX_INSTALL_LIFE_SEEDS={seed}", start, [cluster]),
        begin=lambda lab: InstallLife(lab, cluster, start.copy(), release),
        choose=lambda life: install_generator.random_steps(dice, lambda: life.model, INSTALL_STEPS),
        rehearse=install_oracle.rehearse,
    )


@sabotaged
@pytest.mark.parametrize("name", BOOTSTRAP_SABOTAGES)
def test_sabotaged_bootstrap_breaks_its_rule(lab, cluster, light_release, name):
    sabotage = BOOTSTRAP_SABOTAGES[name]
    life = LIVES[sabotage.mode](lab, [cluster], sabotage.starting_model(), light_release)
    for action in sabotage.before:
        life.take(Step(name, action))
    sabotage.fault(life.stage)
    *harmless, last = (Step(name, action) for action in sabotage.after)
    for step in harmless:
        life.take(step)

    with pytest.raises(Violation) as raised:
        life.take(last)

    assert raised.value.rule is sabotage.rule, raised.value
    assert sabotage.message in str(raised.value)


@sabotaged
@pytest.mark.parametrize("name", SABOTAGES)
def test_sabotaged_install_breaks_its_rule(lab, cluster, install_release, name):
    sabotage = SABOTAGES[name]
    life = InstallLife(lab, cluster, install_model.starting_model(Random(1)), install_release)
    life.stage.tamper = sabotage.changes
    *harmless, last = (InstallStep(name, action) for action in sabotage.actions)
    for step in harmless:
        life.take(step)

    with pytest.raises(Violation) as raised:
        life.take(last)

    assert raised.value.rule is sabotage.rule, raised.value
