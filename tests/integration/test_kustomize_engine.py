"""The engine prints the same bytes as the kustomize program, or both refuse."""

import os
import subprocess
import tarfile
from pathlib import Path
from random import Random

import pytest
import yaml

from kustomize_cases import generated
from lab.programs import built, clean_environment, run, tool

CASES = Path(generated.__file__).parent
WRITTEN = yaml.safe_load((CASES / "written.yaml").read_text())
SEEDS = int(os.getenv("FLUX_KUSTOMIZE_SEEDS", "20"))


def write(root, files):
    for name, content in files.items():
        if not isinstance(content, str | bytes):
            content = yaml.safe_dump(content, sort_keys=False)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def build_both(root, directory=".", *, controller=False):
    """What the engine did, after checking that kustomize did the same."""
    flags = ["--load-restrictor=LoadRestrictionsNone", "--reorder=none"] * controller
    commands = [
        [built("tests/drivers/kustomize_build"), *["--controller"] * controller, root, directory],
        [tool("kustomize"), "build", *flags, root / directory],
    ]
    ours, theirs = (
        subprocess.run(command, capture_output=True, env=clean_environment(), timeout=120)
        for command in commands
    )
    assert ours.returncode == min(theirs.returncode, 1), (root, ours.stderr, theirs.stderr)
    assert ours.stdout.decode() == theirs.stdout.decode(), root
    return ours


@pytest.mark.parametrize("name", WRITTEN)
def test_written_case(name, tmp_path):
    kustomization = {"resources": ["app.yaml"]} | WRITTEN[name]
    files = kustomization.pop("files", {})
    refused = kustomization.pop("refused", None)
    objects = (CASES / "objects.yaml").read_text()
    write(tmp_path, {"kustomization.yaml": kustomization, "app.yaml": objects} | files)

    done = build_both(tmp_path)

    assert done.returncode == bool(refused), done.stderr
    assert not refused or refused in done.stderr.decode()


@pytest.mark.parametrize("generate", [generated.documents, generated.merges, generated.layers])
def test_generated_cases(generate, tmp_path):
    built_count = 0
    for seed in range(SEEDS):
        write(tmp_path / str(seed), generate(Random(seed)))
        built_count += build_both(tmp_path / str(seed)).returncode == 0
    assert built_count > SEEDS / 2, "most cases were refused, and so compared nothing"


def test_controller_options_keep_the_order_and_read_any_file(tmp_path):
    objects = (CASES / "objects.yaml").read_text()
    write(tmp_path, {"app.yaml": objects, "a/kustomization.yaml": {"resources": ["../app.yaml"]}})
    assert build_both(tmp_path, "a", controller=True).returncode == 0


def test_git_base_builds_with_its_origin(tmp_path):
    base = tmp_path / "base.git"
    generator = {"configMapGenerator": [{"name": "c"}], "resources": ["a.yaml"]}
    write(
        base, {"app/kustomization.yaml": generator, "app/a.yaml": "{kind: A, metadata: {name: a}}"}
    )
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-b", "v1"], ["add", "."], [*author, "commit", "-m", "Add"]):
        run("git", *command, cwd=base)
    overlay = {"resources": [f"file://{base}//app?ref=v1"], "buildMetadata": ["originAnnotations"]}
    write(tmp_path / "overlay", {"kustomization.yaml": overlay})

    assert b"ref: v1" in build_both(tmp_path / "overlay").stdout


def test_large_crds_build_with_a_patch(test_data, tmp_path):
    with tarfile.open(test_data / "large-crds" / "prometheus-operator-crds.tar.gz") as archive:
        files = {Path(m.name).name: archive.extractfile(m).read() for m in archive if m.isfile()}
    patch = {"target": {"name": "probes.*"}, "patch": "{kind: A, metadata: {name: a}, patched: 1}"}
    resources = [name for name in files if name.endswith(".yaml")]
    write(tmp_path, files | {"kustomization.yaml": {"resources": resources, "patches": [patch]}})

    assert b"\npatched: 1\n" in build_both(tmp_path).stdout
