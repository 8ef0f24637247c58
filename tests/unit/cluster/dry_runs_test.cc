#include "internal/cluster/dry_runs.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/fake_cluster.h"
#include "tests/support/messages.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ConfigMapRef;
using test::ErrorText;
using test::FakeCluster;
using test::FromYaml;
using test::Must;
using test::Phrases;
using test::RootObject;
using test::Says;
using test::SourceObject;
using test::Stub;

TEST(CheckMayWrite, RefusesWhatTheClusterOrTheUserCannotWrite) {
  const Node crd = FromYaml("spec: {group: a.test, names: {kind: Widget}}");
  const struct {
    const char* name;
    ObjectRef written;
    Phrases refusal;
    std::string denied;
    std::vector<Node> migrated;
  } cases[] = {
      {"an allowed write", ConfigMapRef("a")},
      {"an unknown kind",
       {"b.test/v1", "Gadget", "ns", "a"},
       {"cannot take an object", "Gadget ns/a"}},
      {"no namespace", {"v1", "ConfigMap", "", "a"}, {"has no metadata.namespace"}},
      {"no right to the object",
       ConfigMapRef("a"),
       {"may not install Flux", "configmaps"},
       "configmaps"},
      {"no right to reconcile", ConfigMapRef("a"), {"kustomizations"}, "kustomizations"},
      {"no right to migrate", ConfigMapRef("a"), {"widgets"}, "widgets", {crd}},
      {"nothing to migrate", ConfigMapRef("a"), {}, "widgets"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeCluster fake({SourceObject(), RootObject(), Stub({"a.test/v1", "Widget", "ns", "w"})});
    fake.client.allows = [&](const Node& review) {
      return review["resource"].AsString() != "*" && review["resource"].AsString() != each.denied;
    };
    PendingWrites writes;
    writes.objects.push_back({Stub(each.written)});
    EXPECT_TRUE(
        Says(ErrorText(CheckMayWrite(fake.connection,
                                     std::array{SourceRef("ns"), RootRef("ns"), NamespaceRef("ns")},
                                     writes, each.migrated)),
             each.refusal));
  }
}

TEST(DryRunAsNewObject, GivesTheRejectionAndWritesNothing) {
  FakeCluster fake;
  EXPECT_FALSE(Must(DryRunAsNewObject(fake.connection, Stub(ConfigMapRef("a")))));
  EXPECT_EQ(Join(fake.client.requests(), "; "), "dry-run ConfigMap ns/flux-dry-run");
  fake.FailEvery("dry-run", ErrorCode::kInvalid);
  EXPECT_EQ(Must(DryRunAsNewObject(fake.connection, Stub(ConfigMapRef("a")))).value().code,
            ErrorCode::kInvalid);
}

}  // namespace
}  // namespace flux::cluster
