"""The programs that are compared. Each bootstraps PATH of a repository into a cluster."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Sample, Usage, timed
from bench.network import Route
from lab import Lab, hcl, wait_until
from lab.cluster import Cluster
from lab.flux import Flux
from lab.latency import FAR_AWAY
from lab.processes import loopback_only
from lab.programs import built
from lab.registry import Registry
from lab.repository import Repository
from lab.site import PATH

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
    route: Route
    repository: Repository
    registry: Registry | None = None

    def measure(self, command: Sequence[str | Path], cwd: Path, env: dict[str, str]) -> Sample:
        self.cluster.audit.clear()
        git_before = self.route.git_counts
        if self.registry:
            self.registry.requests.clear()
        sample = timed(command, cwd, loopback_only() | FAR_AWAY | env)
        git = self.route.git_counts - git_before
        sample.requests = len(self.cluster.audit.requests())
        sample.pushes = git["pushes"]
        sample.kilobytes_fetched = git["bytes_out"] / 1000
        sample.registry_requests = self.registry.counts["requests"] if self.registry else 0
        return sample

    def settle(self) -> None:
        """Waits until Flux's controllers have rolled out and have applied the branch."""

        def has_rolled_out() -> bool:
            api = self.cluster.api
            deployments, pods = (api.items(kind, "flux-system") for kind in ("Deployment", "Pod"))
            return len(pods) == len(deployments) and all(
                each["status"].get("observedGeneration") == each["metadata"]["generation"]
                and each["status"].get("updatedReplicas")
                == each["status"].get("readyReplicas")
                == 1
                for each in deployments
            )

        wait_until(has_rolled_out, "Flux's controllers to roll out")
        self.flux.sync()


class FluxCli:
    """`flux bootstrap git`. It has no plan, so it is run again instead."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def apply(self, **attributes: object) -> Sample:
        """Takes the resource's attributes, for the flags of the same names."""
        route = self._scene.route
        return self._flux(
            *("bootstrap", "git", f"--url={route.git['url']}", f"--path={PATH}"),
            *route.flux_flags,
            *(f"--{name.replace('_', '-')}={value}".lower() for name, value in attributes.items()),
        )

    def plan(self) -> Sample:
        return self.apply()

    def destroy(self) -> Sample:
        """Unlike the providers, this leaves Flux's files in Git."""
        return self._flux("uninstall")

    def _flux(self, *args: str) -> Sample:
        route, home = self._scene.route, self._scene.lab.directory
        command = ["flux", *args, "--silent", f"--kubeconfig={route.kubeconfig}"]
        return self._scene.measure(command, home, {"HOME": str(home)} | route.flux_environment)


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
        access = scene.route.git | ({"branch": branch} if branch else {})
        cluster = {"config_path": scene.route.kubeconfig}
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

    def destroy(self) -> Sample:
        return self.run("destroy", "-auto-approve")

    def empty_cache(self) -> None:
        shutil.rmtree(self._workspace.cache, ignore_errors=True)

    def run(self, *args: str) -> Sample:
        workspace = self._workspace
        return self._scene.measure(["terraform", *args], workspace.directory, workspace.env)

    def run_with_usage(self, *args: str) -> tuple[Sample, Usage]:
        """The probe adds some hundredths of a second to this command, and to all later ones."""
        folder = self._scene.lab.folder("usage")
        probe, log = folder / "probe", folder / "starts"
        probe.write_text(
            _USAGE_PROBE.format(python=sys.executable, program=str(self._provider), log=str(log))
        )
        probe.chmod(0o755)
        self._workspace.use_provider(probe)
        sample = self.run(*args)
        starts = [line.split() for line in log.read_text().splitlines()]
        return sample, Usage(
            max(int(peak) for peak, _ in starts) / 1024, sum(float(cpu) for _, cpu in starts)
        )
