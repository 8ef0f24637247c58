"""Times this provider and its peers in turn, in the lab. docs/performance.md gives the method."""

import argparse
import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench import inputs
from bench.apart import sync_objects_set_aside
from bench.install_programs import FluxInstallCli, TerraformInstall
from bench.live_tree import Tree
from bench.measure import Report, timed
from bench.network import PROTOCOLS, Network, Route
from bench.programs import OURS, FluxCli, Scene, Terraform
from lab import Lab, crowd, hcl
from lab.cluster import Cluster
from lab.fleet import SMALL
from lab.layers import tar_gz
from lab.programs import built, folder_named_by
from lab.registry import Registry
from lab.site import FLUX_DIRECTORY, PATH, PLAIN_OVERRIDE

# In each run. A plan is so short that one sample is mostly noise.
PLANS = 3
OURS_WITHOUT_WAIT = "ours, no wait"
GO_PROVIDER = "Go provider"
LIFE = ("First bootstrap", "Plan with no change", "Changing log_level", "Destroy")


class Benchmark:
    def __init__(
        self, cluster: Cluster, network: Network, runs: int, scale: int, with_peers: bool
    ) -> None:
        self.report = Report()
        self._network = network
        self._cluster, self._runs, self._scale, self._with_peers = cluster, runs, scale, with_peers
        self._programs: dict[str, Callable[[Scene], Terraform | FluxCli]] = {OURS: Terraform}
        if with_peers:
            self._programs["flux bootstrap git"] = FluxCli
            if go_provider := os.environ.get("FLUX_GO_PROVIDER"):
                self._programs[GO_PROVIDER] = lambda scene: Terraform(scene, Path(go_provider))

    @contextlib.contextmanager
    def _scene(
        self,
        files: int = 1,
        commits: int = 1,
        registry: Registry | None = None,
        network: Network | None = None,
    ) -> Iterator[Scene]:
        self._cluster.reset()
        with Lab() as lab:
            flux, repository = lab.flux(self._cluster), lab.repository()
            route = Route(lab, network or self._network, self._cluster, repository)
            scene = Scene(lab, self._cluster, flux, route, repository, registry)
            inputs.fill(scene.repository, files, commits)
            yield scene

    def _note_usage(self, work: str, terraform: Terraform, *args: str) -> None:
        sample, usage = terraform.run_with_usage(*args)
        if sample.error:
            raise SystemExit(f"The provider failed at '{work}':\n{sample.error}")
        self.report.notes.append(
            f"The provider alone, {work}: {usage.peak_mebibytes:.0f} MiB at its peak, "
            f"{usage.cpu_seconds:.2f} s of CPU, in a command of {sample.seconds:.1f} s and "
            f"{sample.requests} requests, with {sample.pushes} pushes"
        )
        print(self.report.notes[-1], flush=True)

    def small(self) -> None:
        for run in range(self._runs):
            for name, start in self._programs.items():
                with self._scene() as scene:
                    program = start(scene)
                    self.report.add("First bootstrap", name, program.apply())
                    for _ in range(PLANS):
                        self.report.add("Plan with no change", name, program.plan())
                    restarting = program.apply(log_level="debug")
                    self.report.add("Changing log_level", name, restarting)
                    if name == OURS or run == 0:  # a peer may wait a minute for the source
                        quiet = program.apply(log_level="debug", network_policy=False)
                        self.report.add("Changing network_policy", name, quiet)

    def trips(self) -> None:
        """Round trips are the time that a latency adds, divided by that latency."""
        latency = self._network.milliseconds or 100
        peers = [name for name in self._programs if name != OURS]
        programs = [OURS_WITHOUT_WAIT, *peers]
        lines = [
            f"| Round trips | Git | {' | '.join(programs)} |",
            "|---" * (len(programs) + 2) + "|",
        ]
        for protocol in "https", "ssh":
            near, far = Network(protocol, 0), Network(protocol, latency)
            for run in range(self._runs):
                # The peers take minutes, and their counts are large enough for one run.
                for name in programs if run == 0 else [OURS_WITHOUT_WAIT]:
                    self._live(name, near)
                    self._live(name, far)
                # These are for the times of the two providers, each of which waits for Flux.
                if protocol == "https":
                    self._live(OURS, far, destroys=run == 0)
                    if run > 0 and GO_PROVIDER in peers:
                        self._live(GO_PROVIDER, far, destroys=False)
            for work in LIFE:
                added = (
                    self.report.median_seconds(f"{work}, {far}", name)
                    - self.report.median_seconds(f"{work}, {near}", name)
                    for name in programs
                )
                counts = " | ".join(f"{seconds * 1000 / latency:.1f}" for seconds in added)
                lines.append(f"| {work} | {protocol} | {counts} |")
        self.report.notes += [*lines, ""]

    def _live(self, name: str, network: Network, destroys: bool = True) -> None:
        """Takes one program through LIFE. Each step starts from a Flux that is at rest."""
        settings = {"wait_for": "none"} if name == OURS_WITHOUT_WAIT else {}
        with self._scene(network=network) as scene:
            program = self._programs.get(name, Terraform)(scene)
            first, plan, change, destroy = (f"{work}, {network}" for work in LIFE)
            self.report.add(first, name, program.apply(**settings))
            scene.settle()
            for _ in range(PLANS if name in (OURS, OURS_WITHOUT_WAIT) else 1):
                self.report.add(plan, name, program.plan())
            self.report.add(change, name, program.apply(**settings, log_level="debug"))
            if destroys:
                scene.settle()
                self.report.add(destroy, name, program.destroy())

    def floor(self) -> None:
        """The same work without the wait, the refresh, the provider, or the files' text."""
        for _ in range(self._runs):
            with self._scene() as scene:
                ours = Terraform(scene)
                self.report.add("First bootstrap", OURS_WITHOUT_WAIT, ours.apply(wait_for="none"))
                scene.flux.wait_for("Kustomization", "flux-system")
                unread = ours.run("plan", "-refresh=false")
                self.report.add("Plan with no change", "ours, no refresh", unread)
                alone = scene.lab.workspace()
                alone.write("", "versions.tf")
                alone.write(hcl.block('resource "terraform_data" "this"', input="text"))
                alone.apply()
                sample = timed(["terraform", "plan"], alone.directory, alone.env)
                self.report.add("Plan with no change", "Terraform alone", sample)
                quiet = ours.apply(wait_for="none", network_policy=False)
                self.report.add("Changing network_policy", OURS_WITHOUT_WAIT, quiet)
                scene.flux.sync()
                restarting = ours.apply(wait_for="none", network_policy=False, log_level="debug")
                self.report.add("Changing log_level", OURS_WITHOUT_WAIT, restarting)
            with self._scene() as scene:
                ours = Terraform(scene)
                ours.apply(repository_files_mode="digest")
                self.report.add("Plan with no change", "ours, digests", ours.plan())
                quiet = ours.apply(repository_files_mode="digest", network_policy=False)
                self.report.add("Changing network_policy", "ours, digests", quiet)
        with self._scene() as scene:
            ours = Terraform(scene)
            ours.configure()
            self._note_usage("first bootstrap", ours, "apply", "-auto-approve")
            self._note_usage("plan with no change", ours, "plan")
            ours.configure(network_policy=False)
            self._note_usage("changing network_policy", ours, "apply", "-auto-approve")

    def repository(self) -> None:
        size = f"{5000 * self._scale:,} files"
        for run in range(self._runs):
            for name, start in self._programs.items():
                with self._scene(5000 * self._scale, 2000 * self._scale) as scene:
                    program = start(scene)
                    self.report.add(f"{size}: first", name, program.apply())
                    for _ in range(PLANS):
                        self.report.add(f"{size}: no change", name, program.plan())
                    scene.repository.commit({"apps/0/0.txt": "changed\n"})
                    if isinstance(program, Terraform) or run == 0:  # flux waits for the source
                        self.report.add(f"{size}: after a commit", name, program.plan())
                    if name == OURS and run == 0 and isinstance(program, Terraform):
                        self._note_usage(f"plan, {size}", program, "plan")

    def crds(self) -> None:
        test_data = folder_named_by("FLUX_TEST_DATA")
        if not test_data:
            self.report.notes.append("The large CRDs were skipped: FLUX_TEST_DATA is not set.")
            return
        crds = inputs.large_crds(test_data, self._scale)
        listed = "".join(f"- {name}\n" for name in crds) + inputs.CRD_PATCH
        with self._scene() as scene:
            folder = scene.lab.folder("crds")
            for name, text in (crds | {"kustomization.yaml": "resources:\n" + listed}).items():
                (folder / name).write_text(text)
            for _ in range(self._runs):
                work = f"Building {len(crds)} large CRDs"
                ours = timed([built("tests/drivers/kustomize_build"), folder, "."], folder, {})
                self.report.add(work, OURS, ours)
                if self._with_peers:
                    self.report.add(work, "kustomize", timed(["kustomize", "build"], folder, {}))

            scene.repository.commit({f"{FLUX_DIRECTORY}/{name}": crds[name] for name in crds})
            terraform = Terraform(scene)
            # The stand-in parses YAML in Python, and a wait would time little else.
            first = terraform.apply(kustomization_override=PLAIN_OVERRIDE + listed, wait_for="none")
            self.report.add(f"First bootstrap with {len(crds)} large CRDs, no wait", OURS, first)
            scene.flux.wait_for("Kustomization", "flux-system", timeout=600)
            for _ in range(self._runs):
                self.report.add(f"Plan with {len(crds)} large CRDs", OURS, terraform.plan())
            self._note_usage(f"plan, {len(crds)} large CRDs", terraform, "plan")

    def tree(self) -> None:
        work = f"Plan of a change over {100 * self._scale:,} Kustomizations"
        with self._scene() as scene:
            terraform = Terraform(scene)
            terraform.apply()
            scene.repository.commit(inputs.kustomization_tree(100 * self._scale))
            terraform.configure(interval="2m")
            for _ in range(self._runs):
                self.report.add(work, OURS, terraform.run("plan"))
            self._note_usage(work.lower(), terraform, "plan")

    def move(self) -> None:
        """Each move changes every child's files, so the guard must build them all to pass it."""
        for size in 100 * self._scale, 1000 * self._scale:
            with self._scene() as scene:
                terraform = Terraform(scene)
                self._prepare_move(scene, terraform, Tree(size))
                moves = {
                    f"Plan of a new {name} over {size:,} live Kustomizations": {name: value}
                    for name, value in (("path", "clusters/next"), ("branch", "next"))
                }
                for work, settings in moves.items():
                    terraform.configure(**settings)
                    for _ in range(self._runs):
                        terraform.empty_cache()
                        self.report.add(work, "ours, empty cache", terraform.run("plan"))
                        self.report.add(work, "ours, full cache", terraform.run("plan"))
                terraform.configure(branch="lossy")
                if "would delete" not in terraform.run("plan").error:
                    raise SystemExit("The guard passed a move that deletes a workload.")
                for work, settings in moves.items():
                    terraform.configure(**settings)
                    terraform.empty_cache()
                    self._note_usage(f"p{work[1:]}, empty cache", terraform, "plan")

    def _prepare_move(self, scene: Scene, terraform: Terraform, tree: Tree) -> None:
        """Leaves a path and a branch `next` that lose nothing, and a branch `lossy` that does."""
        if error := terraform.apply().error:
            raise SystemExit(error)
        scene.flux.close()
        repository = scene.repository
        tip = repository.commit(
            tree.files(PATH, "live", "1") | tree.files("clusters/next", "next", "2")
        )
        tree.make_live(scene.cluster.api, "live", "1", f"main@sha1:{tip}")
        repository.create_branch("next")
        repository.commit(tree.files(PATH, "live", "2"), branch="next")
        repository.create_branch("lossy", "next")
        repository.commit({f"live/{tree.names[-1]}/deployment.yaml": ""}, branch="lossy")

    def fleet(self) -> None:
        """Namespaces of one API server stand for clusters, so it gets all their rate limits."""
        for size in 50, 500:
            with self._scene() as scene:
                scene.flux.close()
                ours = Terraform(scene, polling={"qps": 50 * size, "burst": 100 * size})
                # Settings that differ, if only in a comment, get a connection each.
                authority = f"# ${{count.index}}\\n{hcl.value(scene.cluster.ca_pem)[1:-1]}"
                own_connection = {
                    "host": scene.route.api_url,
                    "token": scene.cluster.tokens["client"],
                    "cluster_ca_certificate": hcl.Expression(f'"{authority}"'),
                }
                ours.configure(
                    count=size,
                    kubernetes=own_connection,
                    path=hcl.Expression('"clusters/${count.index}"'),
                    namespace=hcl.Expression('"flux-${count.index}"'),
                    components=SMALL["components"],
                    kustomization_override=PLAIN_OVERRIDE + inputs.SHARED_CRDS_PATCH,
                    watch_all_namespaces=False,
                    repository_files_mode="digest",
                    wait_for="none",
                )
                with sync_objects_set_aside(scene.cluster.api):
                    self._note_usage(f"apply of {size} resources", ours, "apply", "-auto-approve")
                self._note_usage(f"plan of {size} resources", ours, "plan", "-detailed-exitcode")

    def busy(self) -> None:
        """The crowd is where it is most in the way: in Flux's namespace, beside our own Secrets."""
        secrets = {f"secret-{n}.yaml": inputs.empty_secret(f"ours-{n}") for n in range(3)}
        settings: dict[str, Any] = {
            "additional_files": secrets,
            "kustomization_override": PLAIN_OVERRIDE + "".join(f"- {name}\n" for name in secrets),
            "wait_for": "none",
        }
        for size in 0, 10_000, 100_000:
            with self._scene() as scene:
                scene.flux.close()
                scene.cluster.stop_api_server()  # it reads a full store faster than it follows one
                for kind in crowd.KINDS:
                    crowd.add_crowd(scene.cluster, kind, size if kind == "Secret" else size // 4)
                scene.cluster.start_api_server()
                ours, among = Terraform(scene), f"among {size:,} Secrets and as many other objects"
                ours.configure(**settings)
                self._note_usage(f"first bootstrap {among}", ours, "apply", "-auto-approve")
                self._note_usage(f"plan {among}", ours, "plan", "-detailed-exitcode")
                ours.configure(**settings, log_level="debug")
                self._note_usage(f"change {among}", ours, "apply", "-auto-approve")
                self._note_usage(f"destroy {among}", ours, "destroy", "-auto-approve")

    def install(self) -> None:
        self._install_from_artifact(10, synced=10)

    def artifact(self) -> None:
        self._install_from_artifact(5000 * self._scale, synced=100)

    def _install_from_artifact(self, files: int, synced: int) -> None:
        size = f"Artifact of {files:,} files"
        programs: dict[str, type[TerraformInstall | FluxInstallCli]] = {OURS: TerraformInstall}
        if self._with_peers:
            programs["flux install and create"] = FluxInstallCli
        with Lab() as lab:
            registry = lab.registry()
            url = registry.url_of("fleet")
            for tag in "v1", "v2":
                registry.push_layer("fleet", tag, tar_gz(inputs.artifact(files, synced, tag)))
            for _ in range(self._runs):
                for name, start in programs.items():
                    with self._scene(registry=registry) as scene:
                        program = start(scene, url)
                        self.report.add(f"{size}: first install", name, program.install("v1"))
                        self._check_synced(scene, name, "v1")
                        if isinstance(program, Terraform):
                            for _ in range(PLANS):
                                self.report.add(f"{size}: no change", name, program.plan())
                        self.report.add(f"{size}: new tag", name, program.change_tag("v2"))
                        self._check_synced(scene, name, "v2")
            with self._scene(registry=registry) as scene:
                ours, size = TerraformInstall(scene, url), size.lower()
                ours.follow("v1")
                self._note_usage(f"first install, {size}", ours, "apply", "-auto-approve")
                self._note_usage(f"plan with no change, {size}", ours, "plan")
                ours.follow("v2")
                self._note_usage(f"new tag, {size}", ours, "apply", "-auto-approve")

    def _check_synced(self, scene: Scene, program: str, tag: str) -> None:
        """A time counts only if the program waited for the cluster to apply the tag."""
        root = scene.cluster.api.get("Kustomization", "flux-system", "flux-system") or {}
        if not root.get("status", {}).get("lastAppliedRevision", "").startswith(f"{tag}@"):
            raise SystemExit(f"{program} ended before the cluster had applied {tag}.")


def main() -> None:
    cases = [
        "small",
        "trips",
        "floor",
        "repository",
        "crds",
        "tree",
        "move",
        "fleet",
        "busy",
        "install",
        "artifact",
    ]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=int, default=1, help="multiplies the large inputs")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument(
        "--latency",
        type=int,
        metavar="MS",
        help="the time of a round trip to the API server and to Git; trips uses 100 without it",
    )
    parser.add_argument("--git", choices=PROTOCOLS, default="http", help="trips uses https and ssh")
    options = parser.parse_args()
    network = Network(options.git, options.latency)
    with Lab() as lab:
        # Each member of a fleet has a Service.
        cluster = lab.cluster(arguments=["--service-cluster-ip-range=10.0.0.0/22"])
        benchmark = Benchmark(cluster, network, options.runs, options.scale, not options.no_peers)
        for case in options.only:
            getattr(benchmark, case)()
    print(
        f"\nFlux's controllers: {'real' if folder_named_by('FLUX_CONTROLLERS') else 'stand-in'}\n"
    )
    print(benchmark.report)


if __name__ == "__main__":
    main()
