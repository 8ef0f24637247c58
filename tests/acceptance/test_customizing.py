"""The override, the files beside it, and what is left to Flux's controllers."""

import textwrap

import pytest

from lab.hcl import Expression
from lab.site import (
    ADDRESS,
    FLUX_DIRECTORY,
    KUSTOMIZATION,
    PLAIN_OVERRIDE,
    config_map,
    http_access,
)
from lab.web import Response, WebServer

MEMORY_PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kustomize-controller
  namespace: flux-system
spec:
  template:
    spec:
      containers:
      - name: manager
        resources:
          limits:
            memory: 2Gi
"""
INLINE_PATCH = "patches:\n- patch: |\n" + textwrap.indent(MEMORY_PATCH, "    ")
CIPHERTEXT = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"


def controller(site):
    return site.get("Deployment", "kustomize-controller")


def memory_limit(site):
    (manager,) = controller(site)["spec"]["template"]["spec"]["containers"]
    return manager["resources"]["limits"]["memory"]


def listing(*resources):
    return PLAIN_OVERRIDE + "".join(f"- {resource}\n" for resource in resources)


def written_by_provider(site, resource):
    """By server-side apply. The provider also labels the objects that it leaves to Flux."""
    writes = site.cluster.audit.writes()
    return {r.name for r in writes if r.resource == resource and "force=true" in r.uri}


def test_additional_files_share_the_commit_and_go_with_their_entries(site):
    files = {"extra.yaml": config_map("extra"), "patches/memory.yaml": MEMORY_PATCH}
    patches = "patches:\n- path: patches/memory.yaml\n"
    override = listing("extra.yaml") + patches
    site.configure(kustomization_override=override, additional_files={"extra.yaml": "# empty\n"})
    error = site.terraform.plan(check=False).error_text
    assert f"{FLUX_DIRECTORY}/patches/memory.yaml does not exist" in error

    site.apply(kustomization_override=override, additional_files=files)
    site.flux.sync()

    assert len(site.repository.log()) == 1
    assert site.repository.read(f"{FLUX_DIRECTORY}/patches/memory.yaml") == MEMORY_PATCH
    assert site.get("ConfigMap", "extra", "default")
    site.assert_plan_is_empty()

    site.repository.commit({f"{FLUX_DIRECTORY}/notes.txt": "a colleague's\n"})
    files = {"patches/memory.yaml": MEMORY_PATCH, "notes.txt": "ours\n"}
    result = site.apply(kustomization_override=PLAIN_OVERRIDE + patches, additional_files=files)

    assert "notes.txt has an edit that adds `a colleague's`" in result.warning_text
    assert f"{FLUX_DIRECTORY}/extra.yaml" not in site.repository.paths()
    assert site.cluster.api.get("ConfigMap", "extra", "default") is None
    assert (memory_limit(site), controller(site)["metadata"]["generation"]) == ("2Gi", 1)

    site.terraform.destroy()

    assert site.repository.paths() == []


def test_kustomization_that_git_owns_is_built_and_never_rewritten(site):
    theirs = "# Tuned by hand\n" + PLAIN_OVERRIDE + INLINE_PATCH
    site.repository.commit({KUSTOMIZATION: theirs})

    site.apply(keep_kustomization=True)

    assert site.repository.read(KUSTOMIZATION) == theirs
    assert (memory_limit(site), controller(site)["metadata"]["generation"]) == ("2Gi", 1)

    edited = theirs.replace("2Gi", "3Gi")
    site.repository.commit({KUSTOMIZATION: edited})
    site.flux.sync()
    site.assert_plan_is_empty()
    site.apply(keep_kustomization=True, log_level="debug")

    assert site.repository.read(KUSTOMIZATION) == edited
    assert memory_limit(site) == "3Gi"

    site.configure(log_level="debug")
    assert site.terraform.plan().warnings == []
    site.configure(log_level="debug", kustomization_override=PLAIN_OVERRIDE)
    warning = site.terraform.plan().warning_text

    assert f"{KUSTOMIZATION} has an edit that adds `# Tuned by hand`" in warning
    assert "keep_kustomization = true" in warning


def test_override_saved_another_way_builds_the_same_objects(site):
    clean = "---\n" + PLAIN_OVERRIDE + INLINE_PATCH
    saved = site.terraform.write(clean, "override.yaml")
    site.configure(kustomization_override=Expression('file("override.yaml")'))
    site.terraform.apply()

    for text in clean.replace("\n", "\r\n"), "\ufeff" + clean:
        saved.write_bytes(text.encode())
        site.assert_plan_is_empty()

    spaced, indented = clean.replace("\n", "  \n"), textwrap.indent(clean, "    ")
    for text in spaced, indented, "\ufeff" + textwrap.indent(spaced, "  ").replace("\n", "\r\n"):
        saved.write_bytes(text.encode())
        planned = site.terraform.plan(show=True).change(ADDRESS)["after"]
        assert planned["objects"] == site.state["objects"]

    site.terraform.apply()

    site.assert_synced()
    assert (memory_limit(site), controller(site)["metadata"]["generation"]) == ("2Gi", 1)
    site.assert_plan_is_empty()


def test_patch_that_matches_nothing_is_a_warning_at_plan(site):
    stray = "patches:\n- target: {name: helm-controler}\n  patch: '- {op: remove, path: /spec}'\n"
    site.configure(kustomization_override=PLAIN_OVERRIDE + stray)

    (warning,) = site.terraform.plan().warnings

    assert warning.summary == "A patch matches nothing"
    assert warning.detail.startswith(f"{KUSTOMIZATION}:7: ")
    assert "helm-controler" in warning.detail


def test_controllers_annotations_are_honoured(site):
    marks = {"once": "ssa: IfNotPresent", "ignored": "ssa: Ignore", "off": "reconcile: disabled"}

    def settings(text):
        objects = "---\n".join(
            config_map(f"cm-{name}")
            + f"  annotations:\n    kustomize.toolkit.fluxcd.io/{mark}\ndata: {{key: {text}}}\n"
            for name, mark in marks.items()
        )
        return {
            "kustomization_override": listing("marked.yaml"),
            "additional_files": {"marked.yaml": objects},
        }

    site.apply(**settings("first"))
    assert written_by_provider(site, "configmaps") == {"cm-once"}

    site.cluster.audit.clear()
    site.apply(**settings("second"))

    assert written_by_provider(site, "configmaps") == set()
    assert site.get("ConfigMap", "cm-once", "default")["data"] == {"key": "first"}
    site.assert_plan_is_empty()


def test_encrypted_objects_are_left_to_a_root_that_decrypts_from_the_start(site):
    site.cluster.kubectl("create", "namespace", "flux-system")
    site.cluster.kubectl(
        "create", "secret", "generic", "-nflux-system", "key", "--from-literal=a=b"
    )
    key = site.get("Secret", "key")
    secret = config_map("whole").replace("ConfigMap", "Secret")
    generator = (
        "secretGenerator:\n"
        "- {name: from-env, namespace: default, envs: [login.env]}\n"
        "- {name: from-file, namespace: default, files: [values.yaml]}\n"
        "- {name: clear, namespace: default, literals: [a=b]}\n"
        "generatorOptions: {disableNameSuffixHash: true}\n"
    )
    decryption = {"provider": "sops", "secretRef": {"name": "key"}}
    settings = {
        "wait_for": "none",  # no controller could decrypt these
        "kustomization_spec": {"decryption": decryption},
        "kustomization_override": listing("secret.yaml") + generator,
        "additional_files": {
            "secret.yaml": f"{secret}stringData:\n  a: {CIPHERTEXT}\nsops:\n  mac: {CIPHERTEXT}\n",
            "login.env": f"password={CIPHERTEXT}\nsops_mac={CIPHERTEXT}\n",
            "values.yaml": f"password: {CIPHERTEXT}\nsops:\n  mac: {CIPHERTEXT}\n",
        },
    }
    site.cluster.audit.clear()

    site.apply(**settings)
    site.apply(**settings, log_level="debug")

    assert written_by_provider(site, "secrets") == {"flux-system", "clear"}
    root = site.get("Kustomization")
    assert (root["spec"]["decryption"], root["metadata"]["generation"]) == (decryption, 1)
    assert site.get("Secret", "key") == key
    site.assert_plan_is_empty()


def test_objects_with_variables_are_left_to_the_controller(site):
    site.apply(
        kustomization_spec={"postBuild": {"substitute": {"region": "eu"}}},
        kustomization_override=listing("fixed.yaml", "varying.yaml"),
        additional_files={
            "fixed.yaml": config_map("fixed"),
            "varying.yaml": config_map("varying") + 'data: {region: "${region}"}\n',
        },
    )

    assert written_by_provider(site, "configmaps") == {"fixed"}
    assert site.get("ConfigMap", "varying", "default")
    site.assert_plan_is_empty()


@pytest.fixture
def base(lab):
    """A repository with a kustomization in `dir`, whose annotated tag v1 is behind its branch."""
    repository = lab.repository("base")
    files = {"dir/kustomization.yaml": "resources: [a.yaml]\n", "dir/a.yaml": config_map("tagged")}
    repository.commit(files)
    repository.tag("v1", annotated=True)
    repository.commit({"dir/a.yaml": config_map("newest")})
    return repository


def file_server(lab, certificate=None):
    def respond(request):
        found = request.path == "/remote.yaml"
        return Response(body=config_map("remote").encode()) if found else Response(404)

    return lab.own(WebServer(respond, certificate))


def test_remote_file_and_git_base_are_applied_as_flux_builds_them(site, lab, base):
    public = lab.git_http()
    public.anonymous_read = True
    override = listing(f"{file_server(lab).url}/remote.yaml", f"{public.url_of(base)}//dir?ref=v1")

    site.apply(kustomization_override=override)

    site.assert_synced()
    assert written_by_provider(site, "configmaps") == {"remote", "tagged"}
    site.assert_plan_is_empty()

    error = site.refusal(kustomization_override=override, multitenant=True)
    assert "--no-remote-bases" in error


def test_remote_resources_use_the_providers_authority_and_proxy_but_not_its_login(
    site, lab, base, git_https
):
    files, proxy = file_server(lab, lab.authority.server()), lab.proxy()
    bases = lab.git_https()
    bases.anonymous_read = True
    override = listing(f"{files.url}/remote.yaml", f"{bases.url_of(base)}//dir")
    error = site.refusal(kustomization_override=override)
    assert f"{files.url}/remote.yaml" in error
    assert "certificate" in error

    ca = lab.authority.root.pem
    site.git = http_access(git_https, site.repository, certificate_authority=ca)
    site.git["proxy_url"] = proxy.url
    # The lab's controllers do not trust the authority.
    site.apply(kustomization_override=override, wait_for="none")

    assert written_by_provider(site, "configmaps") == {"remote", "newest"}
    assert {files.port, bases.port} <= set(proxy.ports_reached)
    assert {request.http.headers["Authorization"] for request in bases.requests} == {None}


def test_remote_resource_that_cannot_be_had_is_never_dropped(site, lab, base):
    files, private = file_server(lab), lab.git_http()

    def error_for(resource):
        return site.refusal(kustomization_override=listing(resource))

    def with_login(password):
        return private.url_of(base).replace("://", f"://{private.username}:{password}@")

    error = error_for(f"{files.url}/gone.yaml?token=hidden")
    assert "gone.yaml: the server answered HTTP 404" in error
    assert "hidden" not in error
    assert 'has no branch or tag "v2"' in error_for(f"{with_login(private.password)}//dir?ref=v2")
    error = error_for(f"{with_login('hidden')}//dir")
    assert "401" in error
    assert "hidden" not in error
