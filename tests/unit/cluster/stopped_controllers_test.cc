#include "internal/cluster/stopped_controllers.h"

#include <gtest/gtest.h>

#include <chrono>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::FakeCluster;
using test::FromYaml;
using test::kTerminating;
using test::Must;
using test::Patched;
using test::RootObject;
using test::Stub;

TEST(RemoveFinalizersOfStoppedControllers, GivesARestartingControllerTime) {
  const struct {
    const char* controller;
    int waited;
    const char* finalizers;
  } cases[] = {
      {"spec: {replicas: 0}", 0, "[a/b]"},
      {"", 19, "[finalizers.fluxcd.io, a/b]"},
      {"", 20, "[a/b]"},
      {"status: {readyReplicas: 1}", 20, "[finalizers.fluxcd.io, a/b]"},
  };
  const Node terminating =
      Patched(RootObject(kTerminating), "metadata: {finalizers: [finalizers.fluxcd.io, a/b]}");
  for (const auto& each : cases) {
    SCOPED_TRACE(fmt::format("{} after {}s", each.controller, each.waited));
    const Node controller = Stub(ControllerRef("ns", kKustomizeController), each.controller);
    FakeCluster fake({terminating, controller});
    Must(RemoveFinalizersOfStoppedControllers(fake.connection,
                                              {.controllers = {controller}, .root = RootObject()},
                                              terminating, std::chrono::seconds(each.waited)));
    EXPECT_TRUE(fake.client.Peek(RootRef("ns"))["metadata"]["finalizers"] ==
                FromYaml(each.finalizers));
  }
}

}  // namespace
}  // namespace flux::cluster
