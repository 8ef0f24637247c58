"""The real clusters, repository and working directories that one life is played on."""

import contextlib
import os
import re
import signal
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lab import Lab, hcl
from lab.cluster import Cluster
from lab.fleet import SMALL, WITH_HELM
from lab.flux import reconcile_outcome
from lab.git_http import GitRequest
from lab.site import http_access
from lab.terraform import Command
from lab.terraform_output import Result
from lab.waiting import wait_until
from lab.web import Response
from lab.webhook import Webhook, add_sidecar, mirror_images, reset_pod_security
from lives.checks import Rule, Violation
from lives.controls import edited_files, edited_text
from lives.files import Tree, differences
from lives.model import Model
from lives.settings import GENERATED, Mode, Settings
from lives.slow_git import SlowGitServer
from lives.steps import EditFlux, Kill, Manner, Mistake
from lives.sync import Syncer
from lives.watcher import Watcher

_KILL_AT_KIND = {
    "Kustomization": Kill.ROOT,
    "GitRepository": Kill.SOURCE,
    "OCIRepository": Kill.SOURCE,
    "Deployment": Kill.CONTROLLER,
}

_REF_UPDATE = re.compile(rb"[0-9a-f]{40} ([0-9a-f]{40}) refs/heads/([^\0\n ]+)")

INVALID_PATCH = {
    "target": {"kind": "ConfigMap", "name": "root-base"},
    "patch": '[{"op": "add", "path": "/data", "value": {"not a key": "x"}}]',
}


class Push(NamedTuple):
    branch: str
    commit: str  # all zeros for a deletion


def _root_spec(settings: Settings, mistake: Mistake | None) -> dict[str, object]:
    post_build: dict[str, object] = {"substitute": {"env": settings.env}} if settings.env else {}
    if mistake is Mistake.MISSING_VARIABLES:
        post_build["substituteFrom"] = [{"kind": "ConfigMap", "name": "missing"}]
    spec = {
        "timeout": settings.timeout,
        "postBuild": post_build,
        "patches": [INVALID_PATCH] * (mistake is Mistake.INVALID_PATCH),
    }
    return {name: value for name, value in spec.items() if value}


def _attributes(
    settings: Settings, release: Path | None, mistake: Mistake | None
) -> dict[str, object]:
    attributes = (WITH_HELM if settings.has_helm else SMALL) | {
        "path": settings.path,
        "interval": settings.interval,
        "log_level": settings.log_level,
        "network_policy": settings.network_policy,
        "delete_git_manifests": settings.delete_git_manifests,
        "repository_files_mode": "digest",
        "timeouts": dict.fromkeys(("create", "update", "delete"), "2m"),
    }
    optional = {
        "manifests_path": release,
        "allow_prune": settings.allow_prune,
        "controllers": settings.workers
        and {"kustomize-controller": {"concurrent": settings.workers}},
        "prune_on_destroy": settings.prune_on_destroy,
        "git_mode": settings.read_only and "read_only",
        "git_repository_spec": settings.ignore and {"ignore": settings.ignore},
        "kustomization_spec": _root_spec(settings, mistake),
    }
    if settings.extras is not None:
        files = {path.rpartition("/")[2]: file for path, file in settings.files().items()}
        texts = {name: file.text() for name, file in files.items() if name not in GENERATED}
        optional["kustomization_override"] = texts.pop("kustomization.yaml")
        optional["additional_files"] = texts
    return attributes | {name: value for name, value in optional.items() if value}


class Stage:
    """`release` is a `manifests_path`. `alarm` is called throughout every wait, and may raise."""

    def __init__(
        self,
        lab: Lab,
        clusters: Sequence[Cluster],
        model: Model,
        release: Path | None,
        alarm: Callable[[], None],
    ) -> None:
        self.clusters = clusters
        self.repository = lab.repository()
        self.workspaces = {name: lab.workspace() for name in model.states}
        self.watchers = [lab.own(Watcher(cluster.api)) for cluster in clusters]
        self.syncers = [Syncer(cluster.api, alarm) for cluster in clusters]
        self.server = lab.own(SlowGitServer(lab.git_root))
        self.pushes: list[Push] = []  # those that the provider has sent in its last command
        # For the provider's `git` object and for the resource, beyond what the settings say.
        self.more_git: dict[str, object] = {}
        self.more_attributes: dict[str, object] = {}
        if model.mode is not Mode.PUSH:
            self.more_attributes["git_mode"] = model.mode.value
        # Gives attributes to replace behind the model's back.
        self.tamper: Callable[[dict[str, Any]], dict[str, Any]] = lambda attributes: {}
        # Is called again and again while a command that apply() started is running.
        self.meanwhile: Callable[[Command], None] = lambda command: None
        self._release = release
        self._alarm = alarm
        self._doomed: tuple[Command, Kill, int] | None = None
        self._is_ctrl_c = False
        self.server.before = lambda request: self._at_git(request, Kill.BEFORE_PUSH)
        self.server.after = lambda request: self._at_git(request, Kill.AFTER_PUSH)
        for number, cluster in enumerate(clusters):
            if model.has_webhook:
                rewrites = add_sidecar, mirror_images("mirror.invalid"), reset_pod_security
                lab.own(Webhook(cluster, *rewrites))
            lab.flux(cluster)
            self._listen(number)
        for branch, tree in model.branches.items():
            self.commit(branch, {}, tree)

    def commit(self, branch: str, before: Tree, after: Tree) -> None:
        if changes := differences(before, after):
            texts = {path: file.text() if file else None for path, file in changes.items()}
            self.repository.commit(texts, branch=branch)

    def edit_flux(self, edit: EditFlux) -> None:
        branch = edit.place.branch
        paths = [f"{edit.place.flux_directory}/{name}" for name in edited_files(edit)]
        texts = {path: edited_text(self.repository.read(path, branch), edit) for path in paths}
        self.repository.commit(texts, branch=branch)

    def refs(self) -> str:
        return self.repository.git("for-each-ref")

    def pushed_messages(self) -> list[str]:
        """The message of each commit in `pushes` that the server has taken."""
        logs = (self.repository.log(push.commit) for push in self.pushes)
        return [log[0].message for log in logs if log]

    def password(self, settings: Settings) -> str:
        """For Git. The earlier ones stay valid."""
        password = self.server.password + "+" * settings.login
        return self.server.add_user(self.server.username, password)

    def writes(self, refs: str) -> list[str]:
        """What the provider has written since Git had those refs."""
        return ["to Git"] * (self.refs() != refs) + [
            f"{request.verb} {request.resource}/{request.name} in cluster {number}"
            for number, cluster in enumerate(self.clusters)
            for request in cluster.audit.writes()
        ]

    def empty_plan(self, state: str) -> Result:
        """Raises a Violation unless the plan is empty."""
        workspace = self.workspaces[state]
        plan = workspace.plan(check=False)
        if plan.exit_code != 0 or plan.changes:
            drift = workspace.run("show", "-no-color", "tfplan").stdout if plan.changes else ""
            raise Violation(Rule.EMPTY_PLAN, f"{plan}\n{drift[-3000:]}")
        return plan

    def blobs(self, branch: str) -> dict[str, str]:
        """Each file's ID, by path."""
        lines = self.repository.git("ls-tree", "-r", branch).splitlines()
        return {path: blob for _, _, blob, path in map(str.split, lines)}

    def configure(
        self,
        state: str,
        settings: Settings,
        name: str,
        manner: Manner,
        mistake: Mistake | None = None,
    ) -> list[str]:
        """Writes the configuration, and returns the arguments that apply it in that manner."""
        address = f"flux_bootstrap_git.{name}"
        git = http_access(self.server, self.repository, password=self.password(settings))
        git |= {"branch": settings.branch} | self.more_git
        kubernetes = {"config_path": self.clusters[settings.cluster].kubeconfig}
        text = hcl.block('provider "flux"', kubernetes=kubernetes, git=git)
        attributes = _attributes(settings, self._release, mistake) | self.more_attributes
        attributes |= self.tamper(attributes)
        text += hcl.block(f'resource "flux_bootstrap_git" "{name}"', **attributes)
        if manner is Manner.CREATE_FIRST:
            text = text.removesuffix("}\n") + "  lifecycle { create_before_destroy = true }\n}\n"
        if manner is Manner.IMPORT:
            text += hcl.block("import", to=hcl.Expression(address), id="flux-system")
        self.workspaces[state].write(text)
        return [f"-replace={address}"] * (manner in (Manner.REPLACE, Manner.CREATE_FIRST))

    def apply(
        self,
        state: str,
        arguments: Sequence[str],
        cluster: int,
        kill: Kill | None = None,
        *,
        is_ctrl_c: bool = False,
    ) -> Result | None:
        """None if it came to the point `kill`, where Terraform and the provider get SIGKILL.

        With `is_ctrl_c`, Terraform is interrupted there instead, and may still succeed.
        """
        self.pushes.clear()
        command = self.workspaces[state].start_apply(*arguments)
        self._is_ctrl_c = is_ctrl_c
        self._doomed = (command, kill, cluster) if kill else None

        def has_ended() -> bool:
            self._alarm()
            self.meanwhile(command)
            return command.process.exit_code is not None

        try:
            wait_until(has_ended, "Terraform to finish", timeout=600)
        finally:
            was_interrupted = is_ctrl_c and not self._doomed
            self._doomed = None
        result = command.wait(check=False)
        if was_interrupted and result.exit_code != 0:
            return None
        return None if kill and result.exit_code == -signal.SIGKILL else result

    def apply_until_root_fails(self, state: str, cluster: int) -> Result:
        """Presses Ctrl-C once the root has failed for want of its variables.

        The provider would wait for them until its timeout, since someone may yet create them.
        """
        command = self.workspaces[state].start_apply()

        def is_over() -> bool:
            self._alarm()
            root = self.watchers[cluster].root()
            if (
                root
                and "substituteFrom" in root["spec"].get("postBuild", {})
                and reconcile_outcome(root) is False
            ):
                return True
            return command.process.exit_code is not None

        wait_until(is_over, "the root to fail", timeout=600)
        if command.process.exit_code is None:
            command.interrupt()
        return command.wait(check=False)

    def _listen(self, cluster: int) -> None:
        def changed(kind: str) -> None:
            if kind == "Deployment":
                self.server.outlast_restart()
            if (doomed := self._doomed) and doomed[2] == cluster:
                self._reach(_KILL_AT_KIND.get(kind))

        self.watchers[cluster].on_change = changed

    def _at_git(self, request: GitRequest, point: Kill) -> Response | None:
        if request.kind != "pushes":
            return None
        if point is Kill.BEFORE_PUSH:
            updates = _REF_UPDATE.findall(request.http.body.partition(b"PACK")[0])
            self.pushes += [Push(branch.decode(), commit.decode()) for commit, branch in updates]
        return Response(503) if self._reach(point) else None

    def _reach(self, point: Kill | None) -> bool:
        """Whether that was the end of the command."""
        if not (doomed := self._doomed) or doomed[1] is not point:
            return False
        with contextlib.suppress(ProcessLookupError):  # it has just finished
            if self._is_ctrl_c:
                self._doomed = None  # a second Ctrl-C would end Terraform at once
                doomed[0].interrupt()
            else:
                os.killpg(doomed[0].process.pid, signal.SIGKILL)
        return True
