#include "internal/cluster/prune_labels.h"

#include <gtest/gtest.h>

#include "internal/base/format.h"
#include "tests/support/from_yaml.h"

namespace flux::cluster {
namespace {

using test::FromYaml;

std::string LabelOwnedBy(const char* manager) {
  return fmt::format(
      "labels: {{{0}: disabled}}, managedFields: [{{manager: {1}, fieldsV1: {{f:metadata: "
      "{{f:labels: {{f:{0}: {{}}}}}}}}}}]",
      kPruneLabel, manager);
}

TEST(IsKeptByUser, IgnoresOnlyTheProvidersOwnLabel) {
  const struct {
    const char* name;
    std::string metadata;
    bool is_protected;
    bool is_kept_by_user;
  } cases[] = {
      {"nothing", "", false, false},
      {"the provider's label", LabelOwnedBy(kFieldManager), true, false},
      {"a label from Git", LabelOwnedBy(kKustomizeController), true, true},
      {"a label from kubectl", LabelOwnedBy("kubectl-label"), true, true},
      {"an annotation", "annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}", true, true},
      {"pruning enabled", "annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}", false,
       false},
      {"reconciling disabled", "labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}", true,
       true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Node live = FromYaml("metadata: {" + each.metadata + "}");
    EXPECT_EQ(IsProtectedFromPruning(live), each.is_protected);
    EXPECT_EQ(IsKeptByUser(live), each.is_kept_by_user);
  }
}

TEST(ReadOwnedList, ReadsTheAnnotationAndSkipsWhatIsMalformed) {
  const ObjectRefs owned{NamespaceRef("ns"), SecretRef("ns", "a")};
  const struct {
    const char* name;
    std::string annotation;
    ObjectRefs expected;
  } cases[] = {
      {"the stored format", R"([["v1","Namespace","","ns"],["v1","Secret","ns","a"]])", owned},
      {"what FormatOwned writes", FormatOwned(owned), owned},
      {"a short entry", R"([["v1"],["v1","Namespace","","ns"]])", {NamespaceRef("ns")}},
      {"not JSON", "[", {}},
      {"empty", "", {}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Node root;
    root.Ensure({"metadata", "annotations", "terraform-provider-flux/objects"}) = each.annotation;
    EXPECT_EQ(ReadOwnedList(root), each.expected);
  }
}

}  // namespace
}  // namespace flux::cluster
