"""What should come of an action when changes go by pull request.

A command has the verdict that it would have with a push. Its commit lands only with a merge.
"""

from dataclasses import replace

from lives import oracle
from lives.expectation import Expectation, Verdict
from lives.files import Manifest, Object, differences
from lives.incidents import is_settled
from lives.model import Model, Request
from lives.steps import (
    Action,
    Apply,
    ByHand,
    Destroy,
    GitChange,
    LoseState,
    Manner,
    Merge,
    Review,
    Stop,
)

NOTE = Manifest((Object("ConfigMap", "reviewed", "default"),))


def note_path(number: int) -> str:
    """No Kustomization builds this directory, and no colleague's step changes it."""
    return f"clusters/reviews/{number}.yaml"


def is_replacement(action: Apply | Destroy) -> bool:
    return isinstance(action, Apply) and action.manner not in (Manner.PLAIN, Manner.IMPORT)


def expect(model: Model, action: Action) -> Expectation | None:
    if isinstance(action, Merge):
        return _merge(model)
    if isinstance(action, Apply | Destroy):
        return _command(model, action, action.review or Review())
    if isinstance(action, GitChange):
        return _colleague(model, action)
    return oracle.expect(model, action) if isinstance(action, LoseState | ByHand) else None


def _land(model: Model, request: Request) -> None:
    tree = model.branches[request.target]
    for path, file in {**request.files, **dict.fromkeys(request.notes, NOTE)}.items():
        tree.pop(path, None)
        tree |= {path: file} if file else {}


def _merge(model: Model) -> Expectation | None:
    if not (request := model.open_request):
        return None
    written = replace(model.copy(), request=replace(request, is_merged=True))
    _land(written, request)
    return Expectation(Verdict.PASS, "a request is safe", written, {0: set(request.may_delete)})


def _colleague(model: Model, action: GitChange) -> Expectation | None:
    """Leaves out a commit that makes an open request conflict, or makes its merge harmful."""
    expectation = oracle.expect(model, action)
    if not expectation or not (request := model.open_request):
        return expectation
    changed = differences(*(m.branches[request.target] for m in (model, expectation.written)))
    merged = expectation.synced()
    _land(merged, request)
    is_harmful = merged.sync()[0] - request.may_delete
    return None if is_harmful or any("/flux-system/" in path for path in changed) else expectation


def _command(model: Model, action: Apply | Destroy, review: Review) -> Expectation | None:
    target = action.settings(model.states[action.state].settings).branch
    is_unmerged = isinstance(review.ending, Stop)
    if target not in model.branches:
        refusal = Expectation(Verdict.REFUSE, "the target branch does not exist", model.copy())
        return None if is_unmerged else refusal
    pushed = oracle.expect(model, action)
    if not pushed or (is_unmerged and pushed.verdict is not Verdict.PASS):
        return None
    if pushed.verdict is Verdict.REFUSE:
        return pushed

    earlier = model.request
    if earlier and earlier.notes and is_replacement(action):
        return None
    files = differences(model.branches[target], pushed.written.branches[target])
    # The provider leaves in Git the files that someone has edited, so the model cannot tell
    # whether a destroy has anything to ask for.
    is_certain = isinstance(action, Apply) or is_settled(model, action.state)
    if not files or is_replacement(action):
        if is_unmerged or review.note:
            return None
        is_kept = earlier and (earlier.notes or earlier.is_merged)
        pushed.written.request = earlier if is_kept else None
        return pushed

    notes = earlier.notes if earlier and not earlier.is_merged else ()
    notes += (review.note,) * bool(review.note)
    if not is_certain and (notes or is_unmerged):
        return None
    if earlier and earlier.notes and earlier.target != target:
        if is_unmerged:
            return None
        why = "the request has a reviewer's commit, which was meant for another branch"
        pushed = replace(pushed, verdict=Verdict.EITHER, why=why)
    may_delete = pushed.may_delete.get(0, set()) if isinstance(action, Apply) else set()
    request = Request(target, files, notes, frozenset(may_delete))
    if not is_unmerged:
        _land(pushed.written, request)
        pushed.written.request = None
        return pushed
    if isinstance(action, Apply):
        return Expectation(Verdict.PASS, pushed.why, replace(model.copy(), request=request))
    pushed.written.branches, pushed.written.request = model.copy().branches, request
    return pushed if review.ending is Stop.TIMEOUT else None
