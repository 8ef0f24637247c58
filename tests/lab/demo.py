"""Takes examples/demo through its whole life in the lab. scripts/demo runs this."""

import sys
import time
from pathlib import Path

from lab import Lab
from lab.programs import folder_named_by
from lab.site import config_map
from lab.terraform import Workspace

EXAMPLE = Path(__file__).parents[2] / "examples/demo/main.tf"


def step(text: str) -> None:
    print(f"\n==> {text}", flush=True)


def show(terraform: Workspace, *args: str) -> None:
    """Runs a command, and prints the lines that say what it did."""
    step(f"{terraform.program} {' '.join(args)}")
    began = time.monotonic()
    result = terraform.run(*args, "-no-color", check=False)
    if result.exit_code != 0:
        sys.exit(str(result))
    for line in result.stdout.splitlines():
        if line.startswith(("flux_", "Plan:", "No changes", "Apply", "Destroy", "Warning")):
            print(line)
    print(f"({time.monotonic() - began:.1f} s)")


def main() -> None:
    controllers = "" if folder_named_by("FLUX_CONTROLLERS") else "a stand-in for "
    step(f"Starting etcd, kube-apiserver, sshd and {controllers}Flux's controllers, on loopback")
    with Lab() as lab:
        cluster, repository, ssh = lab.cluster(), lab.repository(), lab.git_ssh()
        lab.flux(cluster)
        repository.commit({"clusters/demo/hello.yaml": config_map("hello")}, "Add an application")

        terraform = lab.workspace()
        terraform.use_mirror()
        terraform.write(EXAMPLE.read_text())
        terraform.write("", "versions.tf")  # the example names the provider itself
        terraform.env |= {
            "TF_VAR_kubeconfig": str(cluster.kubeconfig),
            "TF_VAR_git_url": ssh.url_of(repository),
            "TF_VAR_ssh_private_key": ssh.key.private,
        }
        terraform.init()
        show(terraform, "apply", "-auto-approve")

        step("The commit")
        print(repository.git("show", "--stat", "HEAD"), end="")
        step("The ready objects")
        for kind in "deployments", "gitrepositories", "kustomizations":
            print(cluster.kubectl("get", kind, "--namespace=flux-system"))

        show(terraform, "plan", "-detailed-exitcode")
        show(terraform, "destroy", "-auto-approve")

        step("Flux is gone, and what it deployed is still there")
        print(cluster.kubectl("get", "namespaces"))
        print(cluster.kubectl("get", "configmap", "hello"))
        print(repository.git("log", "--oneline"), end="")


if __name__ == "__main__":
    main()
