"""Waiting on a condition."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: str = "", timeout: float = 90) -> T:
    """Returns the first true value of `condition`. The timeout only ends a test that has failed."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or 'a condition'}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
