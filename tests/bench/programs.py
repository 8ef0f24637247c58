"""The programs that are compared. Each bootstraps PATH of a repository into a cluster."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Sample, Usage, timed
from lab import Lab, hcl
from lab.cluster import Cluster
from lab.flux import Flux
from lab.git_http import GitHttpServer
from lab.processes import loopback_only
from lab.programs import built
from lab.registry import Registry
from lab.repository import Repository
from lab.site import PATH, http_access

OURS = "this provider"

# Runs a provider, and appends its peak resident memory in KiB and its CPU time to a file.
_USAGE_PROBE = """#!{python}
import os, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
usage = os.wait4(os.posix_spawn({program!r}, ["provider"], os.environ), 0)[2]
print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime, file=open({log!r}, "a"))
"""


@dataclass
class Scene:
    lab: Lab
    cluster: Cluster
    flux: Flux
    git: GitHttpServer
    repository: Repository
    registry: Registry | None = None

    def measure(self, command: Sequence[str | Path], cwd: Path, env: dict[str, str]) -> Sample:
        self.cluster.audit.clear()
        self.git.requests.clear()
        if self.registry:
            self.registry.requests.clear()
        sample = timed(command, cwd, loopback_only() | env)
        sample.requests = len(self.cluster.audit.requests())
        sample.pushes = self.git.counts["pushes"]
        sample.kilobytes_fetched = self.git.counts["bytes_out"] / 1000
        sample.registry_requests = self.registry.counts["requests"] if self.registry else 0
        return sample


class FluxCli:
    """`flux bootstrap git`. It has no plan, so it is run again instead."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def apply(self, **attributes: object) -> Sample:
        """Takes the resource's attributes, for the flags of the same names."""
        scene = self._scene
        command = [
            *("flux", "bootstrap", "git", "--silent", "--token-auth", "--allow-insecure-http"),
            f"--kubeconfig={scene.cluster.kubeconfig}",
            f"--url={scene.git.url_of(scene.repository)}",
            f"--username={scene.git.username}",
            f"--path={PATH}",
            *(f"--{name.replace('_', '-')}={value}".lower() for name, value in attributes.items()),
        ]
        home = scene.lab.directory
        return scene.measure(command, home, {"HOME": str(home), "GIT_PASSWORD": scene.git.password})

    def plan(self) -> Sample:
        return self.apply()


class Terraform:
    """The whole `terraform` command, with a provider that is installed as users install one."""

    def __init__(self, scene: Scene, provider: Path | None = None, **settings: object) -> None:
        self._scene = scene
        self._settings = settings
        self._workspace = scene.lab.workspace()
        del self._workspace.env["GOGC"]
        self._provider = provider or built("terraform-provider-flux")
        self._workspace.use_mirror(self._provider)
        self._workspace.init()

    def configure(self, branch: str = "", **attributes: object) -> None:
        scene = self._scene
        access = http_access(scene.git, scene.repository) | ({"branch": branch} if branch else {})
        cluster = {"config_path": scene.cluster.kubeconfig}
        # The Go provider would otherwise download the release.
        resource = {"path": PATH, "embedded_manifests": True} | attributes
        self._workspace.write(
            hcl.block('provider "flux"', kubernetes=cluster, git=access, **self._settings)
            + hcl.block('resource "flux_bootstrap_git" "this"', **resource)
        )

    def apply(self, **attributes: object) -> Sample:
        self.configure(**attributes)
        return self.run("apply", "-auto-approve")

    def plan(self) -> Sample:
        """Fails unless the plan is empty."""
        return self.run("plan", "-detailed-exitcode")

    def empty_cache(self) -> None:
        shutil.rmtree(self._workspace.cache, ignore_errors=True)

    def run(self, *args: str) -> Sample:
        workspace = self._workspace
        return self._scene.measure(["terraform", *args], workspace.directory, workspace.env)

    def provider_usage(self, *args: str) -> Usage:
        """During one command. Neither it nor a later one is fit to be timed."""
        folder = self._scene.lab.folder("usage")
        probe, log = folder / "probe", folder / "starts"
        probe.write_text(
            _USAGE_PROBE.format(python=sys.executable, program=str(self._provider), log=str(log))
        )
        probe.chmod(0o755)
        self._workspace.use_provider(probe)
        self._workspace.run(*args)
        starts = [line.split() for line in log.read_text().splitlines()]
        return Usage(
            max(int(peak) for peak, _ in starts) / 1024, sum(float(cpu) for _, cpu in starts)
        )
