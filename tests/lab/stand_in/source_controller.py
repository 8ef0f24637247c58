"""source-controller, which is one reconciler for each kind of source."""

import contextlib

from lab.controller_pod import ControllerPod
from lab.kube_api import Api
from lab.stand_in.controller import StandIn
from lab.stand_in.git_repositories import GitRepositoryReconciler
from lab.stand_in.oci_repositories import OciRepositoryReconciler

RECONCILERS = (GitRepositoryReconciler, OciRepositoryReconciler)


class SourceController:
    is_ready = True
    exit_code = None

    def __init__(self, api: Api, pod: ControllerPod, stand_in: StandIn) -> None:
        self._cleanup = contextlib.ExitStack()
        for reconciler in reversed(RECONCILERS):
            self._cleanup.callback(reconciler(api, pod, stand_in).close)

    def close(self) -> None:
        self._cleanup.close()
