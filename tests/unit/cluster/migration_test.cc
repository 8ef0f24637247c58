#include "internal/cluster/migration.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::FakeCluster;
using test::FromYaml;
using test::Must;
using test::Patched;
using test::Stub;

TEST(MigrateStoredObjects, RewritesTheObjectsBeforeItForgetsTheOldVersion) {
  const ObjectRef crd_ref = kube::CrdRef("widgets.a.test");
  const ObjectRef widget{"a.test/v2", "Widget", "ns", "w"};
  const struct {
    const char* stored;
    const char* managed_at;
    const char* patched;
  } cases[] = {
      {"v2", "v2", ""},
      {"v2", "v1", "Widget "},
      {"v1, v2", "v2", "Widget CustomResourceDefinition "},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(fmt::format("stored at {}, managed at {}", each.stored, each.managed_at));
    const Node crd = Patched(
        Stub(crd_ref,
             "spec: {group: a.test, scope: Namespaced, names: {kind: Widget, plural: widgets}, "
             "versions: [{name: v1, served: true}, {name: v2, served: true, storage: true}]}"),
        fmt::format("status: {{storedVersions: [{}]}}", each.stored));
    FakeCluster fake(
        {crd, Stub(widget, fmt::format("metadata: {{managedFields: [{{apiVersion: a.test/{}}}]}}",
                                       each.managed_at))});
    std::string patched;
    bool has_conflicted = false;
    fake.client.before_request = [&](std::string_view verb, const ObjectRef& ref) -> Status {
      if (verb != "patch") return {};
      if (!std::exchange(has_conflicted, true))
        return Fail(ErrorCode::kConflict, "written meanwhile");
      patched += ref.kind + " ";
      return {};
    };

    Must(MigrateStoredObjects(fake.connection, crd));

    EXPECT_EQ(patched, each.patched);
    EXPECT_TRUE(fake.client.Peek(widget)["metadata"]["managedFields"] ==
                FromYaml("[{apiVersion: a.test/v2}]"));
    EXPECT_TRUE(fake.client.Peek(crd_ref)["status"]["storedVersions"] == FromYaml("[v2]"));
  }
}

}  // namespace
}  // namespace flux::cluster
