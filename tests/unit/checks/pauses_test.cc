#include "internal/checks/pauses.h"

#include <gtest/gtest.h>

#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using document::Node;
using kube::ObjectRef;
using test::Says;
using test::TextOf;
using Pauses = std::vector<Pause>;
using enum Pause::Origin;

ObjectRef Root() { return cluster::RootRef("ns"); }
ObjectRef Source() { return cluster::SourceRef("ns"); }
ObjectRef Deployment(const char* name = cluster::kKustomizeController) {
  return cluster::ControllerRef("ns", name);
}

// The object with spec.replicas or spec.suspend set.
Node Manifest(const ObjectRef& ref, bool is_stopped) {
  Node object = cluster::StubOf(ref);
  if (ref.kind == "Deployment") {
    object.Ensure({"spec", "replicas"}) = is_stopped ? 0 : 1;
  } else {
    object.Ensure({"spec", "suspend"}) = is_stopped;
  }
  return object;
}

Node StoppedBy(const ObjectRef& ref, const char* manager, const char* operation) {
  Node object = Manifest(ref, true);
  Node entry = Node::Map({{"manager", manager}, {"operation", operation}});
  entry.Ensure({"fieldsV1", "f:spec", "f:" + object["spec"].members().at(0).key}) = Node::Map();
  object.Ensure({"metadata", "managedFields"}).Append(std::move(entry));
  return object;
}

TEST(FindPauses, FindsTheOriginOfAPauseOfEachObject) {
  for (const ObjectRef& ref :
       {Root(), Source(), Deployment(), Deployment(cluster::kSourceController)}) {
    SCOPED_TRACE(ref.ToString());
    const Node applied_by_flux = StoppedBy(ref, "kustomize-controller", "Apply");
    const struct {
      const char* name;
      Node live;
      bool is_stopped_in_git;
      bool is_configured;
      Pauses pauses;
    } cases[] = {
        {"running", Manifest(ref, false), false, false, {}},
        {"missing", Node(), true, true, {}},
        {"the flux CLI", StoppedBy(ref, "flux", "Update"), false, false, {{ref, kByHand}}},
        {"kubectl", StoppedBy(ref, "kubectl", "Update"), false, false, {{ref, kByHand}}},
        {"no field manager", Manifest(ref, true), false, false, {{ref, kByHand}}},
        {"a commit", applied_by_flux, true, false, {{ref, kCommit}}},
        {"a commit that is not yet applied", Manifest(ref, false), true, false, {{ref, kCommit}}},
        {"a reverted commit", applied_by_flux, false, false, {}},
        {"the configuration", applied_by_flux, true, true, {{ref, kConfiguration}}},
        {"the provider's own suspension",
         StoppedBy(ref, cluster::kSuspendManager, "Apply"),
         false,
         false,
         {}},
    };
    for (const auto& each : cases) {
      SCOPED_TRACE(each.name);
      const Node in_git = Manifest(ref, each.is_stopped_in_git);
      const Node configured = Manifest(ref, each.is_configured);
      EXPECT_EQ(FindPauses("ns", {{ref, each.live}}, {&in_git, 1}, {&configured, 1}), each.pauses);
    }
  }
}

TEST(FindPauses, IgnoresOtherControllers) {
  const ObjectRef helm = Deployment("helm-controller");
  EXPECT_EQ(FindPauses("ns", {{helm, Manifest(helm, true)}}, {}, {}), Pauses());
}

TEST(DescribePauses, SaysWhatIsPausedAndWhetherRepairsStop) {
  const struct {
    const char* name;
    Pause pause;
    bool stops_repairs;
    const char* line;
  } cases[] = {
      {"a root, by hand",
       {Root(), kByHand},
       true,
       "Kustomization ns/ns is suspended in the cluster"},
      {"a controller, by a commit",
       {Deployment(), kCommit},
       true,
       "ns/kustomize-controller is scaled to zero by a commit in Git"},
      {"a root, by the configuration",
       {Root(), kConfiguration},
       false,
       "suspended by this configuration"},
      {"a source, by the configuration",
       {Source(), kConfiguration},
       true,
       "GitRepository ns/ns is suspended"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Pauses pauses{each.pause};
    const std::string text = TextOf({DescribePauses(pauses, {})});
    EXPECT_EQ(StopsRepairs(pauses), each.stops_repairs);
    EXPECT_EQ(text.contains("repairs only its Secrets"), each.stops_repairs);
    EXPECT_TRUE(Says(text, {"Flux is paused", each.line}, {"These differences"}));
    EXPECT_TRUE(Says(DescribePauses(pauses, {"a differs"}).detail, {"\n  - a differs"}));
    EXPECT_TRUE(Says(TextOf({DescribeEndedPauses(pauses)}), {"will end a pause", each.line}));
  }
}

TEST(FindEndedPauses, FindsThePausesThatTheNewManifestsOverwrite) {
  const Node unset = cluster::StubOf(Root());
  const struct {
    const char* name;
    Pauses pauses;
    Node next;
    Pauses ended;
  } cases[] = {
      {"a commit, overwritten", {{Root(), kCommit}}, unset, {{Root(), kCommit}}},
      {"a commit, kept", {{Root(), kCommit}}, Manifest(Root(), true), {}},
      {"a source's commit, overwritten",
       {{Source(), kCommit}},
       cluster::StubOf(Source()),
       {{Source(), kCommit}}},
      {"a controller's commit, overwritten",
       {{Deployment(), kCommit}},
       Manifest(Deployment(), false),
       {{Deployment(), kCommit}}},
      {"by hand, and suspend is not set", {{Root(), kByHand}}, unset, {}},
      {"by hand, and suspend is false",
       {{Root(), kByHand}},
       Manifest(Root(), false),
       {{Root(), kByHand}}},
      {"by hand, and replicas is set",
       {{Deployment(), kByHand}},
       Manifest(Deployment(), false),
       {{Deployment(), kByHand}}},
      {"the configuration ends its own", {{Root(), kConfiguration}}, unset, {}},
      {"the source stays suspended", {{Root(), kCommit}, {Source(), kByHand}}, unset, {}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(FindEndedPauses(each.pauses, {&each.next, 1}), each.ended);
  }
}

}  // namespace
}  // namespace flux::checks
