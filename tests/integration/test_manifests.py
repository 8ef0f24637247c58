"""gotk-components.yaml against the flux program, and releases from a mirror on loopback."""

import gzip
import io
import json
import random
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.programs import ProgramError, bound_by_file_modes, built, make_read_only, run
from lab.web import Response

EMBEDDED = "v2.8.8"
REQUIRED = ["kustomize-controller", "source-controller"]
OPTIONAL = ["helm-controller", "notification-controller"]
EXTRA = ["image-automation-controller", "image-reflector-controller", "source-watcher"]
ARCHIVE = "/download/v2.6.4/manifests.tar.gz"
CHECKSUMS = "/download/v2.6.4/flux_2.6.4_checksums.txt"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def render(cache):
    def call(*prefix, **attributes):
        return run(
            *prefix,
            built("tests/drivers/render_components"),
            stdin=json.dumps(attributes).encode(),
            env={"FLUX_PROVIDER_CACHE_DIR": str(cache)},
        ).decode()

    return call


def export(attributes):
    def spell(value):
        return ",".join(value) if isinstance(value, list) else json.dumps(value).strip('"')

    flags = [f"--{name.replace('_', '-')}={spell(value)}" for name, value in attributes.items()]
    return run("flux", "install", "--export", *flags).decode()


def random_attributes(seed):
    chance = random.Random(seed)

    def some(choices):
        return sorted(chance.sample(choices, chance.randint(0, len(choices))))

    attributes = {
        "components_extra": some(EXTRA),
        "namespace": chance.choice(["gitops", "flux-system-2", "a" * 63, "default"]),
        "cluster_domain": chance.choice(["corp.example", "k8s"]),
        "registry": chance.choice(["", "localhost:5000", "mirror.example/a/b", "docker.io/fluxcd"]),
        "image_pull_secret": chance.choice(["pull", "regcred.v2"]),
        "log_level": chance.choice(["debug", "error"]),
        "network_policy": chance.choice([True, False]),
        "watch_all_namespaces": chance.choice([True, False]),
        "toleration_keys": some(["node.example/dedicated", "true", "123", "no", "1e3", "Spot"]),
    }
    chosen = {name: value for name, value in attributes.items() if chance.random() < 0.7}
    return chosen | {"components": sorted(REQUIRED + some(OPTIONAL))}


def tar_gz(*entries):
    """Each entry is a TarInfo, or a name and content."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for entry in entries:
            if isinstance(entry, tarfile.TarInfo):
                tar.addfile(entry)
            else:
                info = tarfile.TarInfo(entry[0])
                info.size = len(entry[1])
                tar.addfile(info, io.BytesIO(entry[1]))
    return gzip.compress(packed.getvalue(), compresslevel=1)


def link(kind):
    info = tarfile.TarInfo("rbac.yaml")
    info.type, info.linkname = kind, "elsewhere"
    return info


def unpack(mirror, version, directory):
    with tarfile.open(mirror.archive(version)) as tar:
        tar.extractall(directory, filter="data")
    return str(directory)


def downloads(mirror):
    return [request.path for request in mirror.requests]


def test_defaults_are_what_flux_exports(render):
    assert render() == export({"components": sorted(REQUIRED + OPTIONAL)})


@pytest.mark.parametrize("seed", range(16))
def test_any_options_give_what_flux_exports(render, seed):
    attributes = random_attributes(seed)
    assert render(**attributes) == export(attributes)


def test_release_archive_renders_as_the_embedded_release_does(render, mirror, tmp_path):
    directory = unpack(mirror, EMBEDDED, tmp_path / "release")
    for attributes in [{"components_extra": EXTRA}, *map(random_attributes, range(16))]:
        assert render(manifests_path=directory, **attributes) == render(**attributes)


def test_embedded_version_is_never_downloaded(render, mirror):
    assert render(version=EMBEDDED, manifests_path=mirror.url) == render()
    assert downloads(mirror) == []


def test_every_release_is_labelled_with_its_own_version(render, mirror):
    for version in mirror.versions:
        text = render(version=version, manifests_path=mirror.url, registry="mirror.example")
        assert f"# Flux Version: {version}\n" in text
        assert text.count("app.kubernetes.io/version:") == text.count(f"/version: {version}\n")
        assert text.count("image: mirror.example/") == 4


def test_component_that_the_release_lacks_is_refused(render, mirror):
    with pytest.raises(ProgramError, match=r'v2\.6\.4 has no component "source-watcher".*v2\.7'):
        render(version="v2.6.4", manifests_path=mirror.url, components_extra=["source-watcher"])


def test_latest_follows_the_mirrors_redirect_on_every_run(render, mirror):
    for version in ("v2.7.0", "v2.9.3"):
        mirror.latest = version
        assert f"# Flux Version: {version}\n" in render(version="latest", manifests_path=mirror.url)


def test_static_mirrors_latest_is_known_by_its_images(render, mirror):
    archive = mirror.archive("v2.6.4").read_bytes()
    mirror.overrides["/latest/download/manifests.tar.gz"] = Response(200, archive)
    mirror.overrides[ARCHIVE] = Response(404)
    planned = render(version="latest", manifests_path=mirror.url)
    assert "# Flux Version: v2.6.4\n" in planned
    assert render(version="v2.6.4", manifests_path=mirror.url) == planned


def test_local_directory_is_known_by_its_images(render, mirror, tmp_path):
    directory = unpack(mirror, "v2.6.4", tmp_path / "release")
    expected = render(version="v2.6.4", manifests_path=mirror.url)
    assert render(version="latest", manifests_path=directory) == expected
    assert render(version=EMBEDDED, manifests_path=directory) == expected


def test_second_run_reads_a_private_cache(render, mirror, cache):
    first = render(version="v2.6.4", manifests_path=mirror.url)
    assert render(version="v2.6.4", manifests_path=mirror.url + "/") == first
    assert downloads(mirror) == [ARCHIVE, CHECKSUMS]
    assert [path.stat().st_mode & 0o077 for path in cache.rglob("*")] == [0, 0]


def test_cache_of_one_mirror_does_not_answer_for_another(render, mirror):
    render(version="v2.6.4", manifests_path=mirror.url)
    with pytest.raises(ProgramError, match=f"{mirror.url}/other{ARCHIVE}.*404"):
        render(version="v2.6.4", manifests_path=mirror.url + "/other")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda entry: entry.write_bytes(b""),
        lambda entry: entry.write_bytes(entry.read_bytes()[:-100]),
        lambda entry: entry.write_bytes(bytes(32) + entry.read_bytes()[32:]),
        lambda entry: entry.chmod(0o666),
    ],
    ids=["empty", "cut-short", "wrong-digest", "writable-by-others"],
)
def test_spoilt_cache_entry_is_downloaded_again_and_mended(render, mirror, cache, spoil):
    first = render(version="v2.6.4", manifests_path=mirror.url)
    (entry,) = (cache / "releases").iterdir()
    spoil(entry)
    for _ in range(2):
        assert render(version="v2.6.4", manifests_path=mirror.url) == first
    assert downloads(mirror) == [ARCHIVE, CHECKSUMS] * 2


def test_cache_that_cannot_be_written_is_no_error(render, mirror, cache):
    cache.write_text("a file, where the directory should be")
    assert "# Flux Version: v2.6.4\n" in render(version="v2.6.4", manifests_path=mirror.url)


def test_read_only_cache_serves_what_it_has_and_takes_nothing_more(render, mirror, cache):
    first = render(version="v2.6.4", manifests_path=mirror.url)
    make_read_only(cache)
    prefix = bound_by_file_modes()

    assert render(*prefix, version="v2.6.4", manifests_path=mirror.url) == first
    assert downloads(mirror) == [ARCHIVE, CHECKSUMS]
    assert "v2.7.0" in render(*prefix, version="v2.7.0", manifests_path=mirror.url)
    assert len(list((cache / "releases").iterdir())) == 1


def test_concurrent_runs_share_a_cache(render, mirror, cache):
    with ThreadPoolExecutor(8) as pool:
        texts = set(
            pool.map(lambda _: render(version="v2.6.4", manifests_path=mirror.url), [0] * 8)
        )
    assert len(texts) == 1
    assert len(list((cache / "releases").iterdir())) == 1


def test_mirror_credentials_are_sent_and_never_shown(render, mirror):
    with pytest.raises(ProgramError, match="404") as raised:
        render(version="v2.0.0", manifests_path=mirror.url.replace("//", "//me:hunter2@"))
    assert mirror.requests[0].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="
    assert "hunter2" not in str(raised.value)


BAD_ARCHIVES = {
    "not a valid gzip file": lambda: b"<html>Sign in</html>",
    "it ends too soon": lambda: tar_gz(("rbac.yaml", b"x"))[:-10],
    "incorrect data check": lambda: tar_gz(("rbac.yaml", b"x"))[:-8] + bytes(8),
    "not a valid tar file": lambda: gzip.compress(b"x" * 2000),
    "is not a Flux release": lambda: tar_gz(("README", b"")),
    '"../x" leads outside': lambda: tar_gz(("../x", b"")),
    '"/x" leads outside': lambda: tar_gz(("/x", b"")),
    "is not a regular file": lambda: tar_gz(link(tarfile.SYMTYPE)),
    '"rbac.yaml" is not a regular': lambda: tar_gz(link(tarfile.LNKTYPE)),
}


@pytest.mark.parametrize("cause", BAD_ARCHIVES)
def test_bad_archive_is_refused_and_not_cached(render, mirror, cache, cause):
    mirror.overrides[ARCHIVE] = Response(200, BAD_ARCHIVES[cause]())
    with pytest.raises(ProgramError, match=cause):
        render(version="v2.6.4", manifests_path=mirror.url)
    assert not cache.exists()
