"""A change after which any Kustomization would prune is refused, and a harmless one is not."""

import hashlib
import io
import json
import tarfile
from dataclasses import replace

import pytest

from lab import Lab
from lab.fleet import flux_kustomization
from lab.layouts import (
    DB,
    LEAN,
    WEB,
    deploy,
    flux_source,
    git_source,
    namespace,
    refusal_in_plan,
    secret,
    settle,
    sops_secret,
    surviving,
    usual_layout,
    with_files,
)
from lab.processes import LOOPBACK, free_port
from lab.repository import Repository
from lab.site import PATH, Site, config_map
from lab.web import Response, WebServer

UNKNOWN = "Cannot tell what Flux would delete"
TEAM = namespace("team-${env}")


def with_env(env, **spec):
    return {"kustomization_spec": {"postBuild": {"substitute": {"env": env}}, **spec}}


def variables(region):
    return config_map("vars", "flux-system") + f"data: {{region: {region}}}\n"


def follow_new_branch(site, name, changes):
    site.repository.create_branch(name)
    site.repository.commit(changes, branch=name)
    site.git["branch"] = name


@pytest.fixture(scope="class")
def shared_site(tmp_path_factory, _shared_cluster):
    """One site for a class of tests that leave the cluster and the default branch as they are."""
    _shared_cluster.reset()
    with Lab(tmp_path_factory.mktemp("shared")) as lab:
        flux = lab.flux(_shared_cluster)
        yield Site(_shared_cluster, flux, lab.repository(), lab.git_http(), lab.workspace())


TREE_SETTINGS = LEAN | with_env("prod") | with_files({"shared.yaml": namespace("shared")})


@pytest.fixture(scope="class")
def readable_tree(shared_site):
    """The usual layout, with variables, a grandchild, and objects that were made by hand."""
    site = shared_site
    from_git = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    cache = flux_kustomization("cache", "./cache", targetNamespace="default", postBuild=from_git)
    files = usual_layout() | {
        f"{PATH}/team.yaml": TEAM,
        f"{PATH}/vars.yaml": variables("eu"),
        f"{PATH}/infra.yaml": flux_kustomization("infra", "./infra"),
        "infra/cache.yaml": cache,
        "cache/cache.yaml": config_map("cache-${region}", "overridden"),
        "manual/job.yaml": config_map("job"),
        "manual/report.yaml": config_map("report"),
    }
    staging = {name.replace(PATH, "clusters/staging"): text for name, text in files.items()}
    staging["clusters/staging/apps.yaml"] = flux_kustomization("apps", "./apps/staging")
    deploy(site, files | staging | {"apps/staging/web.yaml": files[WEB]}, **TREE_SETTINGS)
    for text in (
        flux_kustomization("manual", "./manual"),
        config_map("theirs", "shared"),
        flux_source("OCIRepository", "bundle", f"oci://{LOOPBACK}:{free_port()}/bundle"),
        git_source("elsewhere", f"http://{LOOPBACK}:{free_port()}/elsewhere.git"),
    ):
        site.cluster.api.apply_yaml(text)
    site.flux.wait_for("Kustomization", "manual")
    return site


class TestTreeThatCanBeForecast:
    @pytest.fixture
    def site(self, readable_tree):
        return replace(readable_tree)  # which has the provider's first settings again

    def test_branch_that_lacks_a_childs_workload_is_refused(self, site):
        follow_new_branch(site, "no-db", {DB: None})

        refusal = refusal_in_plan(site, **TREE_SETTINGS)

        for words in "ConfigMap default/db", "flux-system/apps", "allow_prune":
            assert words in refusal
        assert "default/web" not in refusal

    def test_path_whose_child_has_the_same_name_and_less_in_it_is_refused(self, site):
        refusal = refusal_in_plan(site, **TREE_SETTINGS, path="clusters/staging")

        assert "ConfigMap default/db" in refusal
        assert "default/web" not in refusal

    def test_variable_that_renames_a_namespace_is_refused(self, site):
        assert "Namespace team-prod" in refusal_in_plan(site, **TREE_SETTINGS | with_env("live"))

    def test_dropped_child_counts_with_all_that_is_below_it(self, site):
        follow_new_branch(site, "no-infra", {f"{PATH}/infra.yaml": None})

        refusal = refusal_in_plan(site, **TREE_SETTINGS)

        assert "Kustomization flux-system/infra" in refusal
        assert "ConfigMap default/cache-eu" in refusal

    def test_kustomization_made_by_hand_on_the_roots_source_is_guarded_too(self, site):
        follow_new_branch(site, "no-job", {"manual/job.yaml": None})

        refusal = refusal_in_plan(site, **TREE_SETTINGS)

        assert "ConfigMap default/job" in refusal
        assert "flux-system/manual" in refusal

    @pytest.mark.parametrize(
        ("kind", "name"), [("OCIRepository", "bundle"), ("GitRepository", "elsewhere")]
    )
    def test_pointing_the_root_at_a_source_that_cannot_be_read_is_refused(self, site, kind, name):
        repointed = with_env("prod", sourceRef={"kind": kind, "name": name})

        assert name in refusal_in_plan(site, **TREE_SETTINGS | repointed)

    def test_dropping_an_additional_namespace_with_other_peoples_objects_is_refused(self, site):
        assert "Namespace shared" in refusal_in_plan(site, **LEAN, **with_env("prod"))


def deploy_opaque_tree(site):
    """Adds children that the provider cannot build: `remote`, `sealed`, `oci` and `foreign`.

    The lab can neither decrypt nor reach their inputs either. So they first deploy from plain
    files, and keep those inventories once a colleague has switched them over.
    """
    foreign = Repository(site.repository.path.parent, "foreign")
    foreign.commit({"app.yaml": config_map("foreign")})
    foreign.commit({"other.yaml": config_map("other")}, branch="next")
    from_secret = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}
    plain = {
        f"{PATH}/keys.yaml": flux_kustomization("keys", "./keys"),
        "keys/vars.yaml": secret("vars", stringData={"password": "one"}),
        f"{PATH}/sealed.yaml": flux_kustomization("sealed", "./sealed", postBuild=from_secret),
        "sealed/app.yaml": config_map("sealed-${password}"),
        f"{PATH}/remote.yaml": flux_kustomization("remote", "./remote"),
        "remote/app.yaml": config_map("remote"),
        f"{PATH}/oci.yaml": flux_kustomization("oci", "./oci"),
        "oci/app.yaml": config_map("oci"),
        f"{PATH}/foreign-source.yaml": git_source("foreign", site.server.url_of(foreign)),
        f"{PATH}/foreign.yaml": flux_kustomization(
            "foreign", "./", sourceRef={"kind": "GitRepository", "name": "foreign"}
        ),
    }
    deploy(site, usual_layout() | plain)
    closed = f"{LOOPBACK}:{free_port()}"
    opaque = {
        f"{PATH}/keys.yaml": flux_kustomization("keys", "./keys", decryption={"provider": "sops"}),
        "keys/vars.yaml": sops_secret("vars"),
        "remote/app.yaml": None,
        "remote/kustomization.yaml": f"resources:\n- http://{closed}/v1/app.yaml\n",
        "oci/app.yaml": None,
        f"{PATH}/oci-source.yaml": flux_source(
            "OCIRepository", "oci", f"oci://{closed}/app", ref={"tag": "v1"}
        ),
        f"{PATH}/oci.yaml": flux_kustomization(
            "oci", "./", sourceRef={"kind": "OCIRepository", "name": "oci"}
        ),
    }
    site.repository.commit(opaque)
    settle(site)


@pytest.fixture(scope="class")
def opaque_tree(shared_site):
    deploy_opaque_tree(shared_site)
    return shared_site


class TestTreeThatCannotBeForecast:
    @pytest.fixture
    def site(self, opaque_tree):
        return replace(opaque_tree)

    @pytest.mark.parametrize(
        ("child", "file", "old", "new"),
        [
            ("remote", "remote/kustomization.yaml", "/v1/", "/v2/"),
        ],
        ids=["remote base"],
    )
    def test_change_to_an_input_is_refused_as_unknown(self, site, child, file, old, new):
        follow_new_branch(site, child, {file: site.repository.read(file).replace(old, new)})

        refusal = refusal_in_plan(site, **LEAN)

        for words in UNKNOWN, f"flux-system/{child}", "allow_prune":
            assert words in refusal
        assert "flux-system/apps" not in refusal

    def test_change_to_the_branch_of_another_git_repository_is_refused(self, site):
        file = f"{PATH}/foreign-source.yaml"
        moved = site.repository.read(file).replace('"main"', '"next"')
        follow_new_branch(site, "foreign", {file: moved})

        assert "flux-system/foreign" in refusal_in_plan(site, **LEAN)


def test_change_that_touches_no_unreadable_input_needs_no_allow_prune(site):
    deploy_opaque_tree(site)

    with surviving(site):
        site.apply(**LEAN, interval="5m")
        follow_new_branch(site, "next", {"README.md": "", "apps/prod/new.yaml": config_map("new")})
        site.apply(**LEAN, interval="5m")

    assert site.get("ConfigMap", "new", "default")
    site.assert_plan_is_empty()


def test_files_with_variables_move_whole_and_allow_prune_deletes_only_what_was_listed(site):
    settings = LEAN | with_env("prod")
    teams = {f"{path}/team.yaml": TEAM for path in (PATH, "clusters/new")}
    deploy(site, usual_layout(PATH, "clusters/new") | teams, **settings)
    settings |= {"path": "clusters/new"}

    with surviving(site):
        site.apply(**settings)

    assert site.get("Kustomization")["spec"]["path"] == "./clusters/new"
    site.assert_plan_is_empty()

    follow_new_branch(site, "no-db", {DB: None})
    assert "ConfigMap default/db" in site.apply(**settings, allow_prune=True).warning_text

    settle(site)
    assert site.flux.pruned == ["ConfigMap/default/db"]
    site.assert_plan_is_empty()


def test_kustomization_that_only_flux_accepts_is_forecast_as_flux_builds_it(site):
    # The stand-in builds with the stricter kustomize program, so Flux must not fetch these commits.
    settings = LEAN | {"interval": "1h"}
    deploy(site, {f"{PATH}/team.yaml": namespace("team")}, **settings)
    deleting = {"patches": [{"patch": "$patch: delete\n" + namespace("team")}]}

    for lenient in "images: [{name: web, newTag: 1.27}]", "openapi: {path: schema.json}":
        own = f"resources: [flux-system, team.yaml]\n{lenient}\n"
        schema = '{"definitions": {}}'
        site.repository.commit({f"{PATH}/kustomization.yaml": own, f"{PATH}/schema.json": schema})

        site.configure(**settings, log_level="debug")
        assert site.terraform.plan().warnings == [], lenient
        assert "Namespace team" in refusal_in_plan(site, **settings, kustomization_spec=deleting)


def test_deleted_branch_is_not_made_again_from_an_older_copy(site):
    site.repository.commit(usual_layout() | {DB: None}, branch="live")
    site.git["branch"] = "live"
    site.apply(**LEAN)
    site.repository.create_branch("main", "live")
    tip = site.repository.commit({DB: config_map("db")}, branch="live")
    settle(site)
    site.repository.git("update-ref", "-d", "refs/heads/live")

    assert "ConfigMap default/db" in refusal_in_plan(site, **LEAN)

    with surviving(site):
        site.repository.create_branch("live", tip)
    site.assert_plan_is_empty()


def bootstrap_from(site, source):
    """Creates a Flux whose root applies `source`. Returns the revision that the root applied."""
    obj = json.loads(source)
    reference = {"kind": obj["kind"], "name": obj["metadata"]["name"]}
    files = with_files({"source.yaml": source})
    site.apply(**LEAN, **files, kustomization_spec={"sourceRef": reference})
    return site.get("Kustomization")["status"]["lastAppliedRevision"]


def test_create_waits_for_the_git_repository_that_the_root_names(site, lab):
    other = lab.repository("other")
    commit = other.commit({f"{PATH}/app.yaml": config_map("app")})

    revision = bootstrap_from(site, git_source("other", site.server.url_of(other)))

    assert revision == f"main@sha1:{commit}"
    assert site.get("ConfigMap", "app", "default")
    site.assert_plan_is_empty()


def registry_with(path, text):
    """An OCI registry that answers for every name with one artifact, and that artifact's digest."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        entry = tarfile.TarInfo(path)
        entry.size = len(text)
        tar.addfile(entry, io.BytesIO(text.encode()))
    replies = {}

    def store(media_type, content):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        headers = {"Content-Type": media_type, "Docker-Content-Digest": digest}
        replies[digest] = Response(200, content, headers)
        return {"mediaType": media_type, "digest": digest, "size": len(content)}

    manifest = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": store("application/vnd.cncf.flux.config.v1+json", b"{}"),
        "layers": [store("application/vnd.cncf.flux.content.v1.tar+gzip", archive.getvalue())],
    }
    digest = store(manifest["mediaType"], json.dumps(manifest).encode())["digest"]
    replies["latest"] = replies[digest]
    return WebServer(lambda r: replies.get(r.path.rpartition("/")[2], Response())), digest


@pytest.mark.real_controllers_only
def test_create_waits_for_the_oci_repository_that_the_root_names(site, lab):
    registry, digest = registry_with(f"{PATH}/app.yaml", config_map("app"))
    url = f"oci://{LOOPBACK}:{lab.own(registry).port}/fleet"

    revision = bootstrap_from(site, flux_source("OCIRepository", "bundle", url, insecure=True))

    assert revision == f"latest@{digest}"
    assert site.get("ConfigMap", "app", "default")
    site.assert_plan_is_empty()


@pytest.mark.real_controllers_only
def test_dropping_submodules_or_an_include_that_hold_workloads_is_refused(site, lab):
    vendored, included = lab.repository("vendored"), lab.repository("included")
    included.commit({"app.yaml": config_map("included")})
    site.repository.commit({"README.md": ""})
    site.repository.git(
        *("fast-import", "--quiet", "--date-format=now"),
        stdin=b"commit refs/heads/main\ncommitter Colleague <colleague@example.invalid> now\n"
        b"data 0\nfrom refs/heads/main^0\nM 160000 %s apps/prod/vendored\n"
        % vendored.commit({"app.yaml": config_map("vendored")}).encode(),
    )
    modules = f'[submodule "v"]\npath = apps/prod/vendored\nurl = {site.server.url_of(vendored)}\n'
    settings = LEAN | with_files({"more.yaml": git_source("more", site.server.url_of(included))})
    include = {"include": [{"repository": {"name": "more"}, "toPath": "apps/prod/included"}]}
    both = {"recurse_submodules": True, "git_repository_spec": include}
    deploy(site, usual_layout() | {".gitmodules": modules}, **settings, **both)
    assert site.cluster.api.names("ConfigMap", "default") == ["db", "included", "vendored", "web"]

    for kept in both:
        assert "flux-system/apps" in refusal_in_plan(site, **settings, **{kept: both[kept]})

    with surviving(site):
        site.apply(**settings, **both, interval="5m")
