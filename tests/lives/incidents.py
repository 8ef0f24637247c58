"""What should come of an edit to Flux's files, and of a pause, a hotfix and a resume.

While a Flux is paused, a life takes only the steps that belong to that incident.
"""

from dataclasses import replace

from lives.expectation import Expectation, Verdict
from lives.files import Generated
from lives.model import Model
from lives.settings import GENERATED
from lives.steps import EditFlux, Hotfix, Incident, Pause


def is_settled(model: Model, name: str) -> bool:
    """Whether the state's Flux builds, and it and Git are as last applied, but for a pause."""
    state = model.states[name]
    settings = state.settings
    flux, in_git = model.fluxes[settings.cluster], model.generated_from(settings.place)
    if not flux or not in_git or flux.owner != state.owner or flux.broken:
        return False
    return all(
        replace(other, suspend=False).in_git() == settings.in_git()
        for other in (in_git, flux.live, flux.applied)
    )


def expect_edit(model: Model, action: EditFlux) -> Expectation | None:
    place, before = action.place, model.generated_from(action.place)
    if not before or getattr(before, action.setting) == action.value:
        return None
    if action.setting == "suspend" and action.value:
        followers = model.followers(place)
        if model.is_paused or len(followers) != 1 or followers[0].broken:
            return None
    elif model.is_paused and action.setting != "suspend":
        return None
    written = model.copy()
    edited = Generated(before.in_git() | {action.setting: action.value})
    written.branches[place.branch] |= {f"{place.flux_directory}/{n}": edited for n in GENERATED}
    return Expectation(Verdict.PASS, "it deletes nothing", written)


def expect_incident(model: Model, action: Incident) -> Expectation | None:
    written = model.copy()
    if not (flux := written.fluxes[action.cluster]):
        return None
    in_git = model.generated_from(flux.live.place)
    if isinstance(action, Pause):
        makes_sense = in_git is not None and not model.is_paused and not flux.broken
        flux.halt = action.halt
    elif isinstance(action, Hotfix):
        makes_sense = flux.is_paused and not flux.has_hotfix
        flux.has_hotfix = True
    else:
        makes_sense = flux.is_paused and in_git is not None and not in_git.suspend
        flux.halt, flux.has_hotfix, flux.live = None, False, replace(flux.live, suspend=False)
    return Expectation(Verdict.PASS, "it deletes nothing", written) if makes_sense else None
