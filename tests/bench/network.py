"""How a measured program reaches the API server and Git."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from lab import Lab
from lab.cluster import Cluster
from lab.git_http import GitHttpServer
from lab.git_ssh import GitSshServer
from lab.latency import SlowLink
from lab.processes import LOOPBACK
from lab.repository import Repository
from lab.site import http_access, ssh_access

PROTOCOLS = ("http", "https", "ssh")


@dataclass(frozen=True)
class Network:
    git_protocol: str = "http"
    # Of a round trip to either server. With 0 the relays are there and add no delay, so that a
    # comparison cancels their own cost. With None there are no relays.
    milliseconds: int | None = None

    def __str__(self) -> str:
        return f"{self.git_protocol}, {self.milliseconds or 0} ms"


class Route:
    """Starts a Git server and any relays, and says how each program is told of them."""

    def __init__(self, lab: Lab, network: Network, cluster: Cluster, repository: Repository):
        self.api_url, self.kubeconfig = cluster.url, cluster.kubeconfig
        self.git: dict[str, Any]  # a provider's `git` object
        self.flux_flags: list[str]
        self.flux_environment: dict[str, str] = {}
        self._server: GitHttpServer | GitSshServer
        if network.git_protocol == "ssh":
            self._server = ssh = lab.git_ssh()
            self.git = ssh_access(ssh, repository, username="git")
            self.flux_flags = [f"--private-key-file={ssh.key.path}"]
        else:
            is_secure = network.git_protocol == "https"
            self._server = web = lab.git_https() if is_secure else lab.git_http()
            self.git = http_access(web, repository)
            self.flux_flags = [
                "--token-auth",
                "--allow-insecure-http",
                f"--username={web.username}",
            ]
            self.flux_environment["GIT_PASSWORD"] = web.password
            if is_secure:
                self.git["http"]["certificate_authority"] = lab.authority.root.pem
                self.flux_flags.append(f"--ca-file={lab.authority.root.path}")
        if network.milliseconds is not None:
            self._add_latency(lab, cluster, network.milliseconds / 1000)

    @property
    def git_counts(self) -> Counter[str]:
        return self._server.counts

    def _add_latency(self, lab: Lab, cluster: Cluster, seconds: float) -> None:
        to_git = lab.own(SlowLink(self._server.port, seconds, only_far_away=True))
        self.git["url"] = self.git["url"].replace(f":{self._server.port}/", f":{to_git.port}/")
        to_cluster = lab.own(SlowLink(cluster.port, seconds))
        self.api_url = f"https://{LOOPBACK}:{to_cluster.port}"
        login = {"token": cluster.tokens["client"]}
        self.kubeconfig = lab.folder("link") / "kubeconfig"
        self.kubeconfig.write_text(json.dumps(cluster.kubeconfig_data(login, self.api_url)))
