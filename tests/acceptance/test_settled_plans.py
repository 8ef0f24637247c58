"""After an apply the plan is empty, whatever else rewrites or shares Flux's objects."""

import json
import re

from lab import hcl
from lab.controllers import KUSTOMIZE, container_of, override_adding, pod_of, scale
from lab.history import History
from lab.layouts import LEAN, deploy, with_files
from lab.programs import ROOT
from lab.site import ADDRESS, FLUX_DIRECTORY, config_map
from lab.webhook import Webhook, add_sidecar, mirror_images, reset_pod_security

NS = "flux-system"
POD_SECURITY = "pod-security.kubernetes.io/warn"
CRON_JOB = """\
apiVersion: batch/v1
kind: CronJob
metadata: {name: refresh-login, namespace: flux-system}
spec:
  schedule: "0 * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: login, image: "registry.invalid/tools/login:1"}]
"""
# The security guide's role for plans, and the right to read the kind that a test adds to Flux.
READER = """\
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: flux-plan}
roleRef: {kind: ClusterRole, name: flux-plan}
subjects: [{kind: User, name: nobody}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: read-cronjobs}
rules: [{apiGroups: [batch], resources: [cronjobs], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: read-cronjobs}
roleRef: {kind: ClusterRole, name: read-cronjobs}
subjects: [{kind: User, name: nobody}]
"""
FLOW_SCHEMA = """\
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: flux}
spec:
  matchingPrecedence: 1000
  priorityLevelConfiguration: {name: workload-high}
"""


def as_administrator_and_as_reader(site, **settings):
    """Configures the site for each user in turn. The reader may not even make a dry run."""
    guide = (ROOT / "docs/guides/security.md").read_text()
    (roles,) = re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL)
    site.cluster.api.apply_yaml(roles)
    site.cluster.api.apply_yaml(READER)
    for user in "nobody", "client":
        site.kubernetes = {"config_path": site.cluster.kubeconfig_for(user)}
        site.configure(**settings)
        yield user


def test_what_admission_rewrites_is_not_drift_and_an_edit_still_is(site, lab):
    lab.own(Webhook(site.cluster, add_sidecar, mirror_images("mirror.invalid"), reset_pod_security))
    settings = LEAN | with_files({"login.yaml": CRON_JOB})

    def image():
        job = site.get("CronJob", "refresh-login")["spec"]["jobTemplate"]
        return job["spec"]["template"]["spec"]["containers"][0]["image"]

    deploy(site, {}, **settings)
    assert image() == "mirror.invalid/tools/login:1"
    assert site.get("Namespace", NS, "")["metadata"]["labels"][POD_SECURITY] == "privileged"
    for user in as_administrator_and_as_reader(site, **settings):
        with site.unchanged():
            assert site.assert_plan_is_empty().warnings == [], user

    edit = "login=registry.invalid/tools/login:edited"
    site.cluster.kubectl("-n", NS, "set", "image", "cronjob/refresh-login", edit)
    for user in as_administrator_and_as_reader(site, **settings):
        (drift,) = site.planned_drift()
        assert drift.startswith(f"CronJob {NS}/refresh-login"), user

    with site.undisturbed():
        site.terraform.apply("tfplan")
    assert image() == "mirror.invalid/tools/login:1"
    site.assert_plan_is_empty()


def test_labels_that_a_platforms_controller_resets_are_not_drift(site):
    deploy(site, {})
    metadata = {"name": NS, "labels": {POD_SECURITY: "privileged"}}
    site.cluster.api.apply(
        {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata},
        manager="pod-security-admission-label-synchronization-controller",
    )

    for user in as_administrator_and_as_reader(site, **LEAN):
        assert site.assert_plan_is_empty().warnings == [], user


def test_two_installations_in_one_cluster_both_settle(site):
    settings = LEAN | {"watch_all_namespaces": False}
    second = hcl.block(
        'resource "flux_bootstrap_git" "second"',
        path="clusters/second",
        namespace="second",
        depends_on=[hcl.Expression(ADDRESS)],
        **settings,
    )
    site.apply(second, **settings)
    site.assert_plan_is_empty()

    # Each sync gives the shared CRDs that installation's labels.
    for namespace in NS, "second":
        site.flux.sync(namespace)
        site.assert_plan_is_empty()


def test_cluster_wide_object_that_kustomize_gives_a_namespace_is_found(site):
    settings = LEAN | with_files({"flow.yaml": FLOW_SCHEMA})
    settings["kustomization_override"] += f"namespace: {NS}\n"
    deploy(site, {}, **settings)
    site.assert_plan_is_empty()

    assert site.cluster.api.delete("FlowSchema", "flux")

    (drift,) = site.planned_drift()
    assert re.fullmatch("FlowSchema .*flux is missing", drift)


def test_unknown_field_of_a_built_in_kind_is_dropped_with_a_warning(site):
    misplaced = override_adding("containers/0/nodeSelector", {"pool": "system"})

    created = site.apply(**LEAN, kustomization_override=misplaced)

    assert "A field is not known to Kubernetes" in created.warning_text
    assert "nodeSelector" in created.warning_text
    assert "pool" not in pod_of(site, KUSTOMIZE)["nodeSelector"]
    site.assert_plan_is_empty()

    with History(site.cluster.api) as history:
        site.apply(**LEAN, kustomization_override=misplaced, log_level="debug")
    assert "--log-level=debug" in container_of(site, KUSTOMIZE)["args"]
    assert history.restarts()[f"{NS}/{KUSTOMIZE}"] == 1
    site.assert_plan_is_empty()


def test_immutable_object_is_replaced_only_if_it_is_marked_to_be(site):
    def settings(size, force):
        metadata = {"name": "sizes", "namespace": NS}
        if force:
            metadata["annotations"] = {"kustomize.toolkit.fluxcd.io/force": "enabled"}
        sizes = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "immutable": True}
        return LEAN | with_files({"sizes.yaml": json.dumps(sizes | {"data": {"size": size}})})

    deploy(site, {}, **settings("1", force=False))

    assert "immutable" in site.refusal(**settings("2", force=False))

    # The first change is applied by Flux, and the second by the provider.
    for size, replicas_of_flux in ("2", 1), ("3", 0):
        scale(site, KUSTOMIZE, replicas_of_flux)
        site.apply(**settings(size, force=True))
        assert site.get("ConfigMap", "sizes")["data"] == {"size": size}
    site.assert_plan_is_empty()


def test_line_ends_are_ignored_only_in_yaml(site):
    def settings(script_end, yaml_end):
        listed = with_files({"notes.yaml": config_map("notes", NS).replace("\n", yaml_end)})
        listed["additional_files"]["login.sh"] = f"#!/bin/sh{script_end}true{script_end}"
        listed["kustomization_override"] += (
            "configMapGenerator:\n"
            f"- {{name: scripts, namespace: {NS}, files: [login.sh]}}\n"
            "generatorOptions: {disableNameSuffixHash: true}\n"
        )
        return LEAN | listed

    deploy(site, {}, **settings("\r\n", "\r\n"))
    with site.undisturbed():
        site.apply(**settings("\r\n", "\n"))

    site.apply(**settings("\n", "\n"))

    assert site.repository.read(f"{FLUX_DIRECTORY}/login.sh") == "#!/bin/sh\ntrue\n"
    assert site.get("ConfigMap", "scripts")["data"] == {"login.sh": "#!/bin/sh\ntrue\n"}
    site.assert_plan_is_empty()

    site.repository.commit({f"{FLUX_DIRECTORY}/login.sh": "#!/bin/sh\r\ntrue\r\n"})
    assert "login.sh was changed in Git" in "\n".join(site.planned_drift())
