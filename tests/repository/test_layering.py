"""Holds the #include lines to the dependency arrows in docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PLUMBING = {"base", "document", "crypto", "http"}
STAGES = {"git", "kube", "kustomize", "release", "manifests", "readiness"}
MAY_INCLUDE = {
    "base": set(),
    "document": {"base"},
    "crypto": {"base", "document"},
    "http": {"base", "crypto"},
    "tf": {"base", "document"},
    "tfserver": {"base", "document", "crypto", "tf"},
    "git": PLUMBING,
    "kube": PLUMBING,
    "kustomize": {"base", "document"},
    "release": PLUMBING,
    "manifests": PLUMBING | {"release", "kustomize"},
    "readiness": {"base", "document", "kube"},
    "bootstrap": PLUMBING | STAGES,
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
