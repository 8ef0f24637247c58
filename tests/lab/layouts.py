"""Repositories with a tree of Kustomizations, and checks that what they deploy survives."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from lab.fleet import SMALL, flux_kustomization, is_suspended
from lab.kube_api import is_terminating
from lab.site import PATH, PLAIN_OVERRIDE, Site, config_map

# The least Flux, with the smallest plans and state.
LEAN = SMALL | {"repository_files_mode": "digest"}

WEB = "apps/prod/web.yaml"
DB = "apps/prod/db.yaml"

_WATCHED_KINDS = (
    "ClusterRoleBinding",
    "ConfigMap",
    "CustomResourceDefinition",
    "Deployment",
    "GitRepository",
    "Kustomization",
    "Namespace",
    "Secret",
)


def usual_layout(*paths: str) -> dict[str, str]:
    """In each path, or else in PATH, a pruning child `apps` that deploys `web` and `db`."""
    child = flux_kustomization("apps", "./apps/prod")
    children = {f"{path}/apps.yaml": child for path in paths or [PATH]}
    return children | {WEB: config_map("web"), DB: config_map("db")}


def namespace(name: str) -> str:
    return f"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {name}\n"


def secret(name: str, **fields: object) -> str:
    """A Secret in Flux's namespace."""
    metadata = {"name": name, "namespace": "flux-system"}
    return json.dumps({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, **fields})


def sops_secret(name: str, ciphertext: str = "b2xk", **fields: object) -> str:
    """A Secret in the form that SOPS writes, whose `password` no key can decrypt."""
    sealed = f"ENC[AES256_GCM,data:{ciphertext},iv:aXY=,tag:dGFn,type:str]"
    sops = {
        "age": [{"recipient": "age1lab", "enc": "lab"}],
        "encrypted_regex": "^(data|stringData)$",
        "lastmodified": "2026-01-01T00:00:00Z",
        "mac": sealed,
        "version": "3.9.0",
    }
    return secret(name, data={"password": sealed}, sops=sops, **fields)


def flux_source(kind: str, name: str, url: str, **spec: object) -> str:
    return json.dumps(
        {
            "apiVersion": "source.toolkit.fluxcd.io/v1",
            "kind": kind,
            "metadata": {"name": name, "namespace": "flux-system"},
            "spec": {"interval": "10m", "url": url, **spec},
        }
    )


def git_source(name: str, url: str, branch: str = "main") -> str:
    """A GitRepository that logs in as the root's does."""
    login = {"name": "flux-system"}
    return flux_source("GitRepository", name, url, ref={"branch": branch}, secretRef=login)


def with_files(files: Mapping[str, str]) -> dict[str, object]:
    """The settings that commit these files beside Flux's, and have Flux apply them."""
    listing = "".join(f"- {name}\n" for name in files)
    return {"additional_files": files, "kustomization_override": PLAIN_OVERRIDE + listing}


def settle(site: Site) -> list[str]:
    """Gives the root and then each other Kustomization a turn. Returns the others' names."""
    site.flux.sync()
    done = ["flux-system"]
    while waiting := set(site.cluster.api.names("Kustomization", "flux-system")) - set(done):
        done.append(min(waiting))
        site.flux.reconcile("Kustomization", done[-1])
    return done[1:]


def deploy(site: Site, files: Mapping[str, str], /, **attributes: object) -> None:
    """Commits the files, bootstraps the least Flux, and waits until the whole tree is applied."""
    if files:
        site.repository.commit(files)
    site.apply(**LEAN | attributes)
    for name in settle(site):
        site.flux.wait_for("Kustomization", name)


def refusal_in_plan(site: Site, /, **attributes: object) -> str:
    """What the plan says of a change that must be refused with no write to Git or the cluster.

    If the plan only warns, as it does while the configuration is unchanged, its apply must fail.
    """
    site.configure(**attributes)
    with site.unchanged():
        plan = site.terraform.plan(check=False)
        if plan.exit_code != 0:
            return plan.error_text
        assert "allow_prune" in plan.warning_text, f"the plan has no objection:\n{plan}"
        assert site.terraform.apply("tfplan", check=False).error_text
        return plan.warning_text


def live_objects(site: Site, *kinds: str) -> dict[str, str]:
    """Each object's UID, by "Kind namespace/name", but for those that are being deleted."""
    found = {}
    for kind in kinds or _WATCHED_KINDS:
        for obj in site.cluster.api.items(kind):
            meta = obj["metadata"]
            if not is_terminating(obj):
                found[f"{kind} {meta.get('namespace', '')}/{meta['name']}"] = meta["uid"]
    return found


def assert_flux_runs(site: Site) -> None:
    """Commits a file that nothing deploys, and has the whole tree sync that commit."""
    branch = site.git.get("branch", "main")
    site.repository.commit({"counter": str(site.repository.tip(branch))}, branch=branch)
    assert not is_suspended(site)
    settle(site)
    site.assert_synced(branch)


@contextmanager
def surviving(site: Site, *kinds: str) -> Iterator[None]:
    """Fails unless Flux runs after the block, and has deleted none of its objects or workloads.

    With `kinds`, only objects of those kinds count. One that was made again counts as deleted.
    """
    before = live_objects(site, *kinds)

    def assert_nothing_is_lost() -> None:
        lost = sorted(name for name, _ in before.items() - live_objects(site, *kinds).items())
        assert not lost, f"deleted: {lost}"

    yield
    assert_nothing_is_lost()  # first, since a Flux that has gone would make the sync time out
    assert_flux_runs(site)
    assert_nothing_is_lost()
