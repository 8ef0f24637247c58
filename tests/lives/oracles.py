"""Asks the oracle of a life's Git mode."""

from lives import oracle
from lives.expectation import Expectation
from lives.model import Model
from lives.pull_request import oracle as pull_request_oracle
from lives.seed import oracle as seed_oracle
from lives.settings import Mode
from lives.steps import Action

_ORACLES = {
    Mode.PUSH: oracle.expect,
    Mode.PULL_REQUEST: pull_request_oracle.expect,
    Mode.SEED: seed_oracle.expect,
}


def expect(model: Model, action: Action) -> Expectation | None:
    """None if the action makes no sense now, or if nothing says what should come of it."""
    return _ORACLES[model.mode](model, action)
