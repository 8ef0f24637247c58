#include "internal/cluster/field_owners.h"

#include <gtest/gtest.h>

#include "internal/base/strings.h"
#include "tests/support/from_yaml.h"

namespace flux::cluster {
namespace {

using test::FromYaml;
constexpr const char* kCreatedByProvider = R"(
metadata:
  managedFields:
  - manager: flux
    operation: Apply
    fieldsV1:
      f:metadata: {f:labels: {f:kustomize.toolkit.fluxcd.io/prune: {}}}
      f:spec: {f:strategy: {}, f:env: {'k:{"name":"A"}': {.: {}, f:name: {}}, 'k:{"name":"B"}': {.: {}, f:name: {}}}}
  - {manager: kustomize-controller, operation: Apply, fieldsV1: {f:spec: {f:replicas: {}}}}
  - {manager: kubectl, operation: Update, fieldsV1: {f:spec: {f:paused: {}}}}
)";

TEST(FieldsToHandOver, AreTheProvidersFieldsThatTheManifestDrops) {
  const struct {
    const char* name;
    const char* desired;
    const char* fields;
  } cases[] = {
      {"another order", "spec: {env: [{name: B}, {name: A}]}", ""},
      {"a dropped entry", "spec: {env: [{name: A}]}", "spec.env[B]"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(Join(FieldsToHandOver(FromYaml(each.desired), FromYaml(kCreatedByProvider)), " "),
              each.fields);
  }
}

TEST(ManagedFieldsAfterHandOver, LeavesTheProviderOnlyItsPruneLabel) {
  Node live = FromYaml(kCreatedByProvider);
  live.Ensure({"metadata", "managedFields"}) = ManagedFieldsAfterHandOver(live);

  EXPECT_TRUE(WasCreatedWithPruneLabel(live));
  EXPECT_TRUE(FieldsToHandOver(Node::Map(), live).empty());
  const Node& controller = ApplyEntryOf(live, kKustomizeController)["fieldsV1"];
  EXPECT_EQ(controller["f:spec"].members().size(), 3);
  EXPECT_TRUE(controller["f:metadata"]["f:labels"].is_null());
  EXPECT_EQ(live["metadata"]["managedFields"].items().front()["manager"], Node("kubectl"));
}

TEST(ManagedFieldsAfterHandOver, RenamesAnEntryWithNoPruneLabelAndLeavesOthersAlone) {
  const auto owned_by = [](const std::string& manager) {
    return FromYaml("metadata: {managedFields: [{manager: " + manager +
                    ", operation: Apply, fieldsV1: {f:spec: {}}}]}");
  };
  EXPECT_FALSE(WasCreatedWithPruneLabel(owned_by("flux")));
  EXPECT_EQ(ManagedFieldsAfterHandOver(owned_by("flux")),
            owned_by("kustomize-controller")["metadata"]["managedFields"]);
  EXPECT_EQ(ManagedFieldsAfterHandOver(owned_by("helm")),
            owned_by("helm")["metadata"]["managedFields"]);
}

TEST(IsAnotherOwner, TellsAProgramFromAPersonsEdit) {
  const struct {
    const char* name;
    const char* entry;
    bool is_another_owner;
    bool is_applier = false;
  } cases[] = {
      {"a controller", "{manager: kube-controller-manager, operation: Update}", true},
      {"an operator", "{manager: Istio-Operator, operation: Update}", true},
      {"controller-runtime's default name", "{manager: manager, operation: Update}", true},
      {"a server-side apply", "{manager: Terraform, operation: Apply}", true},
      {"pod security labels",
       "{manager: sync, fieldsV1: {f:metadata: {f:labels: {f:pod-security.kubernetes.io/warn: "
       "{}}}}}",
       true},
      {"kubectl apply", "{manager: kubectl, operation: Apply}", false},
      {"kubectl edit", "{manager: kubectl-edit, operation: Update}", false},
      {"another editor", "{manager: k9s, operation: Update}", false},
      {"the flux CLI's patch", "{manager: flux, operation: Update}", false},
      {"the provider's suspension", "{manager: flux-move, operation: Apply}", false},
      {"the provider", "{manager: flux, operation: Apply}", false, true},
      {"Flux", "{manager: kustomize-controller, operation: Apply}", false, true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(IsAnotherOwner(FromYaml(each.entry)), each.is_another_owner);
    EXPECT_EQ(IsApplier(FromYaml(each.entry)), each.is_applier);
  }
}

Node Deployment(const std::string& spec) {
  return FromYaml("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {" + spec +
                  "}}");
}

TEST(AsControllerApplies, KeepsTheLiveValuesOfWhatTheRootIgnores) {
  const Node root = FromYaml(R"(
spec:
  ignore:
  - {paths: [/spec/replicas, /spec/list/0/a~1b, /spec/args/1], target: {kind: Deploy.*, name: web}}
  - {paths: [/spec/image], target: {labelSelector: tier=db}}
)");
  const struct {
    const char* name;
    const char* built;
    const char* live;
    const char* applied;
  } cases[] = {
      {"set in both", "replicas: 1", "replicas: 5", "replicas: 5"},
      {"only live", "", "replicas: 5", "replicas: 5"},
      {"only built", "replicas: 1", "", ""},
      {"an escaped key in a list", "list: [{a/b: 1}]", "list: [{a/b: 2}]", "list: [{a/b: 2}]"},
      {"a list entry that is only built", "args: [a, b]", "args: [c]", "args: [a]"},
      {"a rule for other objects", "image: new", "image: old", "image: new"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(AsControllerApplies(Deployment(each.built), Deployment(each.live), root),
              Deployment(each.applied));
  }
}

TEST(AsControllerApplies, KeepsTheLabelsThatNameTheKustomization) {
  const Node live = FromYaml(
      "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: ns, "
      "kustomize.toolkit.fluxcd.io/namespace: ns}}");
  EXPECT_EQ(AppliedBy(AsControllerApplies(Deployment(""), live, StubOf(RootRef("ns")))),
            RootRef("ns"));
  EXPECT_EQ(AsControllerApplies(Deployment(""), live, Node()), Deployment(""));
}

}  // namespace
}  // namespace flux::cluster
