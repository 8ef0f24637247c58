#include <gtest/gtest.h>

#include "internal/checks/prerequisites.h"
#include "internal/checks/supplied.h"
#include "tests/support/messages.h"
#include "tests/support/objects.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ByRef;
using test::ErrorText;
using test::Patched;
using test::Phrases;
using test::Says;

Node Secret(std::string_view fields = "") {
  return Patched(test::Stub(cluster::SecretRef("ns", "key"),
                            "type: Opaque, data: {a: YQ==}, metadata: {labels: "
                            "{terraform-provider-flux/supplied-to: ns}}"),
                 fields);
}

TEST(CheckMaySupply, RefusesOnlyWhatSomeoneElseMade) {
  const struct {
    const char* live;
    Phrases refusal;
  } cases[] = {
      {""},
      {"metadata: {labels: null, managedFields: [{manager: flux, operation: Apply}]}"},
      {"metadata: {labels: null, managedFields: [{manager: flux, operation: Update}]}",
       {"kubectl label --overwrite -n ns secret key"}},
      {"metadata: {labels: {terraform-provider-flux/supplied-to: other}, managedFields: [{manager: "
       "flux, operation: Apply}]}",
       {"already exists"}},
  };
  const std::vector<cluster::SuppliedObject> wanted{{Secret()}};
  EXPECT_TRUE(CheckMaySupply(wanted, {}, "ns"));
  for (const auto& each : cases)
    EXPECT_TRUE(
        Says(ErrorText(CheckMaySupply(wanted, ByRef({Secret(each.live)}), "ns")), each.refusal))
        << each.live;
}

TEST(FindSuppliedChanges, NamesKeysAndNeverValues) {
  const struct {
    const char* live;
    Phrases change;
    bool has_data = true;
  } cases[] = {
      {""},
      {"metadata: {annotations: {added-by-others: x}}"},
      {"data: {a: Yg==, b: Yw==}", {"differs in data.a, data.b"}},
      {"data: {a: Yg==}", {}, false},
      {"type: kubernetes.io/tls", {"differs in type"}, false},
      {"metadata: {labels: {old: x}, managedFields: [{manager: flux, operation: Apply, fieldsV1: "
       "{'f:metadata': {'f:labels': {'f:old': {}}}}}]}",
       {"labels.old"}},
  };
  for (const auto& each : cases) {
    WarningLog warnings;
    const std::vector<cluster::SuppliedObject> wanted{{Secret(), each.has_data}};
    const auto changes = FindSuppliedChanges(wanted, ByRef({Secret(each.live)}), warnings);
    EXPECT_TRUE(Says(changes.empty() ? "" : changes[0].Describe(), each.change, {"=="}))
        << each.live;
  }
}

TEST(FindSuppliedChanges, LeavesAnObjectThatAKustomizationApplies) {
  WarningLog warnings;
  const Node live = Patched(Secret("data: {a: Yg==}"), test::AppliedAs("apps"));
  EXPECT_TRUE(
      FindSuppliedChanges(std::vector<cluster::SuppliedObject>{{Secret()}}, ByRef({live}), warnings)
          .empty());
  EXPECT_TRUE(Says(test::TextOf(warnings.all()), {"left to Flux", "Kustomization ns/apps"}));
}

TEST(CheckPrerequisite, AllowsAnUnknownKindOnlyIfAnOperatorMayDefineIt) {
  const struct {
    kube::ObjectRef ref;
    std::optional<kube::Resource> resource;
    bool may_have_operator;
    Phrases refusal;
  } cases[] = {
      {{"a.test/v1", "Pool", "", "p"}, std::nullopt, true},
      {{"a.test/v1", "Pool", "", "p"}, std::nullopt, false, {"does not serve the kind Pool"}},
      {{"apps/v1", "DeamonSet", "ns", "p"}, std::nullopt, true, {"does not serve"}},
      {{"v1", "Node", "", "p"}, kube::Resource{.namespaced = false}, false},
      {{"v1", "Pod", "", "p"}, kube::Resource(), false, {"no metadata.namespace"}},
      {cluster::RootRef("a"), kube::Resource(), true, {"needs Flux's controllers"}},
  };
  for (const auto& each : cases)
    EXPECT_TRUE(Says(ErrorText(CheckPrerequisite(each.ref, each.resource, each.may_have_operator)),
                     each.refusal));
}

}  // namespace
}  // namespace flux::checks
