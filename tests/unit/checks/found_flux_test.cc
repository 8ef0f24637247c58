#include "internal/checks/found_flux.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using document::Node;
using kube::ObjectRef;
using test::RootObject;
using test::RunningFlux;
using test::SourceObject;
using test::Stub;

TEST(LocationOf, GivesOnlyWhatTheExistingObjectsSay) {
  const SyncLocation of_source = LocationOf(SourceObject("spec: {ref: {tag: v1}}"), Node());
  EXPECT_EQ(of_source.repository, "git.test/fleet");
  EXPECT_EQ(of_source.ref, "tag \"v1\"");
  EXPECT_FALSE(of_source.path);

  const SyncLocation of_root =
      LocationOf(Node(), RootObject("spec: {path: ./terraform-apply-must-finish-a-move/prod}"));
  EXPECT_EQ(of_root.path, "prod");
  EXPECT_FALSE(of_root.repository);
}

TEST(DescribeFoundFlux, TellsARunningFluxFromRemains) {
  cluster::Installation installation = RunningFlux();
  installation.cluster_id = "uid";
  installation.namespace_object.Ensure({"metadata", "labels", "terraform-provider-flux/owner"}) =
      "me";
  const FoundFlux running = DescribeFoundFlux(installation, "ns", "address", 7, false);
  EXPECT_EQ(running.cluster_id, "uid");
  EXPECT_EQ(running.claim.owner, "me");
  EXPECT_EQ(running.follows.path, "prod");
  EXPECT_TRUE(running.has_controllers && running.has_applied);

  const FoundFlux remains = DescribeFoundFlux({.root = RootObject()}, "ns", "address", 7, false);
  EXPECT_FALSE(remains.has_controllers || remains.has_applied);
}

TEST(DescribeFoundFlux, FindsAnotherManager) {
  const ObjectRef controller = cluster::ControllerRef("ns", "source-controller");
  const ObjectRef crd = kube::CrdRef("buckets.source.toolkit.fluxcd.io");
  const struct {
    const char* name;
    ObjectRef ref;
    const char* managed_by;
    const char* instance;
    const char* manager;
    bool is_new = false;
  } cases[] = {
      {"Helm's controller", controller, "Helm", "release", "Helm"},
      {"the operator's controller", controller, "flux-operator", "ns", "Flux Operator"},
      {"a label of no consequence", controller, "terraform", "ns", ""},
      {"this Flux's CRD", crd, "Helm", "ns", "Helm"},
      {"another Flux's CRD", crd, "Helm", "other", ""},
      {"another Flux's CRD, for a create", crd, "Helm", "other", "Helm", true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Node object = Stub(each.ref);
    object.Ensure({"metadata", "labels", "app.kubernetes.io/managed-by"}) = each.managed_by;
    object.Ensure({"metadata", "labels", "app.kubernetes.io/instance"}) = each.instance;
    cluster::Installation installation;
    (each.ref == crd ? installation.crds : installation.controllers).push_back(object);
    const FoundFlux found = DescribeFoundFlux(installation, "ns", "address", 0, each.is_new);
    EXPECT_EQ(found.manager, each.manager);
    EXPECT_EQ(found.managed_object, found.manager.empty() ? "" : each.ref.ToString());
  }
}

TEST(OwnershipInDrift, ReadsBackOnlyWhatADestroyCannotFindAgain) {
  using enum Ownership;
  const struct {
    std::vector<std::string> drift;
    std::optional<Ownership> ownership;
  } cases[] = {
      {{DriftEntryFor(kTakenOver, {})}, kTakenOver},
      {{DriftEntryFor(kSameLocation, {})}, kSameLocation},
      {{DriftEntryFor(kTakenOver, {.manager = "Helm"})}},
      {{DriftEntryFor(kOtherFlux, {})}},
      {{"An older wording [other-owner]"}, kTakenOver},
      {{"An older wording [other-cluster]"}, kSameLocation},
      {{"A file adds [other-owner]", "and other drift"}},
      {},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(OwnershipInDrift(each.drift), each.ownership) << Join(each.drift, "; ");
  }
}

}  // namespace
}  // namespace flux::checks
