"""State that earlier providers really wrote, and the installation that each one describes.

A recording holds placeholders for the manifests' text and for whatever depends on the Git server's
port. To record one, with `tests` on PYTHONPATH:

    python -m lab.old_state NAME /path/to/terraform-provider-flux [ATTRIBUTE=TEXT ...]
"""

import hashlib
import json
import sys
from collections.abc import Mapping
from pathlib import Path

from lab import Lab
from lab.cluster import Cluster
from lab.flux_cli import flux_cli
from lab.kube_api import parse_yaml
from lab.programs import ROOT
from lab.site import COMPONENTS, KUSTOMIZATION, PATH, SYNC, Site
from lab.terraform import PROVIDER_ADDRESS

FOLDER = ROOT / "tests/acceptance/old_state"

_CONTROLLERS = ["kustomize-controller", "source-controller"]
# The Go provider would download the release without `embedded_manifests`.
_SETTINGS = {"components": _CONTROLLERS, "network_policy": False, "embedded_manifests": True}


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _placeholders(site: Site) -> dict[str, str]:
    """Each placeholder, and what it stands for here.

    A file's placeholder names its digest, so only the bytes that were recorded can fill it.
    """
    files = {path: site.repository.read(path) for path in (COMPONENTS, SYNC, KUSTOMIZATION)}
    values = {
        f"<text {_sha256(text.replace(site.git['url'], 'URL'))[:16]}>": text
        for text in files.values()
    }
    source = json.dumps(parse_yaml(files[SYNC])[0], separators=(",", ":"))
    values["<digest of gotk-sync.yaml>"] = _sha256(files[SYNC])
    values["<digest of the GitRepository>"] = _sha256(source)[:12]
    return values


def _replace_values(text: str, replacements: Mapping[str, str]) -> str:
    for old, new in replacements.items():
        text = text.replace(json.dumps(old), json.dumps(new))
    return text


def bootstrap_with_cli(site: Site, cluster: Cluster, path: str = PATH) -> None:
    """The `flux` program commits the same bytes as the earlier providers, and sets no marks."""
    flux_cli(
        cluster,
        *("bootstrap", "git", "--silent", "--token-auth", "--allow-insecure-http"),
        *(f"--url={site.git['url']}", f"--path={path}", "--timeout=3m"),
        *(f"--username={site.server.username}", f"--password={site.server.password}"),
        *(f"--components={','.join(_CONTROLLERS)}", "--network-policy=false"),
    )


def restore(site: Site, name: str) -> dict[str, object]:
    """Gives the site that recording's state and installation. Returns the resource's settings."""
    bootstrap_with_cli(site, site.cluster)
    text = _replace_values((FOLDER / f"{name}.json").read_text(), _placeholders(site))
    assert '"<text ' not in text, "flux did not commit the files that were recorded"
    recording = json.loads(text)
    if recording["secret_is_applied"]:  # `flux` creates it, which gives its fields another owner
        secret = site.get("Secret")
        site.cluster.api.delete("Secret", "flux-system", "flux-system")
        metadata = {"name": "flux-system", "namespace": "flux-system"}
        site.cluster.api.apply(secret | {"metadata": metadata}, "flux")
    # This is all that `terraform state replace-provider` does.
    recording["state"]["resources"][0]["provider"] = f'provider["{PROVIDER_ADDRESS}"]'
    site.terraform.state_path.write_text(json.dumps(recording["state"]))
    site.configure(**recording["settings"])
    return dict(recording["settings"])


def record(name: str, provider: Path, more_settings: Mapping[str, str]) -> None:
    settings = {**_SETTINGS, **more_settings}
    with Lab() as lab:
        cluster, terraform = lab.cluster(), lab.workspace(provider=provider)
        site = Site(cluster, lab.flux(cluster), lab.repository(), lab.git_http(), terraform)
        site.repository.commit({"README.md": ""})  # the Go provider needs the branch to exist
        site.apply(**settings)
        (writer,) = site.get("Secret")["metadata"]["managedFields"]
        recording = {
            "settings": settings,
            "secret_is_applied": writer["operation"] == "Apply",
            "state": terraform.state(),
        }
        hidden = {value: placeholder for placeholder, value in _placeholders(site).items()}
        text = _replace_values(json.dumps(recording, indent=2), hidden)
        for private in site.git["url"], site.server.password, str(lab.directory), "apiVersion":
            assert private not in text, f"the recording would hold {private}"
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    record(sys.argv[1], Path(sys.argv[2]), dict(word.split("=", 1) for word in sys.argv[3:]))
