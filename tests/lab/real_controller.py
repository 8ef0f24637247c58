"""Runs one of Flux's real controllers as a local program."""

import json
import tempfile
from pathlib import Path

from lab.cluster import Cluster
from lab.controller_pod import STRICT_GATE, ControllerPod
from lab.git_http import CLUSTER_AGENT
from lab.processes import LOOPBACK, Process, flags, free_port, is_listening, loopback_only


class RealController:
    """Has the Pod's arguments and service account, with every address moved to loopback."""

    def __init__(
        self,
        program: Path,
        pod: ControllerPod,
        cluster: Cluster,
        directory: Path,
        storage_port: int,
    ) -> None:
        token = cluster.service_account_token(pod.service_account, pod.namespace)
        home = Path(tempfile.mkdtemp(prefix=f"{pod.program}-", dir=directory))
        (home / "kubeconfig").write_text(json.dumps(cluster.kubeconfig_data({"token": token})))
        self._ready_port = free_port()
        # The last occurrence of a flag wins. Outside a cluster there is no namespace for a Lease,
        # so the lab's kubelet picks the leader.
        overrides = flags(
            health_addr=f"{LOOPBACK}:{self._ready_port}",
            metrics_addr=0,
            events_addr="",
            enable_leader_election="false",
        )
        if pod.program == "source-controller":
            (home / "data").mkdir()
            address = f"{LOOPBACK}:{storage_port}"
            overrides += flags(
                storage_path=home / "data", storage_addr=address, storage_adv_addr=address
            )
            self._ready_port = storage_port
        else:
            # One program runs whatever the image's tag is, so it is told that version's default.
            overrides += flags(feature_gates=f"{STRICT_GATE}={pod.substitutes_strictly}")
        self._process = Process(
            [program, *pod.args, *overrides],
            home / "log",
            env={
                **loopback_only(),
                "HOME": str(home),
                "GOGC": "400",
                "TMPDIR": str(home),
                "KUBECONFIG": str(home / "kubeconfig"),
                "GO_GIT_USER_AGENT_EXTRA": CLUSTER_AGENT,
                "RUNTIME_NAMESPACE": pod.namespace,
            },
        )

    @property
    def is_ready(self) -> bool:
        return is_listening(self._ready_port)

    @property
    def exit_code(self) -> int | None:
        return self._process.exit_code

    def close(self) -> None:
        self._process.close()
