#include "internal/cluster/objects.h"

#include <gtest/gtest.h>

#include "tests/support/from_yaml.h"

namespace flux::cluster {
namespace {

using test::FromYaml;

TEST(InventoryOf, ParsesFluxsIds) {
  const struct {
    const char* name;
    const char* id;
    std::vector<ObjectRef> expected;
  } cases[] = {
      {"a core kind", "ns_a__Secret", {SecretRef("ns", "a")}},
      {"a group", "ns_a_apps_Deployment", {ControllerRef("ns", "a")}},
      {"a cluster-scoped object", "_ns__Namespace", {NamespaceRef("ns")}},
      {"colons and underscores",
       "_system__a_b_rbac_ClusterRole",
       {{"rbac/v1", "ClusterRole", "", "system:a_b"}}},
      {"too few fields", "ns_a_Secret", {}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Node live;
    live.Ensure({"status", "inventory", "entries"})
        .Append(Node::Map({{"id", each.id}, {"v", "v1"}}));
    EXPECT_EQ(InventoryOf(live), each.expected);
  }
}

TEST(InventoryOf, JoinsTheGroupAndTheVersion) {
  const std::vector<ObjectRef> refs = InventoryOf(FromYaml(R"(status: {inventory: {entries: [
      {id: _viewer_rbac.authorization.k8s.io_ClusterRole, v: v1},
      {id: apps_web__Service, v: v1}]}})"));
  ASSERT_EQ(refs.size(), 2U);
  EXPECT_EQ(refs[0].api_version, "rbac.authorization.k8s.io/v1");
  EXPECT_EQ(refs[1].api_version, "v1");
}

TEST(PrunesWhenDeleted, FollowsTheDeletionPolicy) {
  const struct {
    const char* name;
    const char* yaml;
    bool prunes;
  } cases[] = {
      {"prune", "spec: {prune: true}", true},
      {"no prune", "spec: {prune: false}", false},
      {"MirrorPrune", "spec: {prune: false, deletionPolicy: MirrorPrune}", false},
      {"Orphan", "spec: {prune: true, deletionPolicy: Orphan}", false},
      {"Delete", "spec: {prune: false, deletionPolicy: Delete}", true},
      {"WaitForTermination", "spec: {deletionPolicy: WaitForTermination}", true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(PrunesWhenDeleted(FromYaml(each.yaml)), each.prunes);
  }
}

TEST(SourceOf, FillsInTheNamespaceAndTheApiVersion) {
  const struct {
    const char* name;
    const char* reference;
    const char* source;
    const char* api_version;
  } cases[] = {
      {"no kind", "{name: a}", "GitRepository ns/a", "source.toolkit.fluxcd.io/v1"},
      {"another namespace", "{kind: GitRepository, name: a, namespace: x}", "GitRepository x/a",
       "source.toolkit.fluxcd.io/v1"},
      {"another kind", "{kind: Bucket, name: a}", "Bucket ns/a", "source.toolkit.fluxcd.io"},
      {"another group", "{kind: ArtifactGenerator, name: a}", "ArtifactGenerator ns/a",
       "source.extensions.fluxcd.io"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Node kustomization = StubOf(RootRef("ns"));
    kustomization.Ensure({"spec", "sourceRef"}) = FromYaml(each.reference);
    EXPECT_EQ(SourceOf(kustomization).ToString(), each.source);
    EXPECT_EQ(SourceOf(kustomization).api_version, each.api_version);
  }
}

TEST(ContainsObject, IgnoresTheNamespaceOfAClusterScopedObject) {
  const ObjectRefs built{{"a.io/v1", "Issuer", "ns", "ca"}};
  const struct {
    const char* name;
    ObjectRef ref;
    bool is_found;
  } cases[] = {
      {"the same object", {"a.io/v1", "Issuer", "ns", "ca"}, true},
      {"another version", {"a.io/v2", "Issuer", "ns", "ca"}, true},
      {"cluster-scoped", {"a.io/v1", "Issuer", "", "ca"}, true},
      {"another namespace", {"a.io/v1", "Issuer", "x", "ca"}, false},
      {"another name", {"a.io/v1", "Issuer", "", "other"}, false},
      {"another group", {"a.dev/v1", "Issuer", "", "ca"}, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(ContainsObject(built, each.ref), each.is_found);
  }
}

TEST(WasCreatedByOthers, ReadsWhoOwnsTheNameLabel) {
  const struct {
    const char* name;
    const char* manager;
    const char* operation;
    const char* label;
    bool expected;
  } cases[] = {
      {"kubectl create", "kubectl-create", "Update", "f:kubernetes.io/metadata.name", true},
      {"kubectl label", "kubectl-label", "Update", "f:team", false},
      {"the provider's claim", "terraform-provider-flux", "Update", "f:kubernetes.io/metadata.name",
       false},
      {"a server-side apply", "flux", "Apply", "f:kubernetes.io/metadata.name", false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Node entry = Node::Map({{"manager", each.manager}, {"operation", each.operation}});
    entry.Ensure({"fieldsV1", "f:metadata", "f:labels", each.label}) = Node::Map();
    Node live;
    live.Ensure({"metadata", "managedFields"}).Append(std::move(entry));
    EXPECT_EQ(WasCreatedByOthers(live), each.expected);
  }
}

TEST(DescribeWithFinalizers, ListsThemIfThereAreAny) {
  Node live = StubOf(SecretRef("ns", "a"));
  EXPECT_EQ(DescribeWithFinalizers(live), "Secret ns/a");
  live.Ensure({"metadata", "finalizers"}) = FromYaml("[b, c]");
  EXPECT_EQ(DescribeWithFinalizers(live), "Secret ns/a (finalizers: b, c)");
}

}  // namespace
}  // namespace flux::cluster
