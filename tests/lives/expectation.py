"""What the oracle says of one action."""

from dataclasses import dataclass, field
from enum import StrEnum

from lives.model import Model


class Verdict(StrEnum):
    PASS = "must pass"
    REFUSE = "must be refused"
    EITHER = "may pass or be refused"


@dataclass
class Expectation:
    """All but `verdict` and `why` describe the action if it passes."""

    verdict: Verdict
    why: str
    written: Model  # after the action's own writes, and before Flux syncs
    # By cluster. A Namespace stands for its contents too.
    may_delete: dict[int, set[str]] = field(default_factory=dict)
    uninstalls: int | None = None  # the cluster whose Flux it may delete
    writes_nothing: bool = False
    ends_pause: bool = False  # one that nobody had taken back, so the plan must warn

    def synced(self) -> Model:
        model = self.written.copy()
        model.sync()
        return model
