"""Short lives in which the configuration is not what the model believes, so a check must fail."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lab import hcl
from lives.checks import Rule
from lives.install.settings import REGISTRIES, Ref
from lives.install.stage import token_text
from lives.install.steps import Action, Apply, Destroy, Push
from lives.stage import INVALID_PATCH

Attributes = dict[str, Any]

_ORIGIN = REGISTRIES[0]
_DROP_CHILD = (
    Apply({"prune_on_destroy": False}),
    Push(1, _ORIGIN, "1.9.0", f"{_ORIGIN}:1.0.0", {"clusters/a/child.yaml": None}),
    Apply({"ref": Ref("tag", "1.9.0")}),
)


@dataclass(frozen=True)
class Sabotage:
    """`changes` gives the attributes to replace, from those that the stage would write."""

    rule: Rule
    actions: tuple[Action, ...]
    changes: Callable[[Attributes], Attributes]


def _fail_after_writing(attributes: Attributes) -> Attributes:
    sync = attributes["sync"]
    if sync["ref"] == {"tag": "1.0.0"}:
        return {}
    return {
        "sync": sync | {"kustomization_spec": {"patches": [INVALID_PATCH]}},
        "allow_prune": True,
    }


def _token_in_state(attributes: Attributes) -> Attributes:
    return {"secrets": attributes["secrets"] | {"token": {"data": {"token": token_text(1)}}}}


def _restless_entry(attributes: Attributes) -> Attributes:
    entry = {"data": {"id": hcl.Expression("uuid()")}}
    return {"config_maps": attributes.get("config_maps", {}) | {"restless": entry}}


SABOTAGES = {
    "allow_prune": Sabotage(Rule.NO_LOSS, _DROP_CHILD, lambda _: {"allow_prune": True}),
    "prune_on_destroy": Sabotage(
        Rule.NO_LOSS, (_DROP_CHILD[0], Destroy()), lambda _: {"prune_on_destroy": True}
    ),
    "late_failure": Sabotage(Rule.NO_WRITE, _DROP_CHILD, _fail_after_writing),
    "bad_setting": Sabotage(Rule.NOT_REFUSED, (Apply(),), lambda _: {"log_level": "loud"}),
    "ignored_setting": Sabotage(Rule.SYNCED, (Apply(),), lambda _: {"log_level": "error"}),
    "restless_entry": Sabotage(Rule.EMPTY_PLAN, (Apply(),), _restless_entry),
    "token_in_state": Sabotage(Rule.NO_LEAK, (Apply(),), _token_in_state),
}
