"""The programs that install Flux with no Git. Each makes it follow PATH in a tag of an artifact."""

from bench.measure import Sample, in_sequence
from bench.programs import Scene, Terraform
from lab import hcl
from lab.site import PATH


class FluxInstallCli:
    """Each of these commands waits until what it has made is ready."""

    def __init__(self, scene: Scene, url: str) -> None:
        self._scene, self._url = scene, url

    def install(self, tag: str) -> Sample:
        root = ("flux-system", "--source=OCIRepository/flux-system", f"--path={PATH}", "--prune")
        return in_sequence(
            self._flux("install"),
            self._create_source(tag),
            self._flux("create", "kustomization", *root, "--interval=10m"),
        )

    def change_tag(self, tag: str) -> Sample:
        """Only a reconcile waits for the Kustomization to apply the new revision."""
        source = self._create_source(tag)
        return in_sequence(source, self._flux("reconcile", "kustomization", "flux-system"))

    def _create_source(self, tag: str) -> Sample:
        address = (f"--url={self._url}", f"--tag={tag}", "--insecure")
        return self._flux("create", "source", "oci", "flux-system", *address)

    def _flux(self, *args: str) -> Sample:
        scene, home = self._scene, self._scene.lab.directory
        command = ["flux", *args, f"--kubeconfig={scene.route.kubeconfig}"]
        return scene.measure(command, home, {"HOME": str(home)})


class TerraformInstall(Terraform):
    """A flux_install with the default components and the default wait."""

    def __init__(self, scene: Scene, url: str) -> None:
        super().__init__(scene)
        self._url = url

    def follow(self, tag: str) -> None:
        sync = {"url": self._url, "ref": {"tag": tag}, "path": PATH}
        sync_over_http = sync | {"source_spec": {"insecure": True}}
        self._workspace.write(
            hcl.block('provider "flux"', kubernetes={"config_path": self._scene.route.kubeconfig})
            + hcl.block('resource "flux_install" "this"', sync=sync_over_http)
        )

    def install(self, tag: str) -> Sample:
        self.follow(tag)
        return self.run("apply", "-auto-approve")

    change_tag = install
