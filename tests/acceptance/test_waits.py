"""wait_for, flux_ready and flux_reconcile: what they wait for, and how they explain a failure."""

import json
import re
import time

import pytest

from lab import hcl
from lab.faults import Fault
from lab.kube_api import condition
from lab.site import ADDRESS, PATH
from lab.waiting import wait_until

NAMESPACE = "flux-system"
ROOT = {"kind": "Kustomization", "namespace": NAMESPACE, "name": NAMESPACE}


def manifest(api_version, kind, name, namespace="default", **body):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def kustomization(name, **spec):
    """Applies the folder `name`."""
    source = {"kind": "GitRepository", "name": NAMESPACE}
    spec = {"interval": "1h", "path": f"./{name}", "prune": True, "sourceRef": source, **spec}
    return manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, NAMESPACE, spec=spec)


def config_map(name, value="1"):
    return manifest("v1", "ConfigMap", name, data={"value": value})


def deployment(name):
    labels = {"app": name}
    containers = [{"name": "app", "image": f"registry.invalid/{name}:1"}]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return manifest("apps/v1", "Deployment", name, spec=spec)


def files(folders):
    """{folder: objects} as files to commit."""
    return {
        f"{folder}/{obj['metadata']['name']}.yaml": json.dumps(obj)
        for folder, objects in folders.items()
        for obj in objects
    }


def applications(count, **parent_spec):
    """Each is a parent with two children, of which one depends on the other."""
    folders = {PATH: [kustomization(f"app{i}", **parent_spec) for i in range(count)]}
    for i in range(count):
        init, service = f"app{i}-init", f"app{i}-service"
        folders[f"app{i}"] = [
            kustomization(init, wait=True),
            kustomization(service, wait=True, dependsOn=[{"name": init}]),
        ]
        folders[init], folders[service] = [config_map(init)], [config_map(service)]
    return files(folders)


def target(obj):
    return {"kind": obj["kind"], **obj["metadata"]}


def ready(*objects, **settings):
    return hcl.block('resource "flux_ready" "this"', objects=objects, **settings)


def cluster_only(kubeconfig):
    return hcl.block('provider "flux"', kubernetes={"config_path": kubeconfig})


def unready_kustomizations(cluster):
    return [
        obj["metadata"]["name"]
        for obj in cluster.api.items("Kustomization")
        if condition(obj, "Ready").get("status") != "True"
    ]


def wait_for_polling(cluster, resource):
    def has_polled():
        return sum(request.resource == resource for request in cluster.audit.requests()) > 2

    wait_until(has_polled, f"the provider to poll {resource}")


def assert_timeout_says(terraform, configure, patterns, seconds):
    """A busy machine may not get far enough in `seconds`, so it is given longer and longer."""
    for limit in seconds, 4 * seconds, 30 * seconds:
        configure(f"{limit}s")
        error = terraform.apply(check=False).error_text
        missing = [words for words in ("timed out after", *patterns) if not re.search(words, error)]
        if not missing:
            return error
    pytest.fail(f"{missing} is not in:\n{error}")


def advised_setting(result):
    return re.search(r"^  controllers = (.*)$", result.warning_text, re.MULTILINE)[1]


def log_warnings(terraform):
    log = terraform.directory / "provider.log"
    log.touch()
    terraform.env |= {"TF_LOG_PROVIDER": "warn", "TF_LOG_PATH": str(log)}
    return log


def test_nested_waits_are_predicted_and_detected_and_the_advised_setting_cures_them(
    site, terraform, cluster, repository
):
    repository.commit(applications(5, wait=True, timeout="5m"))
    site.configure(wait_for="tree")
    predicted = terraform.plan()
    assert "5 Kustomizations can wait for child Kustomizations at once" in predicted.warning_text
    cure = advised_setting(predicted)

    log = log_warnings(terraform)
    stalled = terraform.start_apply()
    wait_until(lambda: "Starved:" in log.read_text(), "starvation to be logged")
    stalled.interrupt()
    detected = stalled.wait(check=False).error_text
    assert re.search(r"Holding the workers: (flux-system/app\d(, )?){4}\n", detected)
    assert re.search(r"Starved: flux-system/app\d-init", detected)
    assert cure in detected

    site.configure(wait_for="tree", controllers=hcl.Expression(cure))
    assert "workers" not in terraform.apply().warning_text
    assert len(cluster.api.names("ConfigMap", "default", "kustomize.toolkit.fluxcd.io/name")) == 10


def test_waiting_for_the_tree_needs_no_waiting_parents(site, terraform, cluster, repository):
    repository.commit(applications(5))
    site.configure(wait_for="tree")
    assert terraform.apply().warnings == []
    assert len(cluster.api.names("ConfigMap", "default", "kustomize.toolkit.fluxcd.io/name")) == 10
    assert unready_kustomizations(cluster) == []


@pytest.mark.real_controllers_only
@pytest.mark.parametrize("remedy", ["none", "more-workers", "no-waiting-parents"])
def test_twelve_applications_stall_only_without_a_remedy(
    site, terraform, cluster, repository, remedy
):
    """Run with -s for the times that docs/guides/waiting.md gives."""
    parent = {} if remedy == "no-waiting-parents" else {"wait": True, "timeout": "1m"}
    repository.commit(applications(12, **parent))
    settings = {"wait_for": "tree", "timeouts": {"create": "10m"}}
    site.configure(**settings)
    if remedy == "more-workers":
        site.configure(**settings, controllers=hcl.Expression(advised_setting(terraform.plan())))

    log = log_warnings(terraform)
    began = time.monotonic()
    applying = terraform.start_apply()
    if remedy == "none":

        def holders():
            parents = cluster.api.items("Kustomization")
            return sum(condition(obj, "Healthy").get("status") == "Unknown" for obj in parents)

        wait_until(lambda: cluster.api.resource("Kustomization"), "Flux to be installed")
        wait_until(lambda: holders() >= 4, "parents to hold every worker", timeout=300)
        stalled = time.monotonic()
        wait_until(lambda: "Starved:" in log.read_text(), "starvation to be logged")
        print(f"starvation was named {time.monotonic() - stalled:.0f} s after it began")
    result = applying.wait(timeout=660)
    print(f"remedy {remedy}: ready in {time.monotonic() - began:.0f} s\n{result.warning_text}")

    assert len(cluster.api.names("ConfigMap", "default", "kustomize.toolkit.fluxcd.io/name")) == 24
    assert unready_kustomizations(cluster) == []
    assert ("Starved:" in result.warning_text) == (remedy == "none")
    assert bool(result.warnings) == (remedy == "none")


def test_a_child_that_depends_on_its_waiting_parent_is_predicted_and_ends_the_wait(
    site, terraform, repository
):
    child = kustomization("child", dependsOn=[{"name": "parent"}])
    folders = {PATH: [kustomization("parent", wait=True)], "parent": [child]}
    repository.commit(files({**folders, "child": [config_map("child")]}))
    site.configure(wait_for="tree")
    result = terraform.apply(check=False)
    assert "depends on an ancestor that waits for it" in result.warning_text
    assert "These objects wait for each other" in result.error_text


def test_bad_yaml_in_a_child_ends_the_wait_and_the_fix_is_not_failed_by_it(
    site, terraform, cluster, repository
):
    repository.commit({**files({PATH: [kustomization("apps")]}), "apps/web.yaml": "kind: [Config"})
    after_bootstrap = [hcl.Expression(ADDRESS)]
    site.configure(ready(ROOT, depends_on=after_bootstrap))
    error = terraform.apply(check=False).error_text
    assert "applies Kustomization flux-system/apps: BuildFailed" in error
    assert "timed out" not in error
    assert list(terraform.resources()) == [ADDRESS]

    repository.commit(files({"apps": [config_map("web")]}))
    terraform.apply()
    assert cluster.api.get("ConfigMap", "web", "default")


def test_a_timeout_shows_the_path_to_each_leaf_and_what_its_pods_say(
    site, terraform, cluster, flux, repository
):
    failures = {"web": "crash-loop", "cache": "image-pull", "worker": "unschedulable"}
    for name, failure in failures.items():
        flux.kubelet.fail(f"registry.invalid/{name}", failure)
    apps = kustomization("apps", wait=True)
    repository.commit(files({PATH: [apps], "apps": [deployment(name) for name in failures]}))
    site.configure()
    terraform.apply()

    def pods_have_failed():
        pods = cluster.api.items("Pod", "default")
        return sum("conditions" in pod["status"] for pod in pods) == len(failures)

    wait_until(pods_have_failed, "the pods to fail")

    reasons = {
        "web": "CrashLoopBackOff.*exit code 1",
        "cache": "ImagePullBackOff",
        "worker": "Unschedulable: 0/1 nodes",
    }
    lines = [
        "waiting for Kustomization flux-system/flux-system",
        "\n    applies Kustomization flux-system/apps: ",
        *(
            f"\n      waits for Deployment default/{name}: .*\n.*pod .*{words}"
            for name, words in reasons.items()
        ),
    ]
    assert_timeout_says(
        terraform, lambda limit: site.configure(ready(ROOT, timeouts={"create": limit})), lines, 3
    )


def test_controllers_that_never_start_are_explained(site, terraform, flux):
    flux.kubelet.fail("source-controller", "image-pull")
    lines = [
        "Flux's controllers did not start",
        "Deployment flux-system/source-controller: .*\n.*ImagePullBackOff",
    ]
    error = assert_timeout_says(
        terraform, lambda limit: site.configure(timeouts={"create": limit}), lines, 8
    )
    assert "GitRepository" not in error


@pytest.mark.real_controllers_only
def test_a_controller_that_rejects_an_argument_ends_the_wait(site, terraform):
    site.configure(controllers={"kustomize-controller": {"args": ["--no-such-flag"]}})
    error = terraform.apply(check=False).error_text
    assert "Deployment flux-system/kustomize-controller keeps exiting" in error
    assert "exit code 2" in error


@pytest.mark.stand_in_only
def test_a_cluster_that_cannot_reach_git_is_named_as_the_side_that_fails(site, terraform, flux):
    flux.stand_in.git_is_unreachable = True
    lines = [
        "Terraform can read this repository; it is the cluster that gets no answer",
        "- event at ",
    ]
    for _ in "a new Flux", "the Flux that the first apply left":
        error = assert_timeout_says(
            terraform, lambda limit: site.configure(timeouts={"create": limit}), lines, 8
        )
        assert "Kubernetes API to answer" not in error


def test_a_wrong_password_in_a_secret_made_beforehand_ends_the_wait(site, terraform, cluster):
    cluster.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
    login = {"username": "someone", "password": "not-the-password"}
    cluster.api.apply(manifest("v1", "Secret", NAMESPACE, NAMESPACE, stringData=login))
    site.configure(disable_secret_creation=True)
    error = terraform.apply(check=False).error_text
    assert "the cluster that cannot authenticate. Check Secret flux-system/flux-system." in error
    assert "timed out" not in error
    assert login["password"] not in error


def test_reconcile_fetches_applies_and_shows_progress(site, terraform, cluster, repository):
    paused = kustomization("paused", suspend=True)
    repository.commit(files({PATH: [kustomization("apps"), paused], "apps": [config_map("web")]}))
    config = hcl.block("config", objects=[ROOT])
    action = f'action "flux_reconcile" "now" {{\n{config}}}\n'
    site.configure(action, interval="1h", wait_for="tree")
    assert "Kustomization flux-system/paused: it is suspended" in terraform.apply().warning_text

    repository.commit(files({"apps": [config_map("web", "2")]}))
    result = terraform.apply("-invoke=action.flux_reconcile.now")
    assert cluster.api.get("ConfigMap", "web", "default")["data"] == {"value": "2"}
    progress = [event["@message"] for event in result.events if event["type"] == "action_progress"]
    assert any("waiting for GitRepository flux-system/flux-system" in line for line in progress)


def test_ready_waits_for_a_kind_and_an_object_that_come_later(terraform_or_tofu, cluster):
    widget = manifest("example.test/v1", "Widget", "w", status={"observedGeneration": 1})
    namespace = {"kind": "Namespace", "name": "default"}
    terraform_or_tofu.write(cluster_only(cluster.kubeconfig) + ready(target(widget), namespace))
    applying = terraform_or_tofu.start_apply()
    wait_for_polling(cluster, "namespaces")

    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "example.test",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    kind = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
    cluster.api.apply(manifest(*kind, "widgets.example.test", "", spec=spec))
    wait_until(lambda: cluster.api.resource("Widget"), "the kind to be served")
    wait_for_polling(cluster, "widgets")
    cluster.api.apply(widget)
    applying.wait()
    assert terraform_or_tofu.plan().changes == {}


def test_ready_waits_again_only_when_its_arguments_change(terraform, cluster):
    def configure(trigger, timeout):
        settings = {"triggers": {"release": trigger}, "timeouts": {"update": timeout}}
        config = ready(target(config_map("web")), **settings)
        terraform.write(cluster_only(cluster.kubeconfig) + config)

    cluster.api.apply(config_map("web"))
    configure("1", "1m")
    terraform.apply()
    cluster.api.delete("ConfigMap", "web", "default")
    cluster.audit.clear()
    configure("1", "1s")
    terraform.apply()
    assert cluster.audit.requests() == []

    lines = ["ConfigMap default/web: it does not exist"]
    assert_timeout_says(terraform, lambda limit: configure("2", limit), lines, 1)
    assert terraform.resources()["flux_ready.this"]["triggers"] == {"release": "1"}


def test_many_objects_cost_one_request(terraform, cluster):
    objects = [config_map(f"map{i}") for i in range(100)]
    for obj in objects:
        cluster.api.apply(obj)
    wait = ready(*map(target, objects), transitive=False)
    terraform.write(cluster_only(cluster.kubeconfig) + wait)
    terraform.apply()
    assert [(r.verb, r.resource) for r in cluster.audit.requests()] == [("list", "configmaps")]


def test_a_wait_outlasts_throttling_and_a_restart_of_the_api_server(terraform, lab, cluster):
    proxy = lab.faulty_api(cluster)
    proxy.inject(Fault.THROTTLE)
    terraform.write(cluster_only(proxy.kubeconfig) + ready(target(config_map("late"))))
    applying = terraform.start_apply()
    wait_for_polling(cluster, "configmaps")
    cluster.restart_api_server()
    cluster.api.apply(config_map("late"))
    applying.wait()
    assert [fault for fault, _ in proxy.injected] == [Fault.THROTTLE]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"kind": "deployment"}, "a kind, such as"),
        ({"name": "default/web"}, "a name, without its namespace"),
        ({"namespace": None}, "Deployment web needs a namespace"),
    ],
)
def test_a_misnamed_object_is_refused_and_not_waited_for(terraform, cluster, mistake, words):
    terraform.write(cluster_only(cluster.kubeconfig) + ready(target(deployment("web")) | mistake))
    assert words in terraform.apply(check=False).error_text
