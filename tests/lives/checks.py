"""The safety rules, as comparisons of what was seen with what the model expects."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from lab.kube_api import Object, condition
from lab.terraform_output import Result
from lives.controls import modelled_controls
from lives.expectation import Expectation
from lives.files import Tree, blob_id
from lives.model import Installation
from lives.oracle import EXTRA_OBJECTS
from lives.watcher import Seen

_FLUX = {
    "Deployment/flux-system/source-controller",
    "Deployment/flux-system/kustomize-controller",
    "GitRepository/flux-system/flux-system",
    "Kustomization/flux-system/flux-system",
}
_PAUSED = "Flux is paused"
_ENDS_PAUSE = "The apply will end a pause"
# The line of a plan that cannot foresee its commit.
_UNFORESEEN = "- Update whichever of Flux's objects differ; only the apply can tell which"
POLICY = "NetworkPolicy/flux-system/allow-egress"


class Rule(StrEnum):
    NO_LOSS = "Nothing is deleted that the user did not remove or allow"
    FLUX_RUNS = "Flux still runs, unless its own resource was destroyed"
    NO_WRITE = "A refusal writes nothing"
    NOT_REFUSED = "A harmless step is not refused"
    REFUSED = "A harmful step is refused"
    EMPTY_PLAN = "After a success, the next plan is empty"
    NO_RETURN = "No object returns to an earlier value during one apply"
    ONE_RESTART = "A controller restarts at most once for one change"
    PAUSE_HOLDS = "A pause holds, and plans say so"
    SYNCED = "After a success, the cluster has the change"
    NO_LEAK = "No secret reaches a state, a plan, a cache or the output"
    CHANGES = "The plan's `changes` are the body of the commit"
    BY_REQUEST = "A change reaches the target branch only by a merge"
    AFTER_MERGE = "Flux is not changed before the merge"
    ONE_REQUEST = "A resource has one request, and only while it wants one"
    REVIEW_KEPT = "A reviewer's commit is never lost"
    DESTROY_ENDS = "A destroy waits briefly for its merge, and then warns"
    GIT_OWNS = "Once seeded, Flux is what Git holds"
    NAMES_SETTING = "A setting that has no effect is named in a warning"
    FEW_LABELS = "A seed keeps Flux from pruning only what it needs to sync"
    AS_MODELLED = "Git and the clusters hold what the model says"


class Violation(Exception):
    def __init__(self, rule: Rule, detail: str) -> None:
        super().__init__(f"{rule}: {detail}")
        self.rule = rule


def require(holds: object, rule: Rule, detail: str) -> None:
    if not holds:
        raise Violation(rule, detail)


def _names(names: Iterable[str]) -> str:
    return ", ".join(sorted(set(names)))


def check_deletions(
    cluster: int, deleted: list[Seen], existed: set[str], expectation: Expectation
) -> None:
    """`existed` is what the cluster had before the step."""
    model = expectation.written
    flux, occupied = model.fluxes[cluster], model.occupied(cluster)
    allowed = expectation.may_delete.get(cluster, set())
    if flux:
        # These may have come through another writer's files, and may leave with them.
        allowed = allowed | (EXTRA_OBJECTS - flux.applied.extra_objects - occupied)
    synced = expectation.synced().fluxes[cluster]
    wanted = synced.held | synced.applied.extra_objects if synced else set()

    def is_allowed(seen: Seen) -> bool:
        # A child may build its old path on the new branch before its parent tells it the new path.
        # What that build alone makes comes and goes within the step, and was nobody's workload.
        if not seen.is_flux and seen.id not in existed | wanted:
            return True
        if seen.id in allowed or f"Namespace/{seen.namespace}" in allowed:
            return True
        if expectation.uninstalls == cluster:  # children go with their CRD
            return (seen.is_flux or seen.kind == "Kustomization") and seen.id not in occupied
        return seen.kind == "NetworkPolicy" and flux is not None and not flux.applied.network_policy

    lost = [seen for seen in deleted if not is_allowed(seen)]
    is_flux = expectation.uninstalls != cluster and any(seen.is_flux for seen in lost)
    rule = Rule.FLUX_RUNS if is_flux else Rule.NO_LOSS
    require(not lost, rule, f"cluster {cluster} lost {_names(seen.id for seen in lost)}")


def check_flux_exists(cluster: int, present: set[str]) -> None:
    require(present >= _FLUX, Rule.FLUX_RUNS, f"cluster {cluster} lacks {_names(_FLUX - present)}")


def check_flux_is_gone(cluster: int, present: set[str]) -> None:
    left = _FLUX & present
    require(not left, Rule.AS_MODELLED, f"cluster {cluster} has {_names(left)}")


def check_tree(
    cluster: int, flux: Installation, found: Mapping[str, Object], wanted: str = ""
) -> None:
    """Each Kustomization is at its path, and is ready unless the model says that it cannot be.

    Each has applied the revision `wanted`, or by default any revision of the branch.
    """
    for name, unit in flux.units.items():
        obj = found.get(name.rpartition("/")[2])
        where = f"{name} in cluster {cluster}"
        if not obj:
            raise Violation(Rule.AS_MODELLED, f"there is no {where}")
        require(not obj["spec"].get("suspend"), Rule.FLUX_RUNS, f"{where} is suspended")
        path, ready = obj["spec"]["path"], condition(obj, "Ready")
        require(path == f"./{unit.path}", Rule.AS_MODELLED, f"{where} follows {path}")
        revision = obj["status"].get("lastAppliedRevision", "")
        is_current = revision.startswith(wanted or f"{flux.live.branch}@") or not unit.builds
        require(is_current, Rule.AS_MODELLED, f"{where} has applied {revision}")
        # One that is reconciling again has passed or failed before, and holds what it did then.
        wrong, rule = ("False", Rule.FLUX_RUNS) if unit.builds else ("True", Rule.AS_MODELLED)
        require(ready.get("status") != wrong, rule, f"{where} says: {ready.get('message')}")


def check_controls(cluster: int, flux: Installation, found: Mapping[str, object]) -> None:
    rule = Rule.PAUSE_HOLDS if flux.is_paused else Rule.AS_MODELLED
    for name, wanted in modelled_controls(flux).items():
        detail = f"in cluster {cluster}, {name} is {found[name]!r}, not {wanted!r}"
        require(found[name] == wanted, rule, detail)


def _check_warning(result: Result, summary: str, *, is_due: bool) -> None:
    is_given = any(warning.summary == summary for warning in result.warnings)
    detail = f'the warning "{summary}" is {"missing" if is_due else "untrue"}:\n{result}'
    require(is_given == is_due, Rule.PAUSE_HOLDS, detail)


def check_says_paused(plan: Result, *, is_paused: bool) -> None:
    _check_warning(plan, _PAUSED, is_due=is_paused)


def check_says_pause_ends(apply: Result) -> None:
    _check_warning(apply, _ENDS_PAUSE, is_due=True)


def check_changes(changes: Sequence[str] | None, message: str) -> None:
    """`changes` is from the state after an apply, and so from its plan. `message` is a commit's."""
    require(changes, Rule.CHANGES, f"the plan lists nothing, and the commit says:\n{message}")
    listed = [f"- {line}" for line in changes or ()]
    body = [line for line in message.splitlines()[1:] if line and not line.startswith("Flux-")]
    is_true = body == listed
    if _UNFORESEEN in listed:  # the lines before it are certain
        is_true = bool(body) and set(listed[: listed.index(_UNFORESEEN)]) <= set(body)
    detail = "\n".join(["the plan lists:", *listed, "and the commit says:", message])
    require(is_true, Rule.CHANGES, detail)


def check_unchanged(before: Mapping[str, object], after: Mapping[str, object], rule: Rule) -> None:
    changed = [name for name in before.keys() | after.keys() if before.get(name) != after.get(name)]
    require(not changed, rule, f"the apply changed {_names(changed)}")


def check_objects(cluster: int, flux: Installation, pruned: set[str], present: set[str]) -> None:
    """Holds the model to the cluster, both ways, so that it cannot allow too much."""
    missing = (flux.held | flux.applied.extra_objects) - present
    require(not missing, Rule.AS_MODELLED, f"cluster {cluster} lacks {_names(missing)}")
    left = (pruned - flux.held - EXTRA_OBJECTS) & present
    require(not left, Rule.AS_MODELLED, f"cluster {cluster} still has {_names(left)}")


def check_update(before: Installation, after: Installation, present: set[str]) -> None:
    """What the configuration dropped has gone, although Flux may not prune it."""
    left = (before.applied.extra_objects - after.applied.extra_objects) & present
    require(not left, Rule.AS_MODELLED, f"the apply left {_names(left)}")
    wanted = after.applied.network_policy
    detail = f"{POLICY} is {'missing' if wanted else 'still there'}"
    require((POLICY in present) == wanted, Rule.AS_MODELLED, detail)


def checked_tree(branch: str, before: Tree, expected: Tree, blobs: Mapping[str, str]) -> Tree:
    """The branch as it now is. The provider may keep a file that it had the right to remove."""
    tree = {path: file for path, file in before.items() if path in blobs} | expected
    for path, file in tree.items():
        rule = Rule.NO_LOSS if path in before else Rule.AS_MODELLED
        require(path in blobs, rule, f"{branch} lacks {path}")
        is_intact = file.is_providers or blobs[path] == blob_id(file)
        require(is_intact, rule, f"the user's {path} on {branch} was overwritten")
    strays = blobs.keys() - tree.keys()
    require(not strays, Rule.AS_MODELLED, f"{branch} has gained {_names(strays)}")
    return tree
