"""Checks that an apply rolls forward once, from the successive values of a cluster's objects."""

import itertools
from collections import Counter
from collections.abc import Iterable

from lab.history import History
from lab.kube_api import Object
from lives.checks import Rule, require
from lives.model import ROOT
from lives.watcher import Seen

_CONTROLLERS = ("source-controller", "kustomize-controller")
# A move puts this before the root's path, so that the root builds nothing if it is resumed early.
_PARKING = "terraform-apply-must-finish-a-move/"


def _changes(values: Iterable[object]) -> list[object]:
    return [value for value, _ in itertools.groupby(values)]


def _unparked(root: Object) -> Object:
    return root | {"spec": root["spec"] | {"path": root["spec"]["path"].replace(_PARKING, "")}}


def check_restarts(history: History) -> None:
    """A scale up from zero counts as a restart, as a new pod template does."""
    for name in _CONTROLLERS:
        specs = [value["spec"] for value in history.values("Deployment", name)]
        running = _changes(spec["template"] if spec["replicas"] else None for spec in specs)
        count = sum(template is not None for template in running[1:])
        require(count <= 1, Rule.ONE_RESTART, f"{name} restarted {count} times")


def check_values(history: History) -> None:
    """A parked path counts as the path that it holds."""
    root = _changes(map(_unparked, history.values("Kustomization", "flux-system")))
    has_root_returned = any(value in root[:at] for at, value in enumerate(root))
    reversions = [
        reversion
        for reversion in history.reversions()
        if has_root_returned or reversion.split()[0] != ROOT
    ]
    require(not reversions, Rule.NO_RETURN, "; ".join(reversions))


def check_stays_deleted(deleted: list[Seen], dropped: set[str]) -> None:
    """`dropped` is what existed before the apply, and does not after it."""
    counts = Counter(seen.id for seen in deleted if seen.id in dropped)
    returned = sorted(name for name, count in counts.items() if count > 1)
    require(not returned, Rule.NO_RETURN, f"{', '.join(returned)} came back after a deletion")
