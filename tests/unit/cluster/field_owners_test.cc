#include "internal/cluster/field_owners.h"

#include <gmock/gmock.h>

#include "internal/document/yaml.h"
#include "tests/support/result_matchers.h"

namespace flux::cluster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Node Yaml(std::string_view text) { return test::Must(document::ParseYaml(text, "test")).at(0); }

const char* const kCreatedByProvider = R"(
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

TEST(FieldsToHandOver, AreThoseThatOnlyAnEarlierApplyOfTheProviderSets) {
  const Node live = Yaml(kCreatedByProvider);
  EXPECT_THAT(FieldsToHandOver(Yaml("spec: {env: [{name: B}, {name: A}]}"), live), IsEmpty());
  EXPECT_THAT(FieldsToHandOver(Yaml("spec: {env: [{name: A}]}"), live), ElementsAre("spec.env[B]"));
}

TEST(HandedOver, LeavesTheProviderItsMarksAndOthersTheirFields) {
  Node live = Yaml(kCreatedByProvider);
  live.Ensure({"metadata", "managedFields"}) = HandedOver(live);

  EXPECT_TRUE(WasCreatedWithPruneLabel(live));
  EXPECT_THAT(FieldsToHandOver(Node::Map(), live), IsEmpty());
  const Node& controller = ApplyEntryOf(live, kKustomizeController)["fieldsV1"];
  EXPECT_EQ(controller["f:spec"].members().size(), 3);
  EXPECT_TRUE(controller["f:metadata"]["f:labels"].is_null());
  EXPECT_EQ(live["metadata"]["managedFields"].items().front()["manager"], Node("kubectl"));
}

TEST(IsAnotherOwner, TellsAProgramFromAPersonsEdit) {
  for (const auto& [entry, expected] : std::vector<std::pair<const char*, bool>>{
           {"{manager: kube-controller-manager, operation: Update}", true},
           {"{manager: Terraform, operation: Apply}", true},
           {"{manager: sync, fieldsV1: {f:metadata: {f:labels: {f:pod-security.kubernetes.io/warn: "
            "{}}}}}",
            true},
           {"{manager: kubectl, operation: Apply}", false},
           {"{manager: kubectl-edit, operation: Update}", false},
           {"{manager: k9s, operation: Update}", false},
           {"{manager: flux-move, operation: Apply}", false},
           {"{manager: kustomize-controller, operation: Apply}", false}}) {
    EXPECT_EQ(IsAnotherOwner(Yaml(entry)), expected) << entry;
  }
}

TEST(AsControllerApplies, KeepsTheLiveValuesOfWhatTheRootIgnores) {
  const Node root = Yaml(R"(
spec:
  ignore:
  - {paths: [/spec/replicas, /spec/paused, /spec/list/0/a~1b], target: {kind: Deploy.*, name: web}}
  - {paths: [/spec/image], target: {labelSelector: tier=db}}
)");
  const std::string head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: ";
  EXPECT_EQ(
      AsControllerApplies(Yaml(head + "{replicas: 1, paused: true, image: new, list: [{a/b: 1}]}"),
                          Yaml(head + "{replicas: 5, image: old, list: [{a/b: 2}]}"), root),
      Yaml(head + "{replicas: 5, image: new, list: [{a/b: 2}]}"));
}

}  // namespace
}  // namespace flux::cluster
