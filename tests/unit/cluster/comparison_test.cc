#include "internal/cluster/comparison.h"

#include <gtest/gtest.h>

#include "internal/base/strings.h"
#include "tests/support/fake_kube_client.h"
#include "tests/support/from_yaml.h"

namespace flux::cluster {
namespace {

using test::FromYaml;
using test::Must;

Node Object(const ObjectRef& ref, const std::string& fields) {
  Node object = StubOf(ref);
  document::ApplyMergePatch(object, FromYaml("{" + fields + "}"));
  return object;
}

// `metadata` in which one field manager owns one field of the spec.
std::string OwnedBy(const char* manager, const char* operation, const char* field = "size") {
  return fmt::format(
      "metadata: {{managedFields: [{{manager: {}, operation: {}, fieldsV1: {{f:spec: {{f:{}: "
      "{{}}}}}}}}]}}",
      manager, operation, field);
}

ObjectRef Widget() { return {"example.com/v1", "Widget", "ns", "a"}; }

Result<Comparison> CompareIn(kube::Client& client, const Node& built, const Node& live,
                             const Node& root, DryRun dry_run = DryRun::kIfItLooksDifferent) {
  WarningLog warnings;
  return Compare({Context(), client, {}, warnings}, built, live, root, dry_run);
}

TEST(Compare, FindsTheFieldsThatAnApplyWouldChange) {
  const ObjectRef crd{std::string(kCrdApi), std::string(kCrdKind), "", "a.example.com"};
  const ObjectRef role{"rbac.authorization.k8s.io/v1", "ClusterRole", "", "a"};
  const std::string by_child =
      "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: child, "
      "kustomize.toolkit.fluxcd.io/namespace: ns}}";
  const auto of_instance = [](const char* name) {
    return fmt::format(
        "metadata: {{labels: {{app.kubernetes.io/part-of: flux, app.kubernetes.io/instance: {}}}}}",
        name);
  };
  const struct {
    const char* name;
    ObjectRef ref;
    std::string built;
    std::string live;
    const char* fields;
    size_t dry_runs;
  } cases[] = {
      {"equal", Widget(), "spec: {size: 1}", "spec: {size: 1}", "", 0},
      {"an added field", Widget(), "spec: {size: 1}", "spec: {size: 1, more: 1}", "", 0},
      {"an edit", Widget(), "spec: {size: 1}", "spec: {size: 2}, " + OwnedBy("kubectl", "Update"),
       "spec.size", 1},
      {"a field that an operator owns", Widget(), "spec: {size: 1}",
       "spec: {size: 2}, " + OwnedBy("operator", "Update"), "", 0},
      {"a field that the root ignores", Widget(), "spec: {ignored: 1}", "spec: {ignored: 2}", "",
       0},
      {"a field that the manifest dropped", Widget(), "spec: {a: 1}",
       "spec: {a: 1, size: 2}, " + OwnedBy(kKustomizeController, "Apply"), "spec.size", 1},
      {"an object that a child applies", Widget(), "spec: {size: 1}",
       "spec: {size: 2}, " + by_child, "", 0},
      {"the root's source, whoever applies it", SourceRef("ns"), "spec: {size: 1}",
       "spec: {size: 2}, " + by_child, "spec.size", 1},
      {"an object that another Flux shares", role, of_instance("ns"), of_instance("other"), "", 0},
      {"a CRD", crd, "spec: {versions: [a]}", OwnedBy(kFieldManager, "Apply", "versions"), "", 0},
      {"a CRD whose schema was edited", crd, "spec: {versions: [a]}",
       OwnedBy("kubectl", "Update", "versions"), "spec.versions", 0},
  };
  const Node root =
      Object(RootRef("ns"), "spec: {ignore: [{paths: [/spec/ignored], target: {kind: Widget}}]}");
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    test::FakeKubeClient client;
    const Node live = Object(each.ref, each.live);
    client.Put(live);
    const Comparison comparison = Must(CompareIn(client, Object(each.ref, each.built), live, root));
    EXPECT_EQ(Join(comparison.fields, " "), each.fields);
    EXPECT_EQ(client.requests(), std::vector(each.dry_runs, "dry-run " + each.ref.ToString()));
  }
}

TEST(Compare, FallsBackOnManagedFieldsIfTheDryRunIsForbidden) {
  const struct {
    const char* name;
    ErrorCode error;
    std::string owner;
    const char* fields;
    bool is_rejected;
  } cases[] = {
      {"forbidden, after an edit", ErrorCode::kForbidden, OwnedBy("kubectl", "Update"), "spec.size",
       false},
      {"forbidden, and Flux owns the field", ErrorCode::kForbidden,
       OwnedBy(kKustomizeController, "Apply"), "", false},
      {"invalid", ErrorCode::kInvalid, OwnedBy(kKustomizeController, "Apply"), "spec.size", true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    test::FakeKubeClient client;
    client.before_request = [&](std::string_view, const ObjectRef&) -> Status {
      return Fail(each.error, "no");
    };
    const Comparison comparison =
        Must(CompareIn(client, Object(Widget(), "spec: {size: 1}"),
                       Object(Widget(), "spec: {size: 2}, " + each.owner), StubOf(RootRef("ns"))));
    EXPECT_EQ(Join(comparison.fields, " "), each.fields);
    EXPECT_EQ(comparison.rejection.has_value(), each.is_rejected);
  }
}

TEST(Compare, MakesADryRunOfAnEqualObjectOnRequest) {
  test::FakeKubeClient client;
  const Node object = Object(Widget(), "spec: {size: 1}");
  client.Put(object);
  EXPECT_TRUE(Must(CompareIn(client, object, object, StubOf(RootRef("ns")), DryRun::kAlways))
                  .fields.empty());
  EXPECT_EQ(client.requests().size(), 1U);
}

}  // namespace
}  // namespace flux::cluster
