"""Short lives of flux_bootstrap_git with a hidden fault in the last step, so a check must fail."""

from collections.abc import Callable
from dataclasses import dataclass

from lab.git_http import GitRequest
from lab.site import http_access
from lives import controls
from lives.checks import Rule
from lives.files import Manifest, Tree
from lives.model import Model, State
from lives.pull_request.oracle import note_path
from lives.pull_request.reviewer import PREFIX
from lives.repositories import config_map
from lives.seed.life import PRUNE
from lives.settings import Mode, Settings
from lives.stage import Stage
from lives.steps import Action, Apply, Destroy, EditFlux, Merge, Method, Review, Stop

Fault = Callable[[Stage], object]

_NAME = "flux-system"
_SETTINGS = Settings(network_policy=True)
_CREATE = Apply("A")
_CHANGE = Apply("A", {"log_level": "error"})
_LEFT_OPEN = Apply("A", _CHANGE.changes, review=Review(Stop.CTRL_C))


@dataclass(frozen=True)
class Sabotage:
    """`fault` is brought in after `before`, and one of `after` must then break `rule`."""

    mode: Mode
    rule: Rule
    message: str  # a part of the violation's, which tells the rule's checks apart
    before: tuple[Action, ...]
    fault: Fault
    after: tuple[Action, ...]

    def starting_model(self) -> Model:
        tree: Tree = {
            f"{_SETTINGS.path}/{name}.yaml": Manifest((config_map(name),))
            for name in ("base", "db")
        }
        return Model({"main": tree}, [None], {"A": State(_SETTINGS)}, mode=self.mode)


def _attributes(**attributes: object) -> Fault:
    def bring_in(stage: Stage) -> None:
        stage.tamper = lambda _: attributes

    return bring_in


def _after_each_push(act: Fault) -> Fault:
    def bring_in(stage: Stage) -> None:
        def after(request: GitRequest) -> None:
            if request.kind == "pushes":
                act(stage)

        stage.server.after = after

    return bring_in


def _drop_reviewers_commit(stage: Stage) -> None:
    branch = stage.pushes[-1].branch
    stage.repository.create_branch(branch, f"{branch}~")


def _prune_label(value: str | None, kind: str, name: str) -> Fault:
    labels = {"metadata": {"labels": {PRUNE: value}}}
    return lambda stage: stage.clusters[0].api.patch(kind, name, _NAME, labels, manager="someone")


_REQUEST, _SEED = Mode.PULL_REQUEST, Mode.SEED
_EDIT = EditFlux(_SETTINGS.place, "interval", "3m0s")

SABOTAGES = {
    "other_body": Sabotage(
        *(Mode.PUSH, Rule.CHANGES, "- More", ()),
        lambda stage: stage.more_git.update(commit_message_appendix="- More"),
        (_CREATE,),
    ),
    "direct_push": Sabotage(
        *(_REQUEST, Rule.BY_REQUEST, "pushed to", ()), _attributes(git_mode="push"), (_CREATE,)
    ),
    "early_write": Sabotage(
        *(_REQUEST, Rule.AFTER_MERGE, "GitRepository", (_CREATE,)),
        _after_each_push(lambda stage: controls.make_hotfix(stage.clusters[0].api)),
        (_CHANGE,),
    ),
    "second_branch": Sabotage(
        *(_REQUEST, Rule.ONE_REQUEST, "has used", ()),
        _after_each_push(lambda stage: stage.repository.create_branch(f"{PREFIX}second")),
        (_CREATE,),
    ),
    "branch_left": Sabotage(
        *(_REQUEST, Rule.ONE_REQUEST, "it left", (_CREATE, _LEFT_OPEN)),
        _after_each_push(lambda stage: stage.repository.create_branch(stage.pushes[-1].branch)),
        (Apply("A"),),
    ),
    "lost_review": Sabotage(
        *(_REQUEST, Rule.REVIEW_KEPT, note_path(1)),
        (Apply("A", review=Review(Stop.CTRL_C, note_path(1))),),
        _drop_reviewers_commit,
        (_CREATE,),
    ),
    "harmful_merge": Sabotage(
        *(_REQUEST, Rule.NO_LOSS, "ConfigMap/default/db", (_CREATE,)),
        _attributes(allow_prune=True, git_repository_spec={"ignore": "db.yaml"}),
        (_LEFT_OPEN, Merge(Method.SQUASH)),
    ),
    "long_destroy": Sabotage(
        *(_REQUEST, Rule.DESTROY_ENDS, "it took", ()),
        _attributes(timeouts={"delete": "150s"}),
        (_CREATE, Destroy("A", review=Review(Stop.TIMEOUT))),
    ),
    "overwritten_seed": Sabotage(
        *(_SEED, Rule.GIT_OWNS, "wrote to Git", (_CREATE,)),
        _attributes(git_mode="push"),
        (_CHANGE,),
    ),
    "recorded_files": Sabotage(
        *(_SEED, Rule.GIT_OWNS, "repository_files", ()), _attributes(git_mode="push"), (_CREATE,)
    ),
    "diff_after_commit": Sabotage(
        *(_SEED, Rule.EMPTY_PLAN, "update", (_CREATE,)), _attributes(git_mode="push"), (_EDIT,)
    ),
    "no_warning": Sabotage(
        *(_SEED, Rule.NAMES_SETTING, "log_level", (_CREATE,)),
        _attributes(log_level="info"),
        (_CHANGE,),
    ),
    "stale_secret": Sabotage(
        *(_SEED, Rule.SYNCED, "password", (_CREATE,)),
        lambda stage: stage.more_git.update(
            http_access(stage.server, stage.repository)  # the first password
        ),
        (Apply("A", {"login": 1}),),
    ),
    "label_too_many": Sabotage(
        *(_SEED, Rule.FEW_LABELS, "cannot prune", (_CREATE,)),
        _prune_label("disabled", "NetworkPolicy", "allow-egress"),
        (_EDIT,),
    ),
    "label_too_few": Sabotage(
        *(_SEED, Rule.FEW_LABELS, "could prune", (_CREATE,)),
        _prune_label(None, "Service", "source-controller"),
        (_EDIT,),
    ),
}
