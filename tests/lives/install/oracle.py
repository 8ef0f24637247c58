"""What should come of an action on a flux_install."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lives import expectation, settings
from lives.expectation import Verdict
from lives.install.model import Model, Phase
from lives.install.settings import GIT, MAIN, Settings
from lives.install.steps import Action, Apply, Bootstrap, Destroy, Drift, Push, Step
from lives.model import ROOT, Installation
from lives.repositories import PATHS

_SOURCES = {f"{kind}/flux-system/flux-system" for kind in ("GitRepository", "OCIRepository")}
_BOOTSTRAP_SECRET = "Secret/flux-system/flux-system"


@dataclass
class Expectation(expectation.Expectation):
    """Flux has already synced in `written`."""

    written: Model


def expect(model: Model, action: Action) -> Expectation | None:
    """None if the action makes no sense now, or if nothing says what should come of it."""
    match action:
        case Bootstrap():
            return _bootstrap(model)
        case Push():
            return _push(model, action)
        case Destroy():
            return _destroy(model)
        case Apply():
            return _eventful_apply(model, action)


def rehearse(model: Model, steps: Sequence[Step]) -> Expectation | None:
    """What the model expects of the last step. None if any of them makes no sense."""
    last = None
    for step in steps:
        if not (last := expect(model, step.action)):
            return None
        model = last.written
    return last


def _held(model: Model) -> set[str]:
    return model.flux.held if model.flux else set()


def _follow(model: Model, followed: Settings) -> set[str] | None:
    """Syncs `model`, and returns what Flux may delete on the way. None if a build fails."""
    live = settings.Settings(model.key(followed), followed.path, followed.env)
    flux = model.fluxes[0] = model.flux or Installation(0, live, live)
    flux.live, model.followed = live, followed
    hasty = flux.copy()
    pruned = hasty.sync_children(model.branches) | hasty.sync(model.branches)
    pruned |= flux.sync(model.branches)
    return None if flux.broken else pruned


def _bootstrap(model: Model) -> Expectation | None:
    if model.phase is not Phase.EMPTY:
        return None
    written = model.copy()
    written.settings, written.phase = (
        replace(model.settings, origin=GIT, ref=MAIN),
        Phase.BOOTSTRAPPED,
    )
    written.holding_flux |= {(written.key(written.settings), written.settings.path)}
    _follow(written, written.settings)
    return Expectation(Verdict.PASS, "the cluster is empty", written)


def _push(model: Model, action: Push) -> Expectation | None:
    if action.base not in model.branches or model.phase is Phase.DESTROYED:
        return None
    written = model.copy()
    files = model.branches[action.base] | dict(action.files)
    keys = [f"{action.origin}:{name}" for name in (action.tag, f"#{action.number}")]
    for key in keys[: 1 if action.origin == GIT else 2]:
        written.branches[key] = {path: file for path, file in files.items() if file}
        written.holding_flux |= {(key, path) for path in PATHS if action.holds_flux}
    pruned: set[str] | None = set()
    if model.followed and written.key(model.followed) == keys[0]:
        if not model.has_root or action.holds_flux:
            return None
        pruned = _follow(written, model.followed)
    if pruned is None:
        return None
    return Expectation(Verdict.PASS, "an artifact may drop workloads", written, {0: pruned})


def _destroy(model: Model) -> Expectation | None:
    if model.phase is not Phase.INSTALLED:
        return None
    written = replace(model.copy(), fluxes=[None], phase=Phase.DESTROYED)
    ours = model.settings.objects | (_held(model) if model.settings.prune_on_destroy else set())
    return Expectation(Verdict.PASS, "the Flux is this state's own", written, {0: ours}, 0)


def _refusal(model: Model, why: str) -> Expectation:
    return Expectation(Verdict.REFUSE, why, model.copy())


def _apply(model: Model, wanted: Settings) -> Expectation | None:
    written = replace(model.copy(), settings=wanted, phase=Phase.INSTALLED)
    if model.phase is Phase.INSTALLED and wanted != model.settings:
        written.former = model.settings
    dropped = (model.settings.objects | _SOURCES | {_BOOTSTRAP_SECRET}) - wanted.objects
    if not wanted.has_sync:
        return Expectation(Verdict.PASS, "with no sync, nothing prunes", written, {0: dropped})

    key = model.key(wanted)
    if key not in model.branches:
        return _refusal(model, f"there is no {key}") if model.has_root else None
    if (key, wanted.path) in model.holding_flux:
        return _refusal(model, "the source holds Flux's own manifests")
    if (pruned := _follow(written, wanted)) is None:
        return None
    if model.flux and written.flux and not model.has_root:
        # A new root does not prune what the former one left, and the model has no such orphans.
        old, new = (flux.units[ROOT].inventory for flux in (model.flux, written.flux))
        if not old <= new:
            return None
    if wanted.allow_prune or not pruned:
        return Expectation(Verdict.PASS, "nothing is lost unasked", written, {0: dropped | pruned})
    if lost := _held(model) - _held(written):
        return _refusal(model, f"Flux would prune {', '.join(sorted(lost))}")
    why = "only the order of the reconciles decides whether Flux prunes"
    return Expectation(Verdict.EITHER, why, written, {0: dropped})


def _eventful_apply(model: Model, action: Apply) -> Expectation | None:
    """An apply that has more to it than a change must be one that passes."""
    if model.phase is Phase.DESTROYED:
        return None
    result = _apply(model, action.settings(model.settings))
    if not result or action == Apply(action.changes):
        return result
    needs_flux = action != Apply(action.changes, action.stop)
    needs_root = action.halt or action.mistake or action.drift is Drift.INTERVAL
    if (
        result.verdict is not Verdict.PASS
        or (needs_flux and model.phase is not Phase.INSTALLED)
        or (needs_root and not model.has_root)
        or (action.drift is Drift.TOKEN and not model.settings.token)
    ):
        return None
    if not action.is_reverted:
        return result
    # The revert must be harmless however far the stopped apply came.
    back = _apply(result.written, replace(model.settings, allow_prune=False))
    if not back or back.verdict is not Verdict.PASS or result.written.settings.allow_prune:
        return None
    if not model.has_root and result.written.has_root:
        return None
    return replace(back, may_delete={0: result.may_delete[0] | back.may_delete[0]})
