#include "internal/cluster/suspension.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::kSuspendedByProvider;
using test::Patched;
using test::RootObject;
using test::Stub;

// The patch that makes each of `managers` an owner of a field of the spec.
std::string OwnedBy(const char* field, const std::vector<std::string>& managers) {
  std::string entries;
  for (const std::string& manager : managers) {
    entries +=
        fmt::format("{{manager: {}, operation: Apply, fieldsV1: {{'f:spec': {{'f:{}': {{}}}}}}}}, ",
                    manager, field);
  }
  return "metadata: {managedFields: [" + entries + "]}";
}

TEST(WasStoppedByHand, ReadsWhoOwnsTheField) {
  const Node suspended = RootObject("spec: {suspend: true}");
  const Node scaled_down = Stub(ControllerRef("ns", "a"), "spec: {replicas: 0}");
  const struct {
    const char* name;
    Node live;
    bool is_stopped;
    bool by_hand;
    bool by_provider = false;
  } cases[] = {
      {"running", RootObject(OwnedBy("suspend", {"kubectl"})), false, false},
      {"suspended by nobody known", suspended, true, true},
      {"suspended in Git", Patched(suspended, OwnedBy("suspend", {"kustomize-controller"})), true,
       false},
      {"suspended for a move", RootObject(kSuspendedByProvider), true, false, true},
      {"suspended for a move and by hand",
       Patched(suspended, OwnedBy("suspend", {"flux-move", "kubectl"})), true, true, true},
      {"scaled down in Git", Patched(scaled_down, OwnedBy("replicas", {"flux"})), true, false},
      {"scaled down by hand", Patched(scaled_down, OwnedBy("template", {"flux"})), true, true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(IsStopped(each.live), each.is_stopped);
    EXPECT_EQ(WasStoppedByHand(each.live), each.by_hand);
    EXPECT_EQ(IsSuspendedByProvider(each.live), each.by_provider);
  }
}

TEST(IsWriting, EndsWithTheHealthChecks) {
  const auto is_writing = [](const char* fields) {
    return IsWriting(
        RootObject(fmt::format("status: {{conditions: [{{type: Reconciling, {}}}]}}", fields)));
  };
  EXPECT_TRUE(is_writing("reason: Progressing, message: Detecting drift"));
  EXPECT_FALSE(is_writing("reason: Progressing, message: Running health checks for main"));
  EXPECT_FALSE(is_writing("reason: ProgressingWithRetry"));
}

}  // namespace
}  // namespace flux::cluster
