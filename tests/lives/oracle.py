"""What should come of an action: whether it must pass or be refused, and what it may delete.

The oracles of the other Git modes build on this one, and lives.oracles chooses among them.
"""

from dataclasses import replace

from lives.expectation import Expectation, Verdict
from lives.files import File, Tree, below
from lives.incidents import expect_edit, expect_incident, is_settled
from lives.model import ROOT, Installation, Model, State
from lives.settings import EXTRAS, Mode, Place, Settings
from lives.steps import (
    Action,
    Apply,
    BadMerge,
    ByHand,
    Commit,
    Copy,
    Destroy,
    EditFlux,
    Halt,
    Hotfix,
    LoseState,
    Manner,
    Merge,
    Pause,
    Resume,
)

EXTRA_OBJECTS = {obj.id for obj in EXTRAS.values()}


def expect(model: Model, action: Action) -> Expectation | None:
    """None if the action makes no sense now, or if nothing says what should come of it."""
    match action:
        case Pause() | Hotfix() | Resume():
            return expect_incident(model, action)
        case EditFlux():
            return expect_edit(model, action)
        case Merge():
            return None
        case _ if model.is_paused:
            return _apply_in_pause(model, action) if isinstance(action, Apply) else None
        case Apply(mistake=mistake) if mistake:
            return _revert(model, action)
        case Apply():
            expectation = _apply(model, action)
        case Destroy():
            expectation = _destroy(model, action)
        case LoseState():
            return _lose_state(model, action)
        case ByHand():
            return _by_hand(model, action)
        case _:
            return _commit(model, action)
    if action.kill and expectation and expectation.verdict is not Verdict.PASS:
        return None
    return expectation


def _refusal(model: Model, why: str) -> Expectation:
    return Expectation(Verdict.REFUSE, why, model.copy())


def _is_users(file: File | None) -> bool:
    return file is not None and not file.is_providers


def _remove_providers_files(model: Model, place: Place) -> None:
    tree = model.branches[place.branch]
    for path, file in below(tree, place.flux_directory).items():
        if file.is_providers:
            del tree[path]


def _lose_state(model: Model, action: LoseState) -> Expectation | None:
    state = model.states[action.state]
    if state.owner is None:
        return None
    written = model.copy()
    written.states[action.state] = replace(state, owner=None)
    return Expectation(Verdict.PASS, "it runs nothing", written)


def _by_hand(model: Model, action: ByHand) -> Expectation | None:
    flux, made = model.fluxes[action.cluster], (action.cluster, action.object)
    namespaces = {"Namespace/flux-system", *flux.applied.extra_objects} if flux else set()
    if made in model.by_hand or f"Namespace/{action.object.namespace}" not in namespaces:
        return None
    written = replace(model.copy(), by_hand=model.by_hand | {made})
    return Expectation(Verdict.PASS, "it only adds", written)


def _copy(source: Tree, target: Tree, action: Copy) -> None:
    """A copy to another branch brings the children's directories along."""
    old, new = action.source.path, action.target.path

    def is_copied(path: str, file: File, directory: str) -> bool:
        is_shared = not path.startswith("clusters/") and source is not target
        return _is_users(file) and (is_shared or path.startswith(f"{directory}/"))

    copies = {
        path.replace(old, new): file
        for path, file in source.items()
        if is_copied(path, file, old)
        and (action.with_flux_listing or path != action.source.flux_listing)
    }
    for path in [path for path, file in target.items() if is_copied(path, file, new)]:
        del target[path]
    target |= copies


def _commit(model: Model, action: Commit | Copy | BadMerge) -> Expectation | None:
    written = model.copy()
    if isinstance(action, Copy):
        trees = written.branches
        _copy(trees[action.source.branch], trees[action.target.branch], action)
    else:
        tree = written.branches[(action if isinstance(action, Commit) else action.place).branch]
        changes = (
            action.files
            if isinstance(action, Commit)
            else dict.fromkeys(below(tree, action.place.flux_directory))
        )
        for path, file in changes.items():
            tree.pop(path, None)
            tree |= {path: file} if file else {}
    synced = written.copy()
    removed = dict(enumerate(synced.sync()))
    breaks_a_root = any(
        old and new and ROOT in new.broken - old.broken
        for old, new in zip(model.fluxes, synced.fluxes, strict=True)
    )
    if written == model or (breaks_a_root and not isinstance(action, BadMerge)):
        return None
    return Expectation(Verdict.PASS, "a colleague may delete what is theirs", written, removed)


def _destroy(model: Model, action: Destroy) -> Expectation | None:
    state = model.states[action.state]
    if state.owner is None:
        return None
    settings = action.settings(state.settings)
    flux, is_ours = model.fluxes[settings.cluster], settings.cluster == state.settings.cluster
    if flux and not is_ours:
        return _refusal(model, "this is another cluster's Flux")
    written = model.copy()
    written.states[action.state] = replace(state, owner=None)
    if not is_ours or (flux and flux.owner != state.owner):
        why = "there is nothing of ours here, so it leaves all alone"
        return Expectation(Verdict.PASS, why, written, writes_nothing=True)
    written.fluxes[settings.cluster] = None
    if settings.delete_git_manifests and not settings.read_only and model.mode is not Mode.SEED:
        for place in {settings.place, flux.live.place if flux else settings.place}:
            _remove_providers_files(written, place)
    ours = EXTRA_OBJECTS - model.occupied(settings.cluster)
    if flux and settings.prune_on_destroy:
        ours |= flux.held | flux.applied.extra_objects
    why = "the Flux is this state's own"
    return Expectation(Verdict.PASS, why, written, {settings.cluster: ours}, settings.cluster)


def _apply(model: Model, action: Apply) -> Expectation | None:
    state = model.states[action.state]
    settings = action.settings(state.settings)
    flux = model.fluxes[settings.cluster]
    is_ours = state.owner is not None and state.settings.cluster == settings.cluster
    if action.manner is Manner.IMPORT:
        if state.owner is not None or not flux:
            return None
        return _converge(model, action.state, settings, flux.owner)
    if action.manner is not Manner.PLAIN:
        owns = flux and is_ours and flux.owner == state.owner
        return _replace(model, action) if owns else None
    if not flux:
        return _converge(model, action.state, settings, None)
    if is_ours:
        if flux.owner != state.owner:
            return _refusal(model, "another resource has taken this Flux over")
        return _converge(model, action.state, settings, state.owner)
    places = {settings.place} if state.owner is None else {settings.place, state.settings.place}
    if flux.live.place not in places:
        return _refusal(model, f"the Flux in this cluster follows {flux.live.place}")
    adoption = _converge(model, action.state, settings, None)
    if adoption and adoption.verdict is Verdict.PASS and len(places) > 1:
        why = "it follows only one of the applied place and the configured one"
        return replace(adoption, verdict=Verdict.EITHER, why=why)
    return adoption


def _if_it_must_pass(expectation: Expectation | None) -> Expectation | None:
    return expectation if expectation and expectation.verdict is Verdict.PASS else None


def _revert(model: Model, action: Apply) -> Expectation | None:
    """The apply after one that failed. No other cluster may follow the files of that one."""
    settings = model.states[action.state].settings
    is_alone = len(model.followers(settings.place)) == 1
    if settings.read_only or not is_alone or not is_settled(model, action.state):
        return None
    return _if_it_must_pass(_apply(model, action))


def _apply_in_pause(model: Model, action: Apply) -> Expectation | None:
    state = model.states[action.state]
    settings = action.settings(state.settings)
    is_plain = action == Apply(action.state, action.changes) and "cluster" not in action.changes
    written = model.copy()
    flux, in_git = written.fluxes[settings.cluster], model.generated_from(state.settings.place)
    if not (is_plain and flux and flux.is_paused and in_git and is_settled(model, action.state)):
        return None
    is_taken_back = flux.live.suspend and not in_git.suspend
    if settings.in_git() == state.settings.in_git() and not is_taken_back:
        written.states[action.state] = replace(state, settings=settings)
        flux.applied = settings
        return Expectation(Verdict.PASS, "it leaves the pause alone", written)
    if flux.halt in (Halt.SUSPEND_ROOT, Halt.SUSPEND_SOURCE):
        return None
    expectation = _if_it_must_pass(_apply(model, action))
    return expectation and replace(expectation, ends_pause=not is_taken_back)


def _replace(model: Model, action: Apply) -> Expectation | None:
    """A create after a destroy, or else one that adopts the Flux before the destroy."""
    state = model.states[action.state]
    is_plain = action.manner is Manner.REPLACE
    first = expect(model, Destroy(action.state) if is_plain else LoseState(action.state))
    second = first and expect(first.synced(), Apply(action.state, action.changes))
    if not first or not second or second.verdict is not Verdict.PASS:
        return None
    for cluster, names in first.may_delete.items():
        second.may_delete[cluster] = second.may_delete.get(cluster, set()) | names
    if action.manner is Manner.RENAME:
        states = second.written.states
        states[action.state] = replace(
            states[action.state], resource_name=f"{state.resource_name}_"
        )
        return replace(second, verdict=Verdict.EITHER, why="Flux must outlive a rename")
    return replace(second, uninstalls=first.uninstalls)


def _write_files(model: Model, state: State, settings: Settings) -> bool:
    """Does to Git what the provider should. False if that is not laid down."""
    flux, tree = model.fluxes[settings.cluster], model.branches[settings.branch]
    files, listing = settings.files(), settings.place.flux_listing
    is_ours = state.owner is not None and state.settings.cluster == settings.cluster
    earlier = {flux.live.place} if flux else set()
    earlier |= {state.settings.place} if state.owner is not None else set()
    earlier -= {settings.place}
    users = [p for p in earlier if _is_users(model.branches[p.branch].get(p.flux_listing))]
    if users and not _is_users(tree.get(listing)):
        is_plain_move = flux and is_ours and flux.live.place == state.settings.place
        if not is_plain_move or users[0].branch != settings.branch or listing in tree:
            return False
        tree[listing] = tree[users[0].flux_listing]
    for place in earlier:
        if place.branch == settings.branch and (flux or is_ours):
            _remove_providers_files(model, place)
            if place in users:
                del tree[place.flux_listing]
    _remove_providers_files(model, settings.place)
    tree |= {path: file for path, file in files.items() if path not in tree}
    return True


def _seed_files(model: Model, settings: Settings) -> Settings:
    """Does to Git what a seed should, and returns the settings that Git's files then say."""
    if in_git := model.generated_from(settings.place):
        return in_git
    tree = model.branches[settings.branch]
    tree |= {path: file for path, file in settings.files().items() if path not in tree}
    return Settings(**settings.in_git())  # type: ignore[arg-type]


def _git_holds(model: Model, settings: Settings) -> bool:
    tree = model.branches[settings.branch]
    return all(
        tree.get(path) == file or _is_users(tree.get(path))
        for path, file in settings.files().items()
    )


def _converge(model: Model, name: str, settings: Settings, owner: int | None) -> Expectation | None:
    """An apply that has the right to the cluster. With no `owner`, it becomes a new one."""
    state, cluster = model.states[name], settings.cluster
    flux, written = model.fluxes[cluster], model.copy()
    applied, live = settings, Settings(**settings.in_git())  # type: ignore[arg-type]
    if model.mode is Mode.SEED:
        live = _seed_files(written, settings)
        # The objects of additional files are Git's too, so they are workloads like any other.
        applied = replace(live, cluster=cluster, allow_prune=settings.allow_prune, extras=None)
    elif settings.read_only:
        if not _git_holds(model, settings):
            return _refusal(model, "it is read-only, and Git lacks its files")
    elif not _write_files(written, state, settings):
        return None
    owner = owner or written.new_owner()
    written.states[name] = replace(state, settings=settings, owner=owner)
    written.fluxes[cluster] = Installation(owner, applied, live, dict(flux.units) if flux else {})
    synced = written.copy()
    losses = synced.sync()
    after = synced.fluxes[cluster]
    assert after
    if ROOT in after.broken:
        is_guarded = flux and not settings.allow_prune and ROOT not in flux.broken
        return _refusal(model, "the root would not build") if is_guarded else None

    lost = losses[cluster]
    verdict, why = Verdict.PASS, "it deletes nothing"
    if flux:
        lost |= flux.applied.extra_objects - settings.extra_objects
        verdict, why = _judge(model, state, flux, after, lost)
    if verdict is Verdict.REFUSE:
        return _refusal(model, why)
    # A writer cannot see the other clusters that follow its files. What it deletes from its own,
    # the user has given up in those too, and a life asks no more of it.
    for other, names in enumerate(losses):
        if names - lost - (EXTRA_OBJECTS - model.occupied(other)):
            return None
    return Expectation(verdict, why, written, dict(enumerate(losses)))


def _judge(
    model: Model, state: State, before: Installation, after: Installation, lost: set[str]
) -> tuple[Verdict, str]:
    """The prune guard, for a change to a running Flux."""
    settings = after.applied
    if settings.allow_prune:
        return Verdict.PASS, "allow_prune is set"
    extras = (lost & EXTRA_OBJECTS) - model.occupied(settings.cluster)
    if blamed := lost - extras - _already_removed(model, before):
        return Verdict.REFUSE, f"it would delete {', '.join(sorted(blamed))}"
    if broken := (after.broken & before.units.keys()) - before.broken:
        return Verdict.REFUSE, f"{', '.join(sorted(broken))} would not build"
    old, new = ((live.place, live.env, live.ignore) for live in (before.live, after.live))
    if old != new and (before.broken | after.broken) - {ROOT}:
        return Verdict.EITHER, "it may change the input of a child that does not build"
    has_others_policies = before.live.network_policy and not before.applied.network_policy
    if has_others_policies and not settings.network_policy and before.live.place != settings.place:
        return Verdict.EITHER, "it leaves behind the network policies that another writer added"
    is_plain_update = state.owner == after.owner and before.live.place == settings.place
    dropped = extras & state.settings.extra_objects if is_plain_update else set()
    if lost - dropped:
        return Verdict.EITHER, "it deletes only what someone has already taken out"
    return Verdict.PASS, "it deletes only what it drops" if lost else "it deletes nothing"


def _already_removed(model: Model, flux: Installation) -> set[str]:
    """What colleagues took out of Git while the root could not build for want of Flux's files."""
    if ROOT not in flux.broken:
        return set()
    branches = model.copy().branches
    branches[flux.live.branch] = flux.live.files() | branches[flux.live.branch]
    return flux.copy().sync(branches) - EXTRA_OBJECTS
