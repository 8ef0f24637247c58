#include "internal/cluster/installation.h"

#include <gtest/gtest.h>

#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ByRef;
using test::kFluxPart;
using test::Patched;
using test::RootObject;
using test::SourceObject;
using test::Stub;

TEST(Installation, PicksFluxsObjectsAndRunsWithAReadyKustomizeController) {
  const auto controller = [](const char* name, int ready) {
    return Patched(Stub(ControllerRef("ns", name), kFluxPart),
                   fmt::format("status: {{readyReplicas: {}}}", ready));
  };
  const LiveObjects ours =
      ByRef({Stub(NamespaceRef("ns")), SourceObject(), RootObject(),
             Stub(kube::CrdRef("buckets.source.toolkit.fluxcd.io")),
             controller(kSourceController, 1), controller(kKustomizeController, 0)});
  LiveObjects live = ByRef({Stub(NamespaceRef("apps")), Stub(ControllerRef("ns", "web")),
                            Stub(kube::CrdRef("terraforms.infra.contrib.fluxcd.io"))});
  EXPECT_TRUE(Installation::Among(live, "ns").empty());

  live.insert(ours.begin(), ours.end());
  Installation installation = Installation::Among(live, "ns");
  EXPECT_TRUE(installation.Objects() == ours);
  EXPECT_FALSE(installation.IsRunning());
  installation.controllers = {controller(kKustomizeController, 1)};
  EXPECT_TRUE(installation.IsRunning());
}

}  // namespace
}  // namespace flux::cluster
