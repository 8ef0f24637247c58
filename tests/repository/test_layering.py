"""Holds the #include lines to the dependency arrows in docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PLUMBING = {"base", "document", "crypto", "http"}
FLUX_VALUES = {"base", "document", "kube", "kustomize", "release", "manifests", "readiness"}
MODE_NAME = r'(?<!\\)"(read_only|seed)"'
MAY_INCLUDE = {
    "base": set(),
    "document": {"base"},
    "crypto": {"base", "document"},
    "http": {"base", "crypto"},
    "tf": {"base", "document"},
    "tfserver": {"base", "document", "crypto", "tf"},
    "git": PLUMBING,
    "oci": PLUMBING,
    "kube": PLUMBING,
    "kustomize": {"base", "document"},
    "release": PLUMBING,
    "manifests": PLUMBING | {"release", "kustomize"},
    "readiness": {"base", "document", "kube"},
    "cluster": {"base", "document", "crypto", "kube", "manifests", "readiness"},
    "source": PLUMBING | {"git", "oci", "kube", "kustomize", "manifests"},
    "forecast": FLUX_VALUES | {"cluster", "source"},
    "checks": FLUX_VALUES | {"cluster", "source", "forecast"},
    "delivery": FLUX_VALUES | {"git", "http", "cluster", "source", "forecast", "checks"},
    "lifecycle": FLUX_VALUES | {"cluster", "source", "forecast", "checks", "delivery"},
}


@pytest.mark.parametrize("module", sorted(path.name for path in (ROOT / "internal").iterdir()))
def test_module_includes_only_what_lies_below_it(module):
    allowed = MAY_INCLUDE[module] | {module}
    strays = [
        f"{source.relative_to(ROOT)} includes {used}"
        for source in (ROOT / "internal" / module).rglob("*")
        if source.suffix in (".cc", ".h")
        for used in re.findall(r'#include "(?:internal/|(?=provider/))(\w+)/', source.read_text())
        if used not in allowed
    ]
    assert not strays


@pytest.mark.parametrize("module", ["checks", "forecast"])
def test_module_that_only_decides_reaches_no_client(module):
    pending = [path for path in (ROOT / "internal" / module).iterdir() if path.suffix != ".txt"]
    reached = set()
    while pending:
        found = set(re.findall(r'#include "(internal/[^"]+)"', pending.pop().read_text())) - reached
        reached |= found
        pending += [ROOT / header for header in found]
    assert not reached & {f"internal/{c}.h" for c in ("kube/client", "git/remote", "http/client")}


def test_only_the_delivery_module_names_a_git_mode():
    sources = [*(ROOT / "internal").rglob("*.cc"), *(ROOT / "provider").rglob("*.cc")]
    naming = [path for path in sources if re.search(MODE_NAME, path.read_text())]
    assert naming == [ROOT / "internal/delivery/modes.cc"]
