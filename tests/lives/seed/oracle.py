"""What should come of an action when Git owns Flux's files.

Here an Installation's `applied` says which of Flux's optional parts the cluster has.
"""

from dataclasses import replace

from lives import oracle
from lives.expectation import Expectation, Verdict
from lives.files import Listing
from lives.model import ROOT, Installation, Model
from lives.repositories import PATHS
from lives.settings import Place
from lives.steps import Action, Apply, EditFlux, Manner

HELM = {"Deployment/flux-system/helm-controller", "ServiceAccount/flux-system/helm-controller"}


def expect(model: Model, action: Action) -> Expectation | None:
    if _changes_nothing(model, action):
        return Expectation(Verdict.PASS, "no commit in Git causes a diff", model.copy())
    if isinstance(action, EditFlux) and not _has_generated_listing(model, action.place):
        # The model knows the text of a kustomization.yaml that is maintained in Git.
        return None if action.setting == "team" else _with_optional_parts(model, action)
    return _with_optional_parts(model, action)


def _changes_nothing(model: Model, action: Action) -> bool:
    """Whether it applies the last configuration again. That does not even restore lost files."""
    if not isinstance(action, Apply) or action.manner is not Manner.PLAIN:
        return False
    state = model.states[action.state]
    return state.owner is not None and action.settings(state.settings) == state.settings


def _has_generated_listing(model: Model, place: Place) -> bool:
    listing = model.branches[place.branch].get(place.flux_listing)
    return isinstance(listing, Listing) and listing.is_providers


def _overwrites_patch(model: Model) -> bool:
    """The model keeps a colleague's patch with the generated files, and not with the listing."""
    places = (Place(branch, path) for branch in model.branches for path in PATHS)
    return any(
        (in_git := model.generated_from(place))
        and in_git.team
        and not _has_generated_listing(model, place)
        for place in places
    )


def _takes_away(before: Installation, after: Installation) -> bool:
    """Whether Flux would lose a part, or go back to an earlier release."""
    old, new = before.applied, after.applied
    return (
        old.has_helm > new.has_helm
        or old.network_policy > new.network_policy
        or before.live.is_upgraded > after.live.is_upgraded
        or bool(before.held & oracle.EXTRA_OBJECTS - after.live.extra_objects)
    )


def _with_optional_parts(model: Model, action: Action) -> Expectation | None:
    """Adds that each Flux prunes the optional parts which leave the files that it follows."""
    expectation = oracle.expect(model, action)
    if not expectation or _overwrites_patch(expectation.written):
        return None
    written, synced = expectation.written, expectation.synced()
    for cluster, (before, flux, after) in enumerate(
        zip(model.fluxes, written.fluxes, synced.fluxes, strict=True)
    ):
        if not flux or not after or ROOT in after.broken:
            continue
        in_git = written.generated_from(after.live.place)
        flux.applied = after.applied = replace(
            flux.applied,
            has_helm=bool(in_git and in_git.has_helm),
            network_policy=bool(in_git and in_git.network_policy),
        )
        if not before or expectation.uninstalls == cluster:
            continue
        if isinstance(action, Apply) and _takes_away(before, after):
            return None
        if before.applied.has_helm > flux.applied.has_helm:
            expectation.may_delete[cluster] = expectation.may_delete.get(cluster, set()) | HELM
    return expectation
