#include "internal/lifecycle/uninstall.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "internal/document/merge_patch.h"
#include "internal/document/yaml.h"
#include "internal/git/address.h"
#include "internal/lifecycle/converge.h"
#include "tests/support/fake_clock.h"
#include "tests/support/fake_kube_client.h"
#include "tests/support/fake_remote.h"
#include "tests/support/result_matchers.h"

namespace flux::lifecycle {
namespace {

using std::chrono::seconds;
using test::Fails;
using test::Must;
using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kNs = "flux-system";
constexpr const char* kRbac = "rbac.authorization.k8s.io/v1";
constexpr const char* kAppliedByRoot = R"(metadata: {labels: {
    kustomize.toolkit.fluxcd.io/name: flux-system,
    kustomize.toolkit.fluxcd.io/namespace: flux-system}})";

Node Yaml(std::string_view text) { return Must(document::ParseYaml(text, "test")).at(0); }

// Starts with a Flux that the provider has installed, and whose controllers do nothing.
class UninstallTest : public testing::Test {
 protected:
  UninstallTest() {
    environment.git.push.url = Must(git::ParseAddress("https://git.test/fleet.git"));
    environment.git.push.http = {.username = "robot", .password = Secret("hunter2")};
    environment.git.branch = "main";
    environment.open_remote = [this](const auto&, const auto&) { return remote; };
    Spec spec{.wait_for = WaitFor::kNone};
    spec.files.components = {.version = "v2.8.8", .embedded = true};
    spec.files.sync = {.url = "https://git.test/fleet.git", .path = "prod"};
    const Outcome outcome = Must(Converge(operation, {spec, nullptr}));
    prior = {spec, manifests::RecordFiles(outcome.files), outcome.record};
  }

  void Edit(const ObjectRef& ref, std::string_view patch) {
    Node object = cluster->Peek(ref);
    document::ApplyMergePatch(object, Yaml(patch));
    cluster->Put(std::move(object));
  }

  ObjectRef Put(std::string_view yaml) {
    cluster->Put(Yaml(yaml));
    return ObjectRef::Of(Yaml(yaml));
  }

  // Adds an object as the root Kustomization would.
  ObjectRef Deploy(std::string_view yaml) {
    const ObjectRef ref = Put(yaml);
    Edit(ref, kAppliedByRoot);
    Node root = cluster->Peek(cluster::RootRef(kNs));
    root.Ensure({"status", "inventory", "entries"})
        .Append(
            Node::Map({{"id", fmt::format("{}_{}_{}_{}", ref.ns, ref.name, ref.group(), ref.kind)},
                       {"v", kube::VersionOf(ref.api_version)}}));
    cluster->Put(std::move(root));
    return ref;
  }

  std::vector<Node> All(const char* api_version, const char* kind) {
    return Must(cluster->List(Context(), {.api_version = api_version, .kind = kind}));
  }

  // As a sync would, with these labels in the root's commonMetadata.
  void SyncWithCommonLabels(std::string_view labels) {
    Edit(cluster::RootRef(kNs), fmt::format("spec: {{commonMetadata: {{labels: {}}}}}", labels));
    for (const auto& [api_version, kind] : kKindsOfFlux) {
      for (const Node& object : All(api_version, kind)) {
        Edit(ObjectRef::Of(object), kAppliedByRoot);
        Edit(ObjectRef::Of(object), fmt::format("metadata: {{labels: {}}}", labels));
      }
    }
  }

  std::vector<std::string> Remaining() {
    std::vector<std::string> names;
    for (const auto& [api_version, kind] : kKindsOfFlux) {
      for (const Node& object : All(api_version, kind))
        names.push_back(ObjectRef::Of(object).ToString());
    }
    return names;
  }

  void PutTerminatingPod(std::string_view grace_ends) {
    Put(fmt::format(R"({{apiVersion: v1, kind: Pod, spec: {{nodeName: far}}, metadata: {{name: lost,
        namespace: flux-system, labels: {{app: kustomize-controller}}, deletionTimestamp: "{}"}}}})",
                    grace_ends));
  }

  bool Exists(const ObjectRef& ref) const { return !cluster->Peek(ref).is_null(); }

  std::string WarningText() const {
    std::string text;
    for (const Warning& each : warnings.all()) text += each.summary + ": " + each.detail;
    return text;
  }

  static constexpr std::pair<const char*, const char*> kKindsOfFlux[] = {
      {"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
      {"apps/v1", "Deployment"},
      {"networking.k8s.io/v1", "NetworkPolicy"},
      {kRbac, "ClusterRole"},
      {kRbac, "ClusterRoleBinding"},
      {"v1", "Namespace"},
      {"v1", "ResourceQuota"},
      {"v1", "Service"},
      {"v1", "ServiceAccount"}};

  test::FakeClock clock;  // starts at 2027-01-15T08:00:00Z
  std::shared_ptr<test::FakeKubeClient> cluster = std::make_shared<test::FakeKubeClient>();
  std::shared_ptr<test::FakeRemote> remote = std::make_shared<test::FakeRemote>();
  Environment environment{.cluster = cluster};
  WarningLog warnings;
  Operation operation{Context({}, clock).WithTimeout(std::chrono::minutes(5)), environment,
                      warnings};
  PriorState prior;
};

TEST_F(UninstallTest, RefusesFirstIfAnyRightIsMissing) {
  prior.spec.prune_on_destroy = true;
  const ObjectRef app =
      Deploy("{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: default}}");
  const std::vector<std::string> before = Remaining();
  for (const auto& [verb, resource] :
       std::vector<std::pair<std::string, std::string>>{{"delete", "secrets"},
                                                        {"patch", "helmreleases"},
                                                        {"list", "clusterrolebindings"},
                                                        {"delete", "configmaps"}}) {
    cluster->allows = [&](const Node& review) {
      return review["resource"] != Node("*") &&
             (review["verb"] != Node(verb) || review["resource"] != Node(resource));
    };
    EXPECT_TRUE(Fails(Uninstall(operation, prior), ErrorCode::kForbidden, verb + " " + resource));
  }
  EXPECT_EQ(Remaining(), before);
  EXPECT_TRUE(Exists(app));
  EXPECT_EQ(remote->commits.size(), 1U);
}

TEST_F(UninstallTest, StrandedControllerLosesItsRightsBeforeAnythingItWouldPruneIsDeleted) {
  PutTerminatingPod("2027-01-15T08:01:00Z");
  Edit(cluster::RootRef(kNs), "metadata: {finalizers: [finalizers.fluxcd.io]}");
  cluster->before_request = [&](std::string_view verb, const ObjectRef& ref) -> Status {
    if (verb != "delete" || !cluster::IsFluxCrd(ref)) return {};
    EXPECT_FALSE(Exists({"v1", "ServiceAccount", kNs, "kustomize-controller"}));
    EXPECT_FALSE(Exists({kRbac, "ClusterRoleBinding", "", "cluster-reconciler-flux-system"}));
    const Node root = cluster->Peek(cluster::RootRef(kNs));
    EXPECT_TRUE(root["spec"]["suspend"].AsBool());
    EXPECT_TRUE(root["metadata"]["finalizers"].items().empty());
    return {};
  };

  Must(Uninstall(operation, prior));

  EXPECT_THAT(Remaining(), testing::IsEmpty());
  EXPECT_THAT(clock.elapsed(), AllOf(testing::Gt(seconds(60)), testing::Lt(seconds(80))));
  EXPECT_THAT(WarningText(), HasSubstr("Pod flux-system/lost, on node far"));
}

TEST_F(UninstallTest, PodWithALongGracePeriodGetsHalfOfTheTime) {
  PutTerminatingPod("2027-01-15T09:00:00Z");
  Must(Uninstall(operation, prior));
  EXPECT_THAT(clock.elapsed(), AllOf(testing::Ge(seconds(150)), testing::Lt(seconds(160))));
}

TEST_F(UninstallTest, ReplacementKeepsANamespaceThatWouldStayTerminating) {
  Put(R"({apiVersion: apiregistration.k8s.io/v1, kind: APIService,
      metadata: {name: v1beta1.metrics.k8s.io}, spec: {service: {name: metrics-server}}})");

  Must(Uninstall(operation, prior, {.is_replaced = true}));

  EXPECT_THAT(Remaining(), testing::ElementsAre("Namespace flux-system"));
  EXPECT_THAT(WarningText(), HasSubstr("APIService v1beta1.metrics.k8s.io is down"));
}

TEST_F(UninstallTest, RemovesAllOfFluxWhenCommonMetadataOverwritesItsLabels) {
  SyncWithCommonLabels("{app.kubernetes.io/instance: prod, app.kubernetes.io/part-of: platform}");
  // An installation from before there were marks has no list of its objects.
  Edit(cluster::RootRef(kNs), "metadata: {annotations: null}");

  Must(Uninstall(operation, prior));

  EXPECT_THAT(Remaining(), testing::IsEmpty());
}

TEST_F(UninstallTest, KeepsWorkloadsThatCommonMetadataLabelsAsFlux) {
  Deploy("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: app}}");
  Deploy("{apiVersion: v1, kind: Service, metadata: {name: app, namespace: flux-system}}");
  SyncWithCommonLabels(
      "{app.kubernetes.io/instance: flux-system, app.kubernetes.io/part-of: flux}");

  Must(Uninstall(operation, prior));

  EXPECT_THAT(Remaining(), testing::ElementsAre("ClusterRole app", "Namespace flux-system",
                                                "Service flux-system/app"));
}

TEST_F(UninstallTest, DoesNotWaitForAnObjectThatKubernetesMakesAnew) {
  constexpr const char* kAccount =
      "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: default}}";
  prior.spec.prune_on_destroy = true;
  const ObjectRef account = Deploy(kAccount);
  cluster->before_request = [&](std::string_view, const ObjectRef&) -> Status {
    if (!Exists(account)) Put(kAccount);
    return {};
  };

  Must(Uninstall(operation, prior));

  EXPECT_EQ(cluster->Peek(account), Yaml(kAccount));
}

TEST_F(UninstallTest, WarnsOfAClaimThatAnotherPodStillUses) {
  prior.spec.prune_on_destroy = true;
  Deploy(R"({apiVersion: v1, kind: PersistentVolumeClaim, metadata:
      {name: data, namespace: default, finalizers: [kubernetes.io/pvc-protection]}})");

  Must(Uninstall(operation, prior));

  EXPECT_THAT(WarningText(), HasSubstr("PersistentVolumeClaim default/data: Kubernetes keeps it"));
}

TEST_F(UninstallTest, WarnsOfAHelmReleaseWhoseControllerNeverBecomesReady) {
  prior.spec.prune_on_destroy = true;
  const ObjectRef release = Deploy(R"({apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease,
      metadata: {name: web, namespace: default, finalizers: [finalizers.fluxcd.io]}})");

  Must(Uninstall(operation, prior));

  EXPECT_FALSE(Exists(release));
  EXPECT_THAT(WarningText(), AllOf(HasSubstr("not removed"), HasSubstr("HelmRelease default/web")));
}

TEST_F(UninstallTest, ErrorSaysWhatRemainsAtEachStep) {
  const auto error_when_refused = [&](std::string kind) {
    cluster->before_request = [kind](std::string_view verb, const ObjectRef& ref) -> Status {
      if (verb == "delete" && ref.kind == kind) return Fail(ErrorCode::kFailed, "denied");
      return {};
    };
    const Status status = Uninstall(operation, prior);
    return status ? "" : status.error().message;
  };
  const auto files_remain = HasSubstr("still in Git, in prod/flux-system on branch \"main\"");

  EXPECT_THAT(error_when_refused("Deployment"),
              AllOf(HasSubstr("roles, Secrets, CRDs and namespace remain"), files_remain));
  EXPECT_THAT(error_when_refused("CustomResourceDefinition"),
              AllOf(HasSubstr("some of its CRDs remain"), files_remain));
  EXPECT_THAT(error_when_refused("Namespace"),
              AllOf(HasSubstr("apart from its namespace"), HasSubstr("have left Git"),
                    HasSubstr("destroy again")));
  EXPECT_EQ(error_when_refused(""), "");
}

}  // namespace
}  // namespace flux::lifecycle
