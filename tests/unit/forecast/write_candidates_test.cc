#include "internal/forecast/write_candidates.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/forecast_world.h"
#include "tests/support/objects.h"

namespace flux::forecast {
namespace {

using test::ByRef;
using test::ConfigMapRef;
using test::Controller;
using test::FromYaml;
using test::kSubstitutes;
using test::Marked;
using test::Patched;
using test::RootObject;
using test::Stub;

// A commit that changes the ConfigMap "new", and leaves the root and the ConfigMap "same" alone.
struct Scene {
  FluxBuild Build(const char* data) const {
    return {"ns", {RootObject(), Stub(ConfigMapRef("same")), Stub(ConfigMapRef("new"), data)}};
  }

  PlannedChange change{{.changes = {{"a", ""}}},
                       {.build = Build("")},
                       {.followed = {.is_our_branch = true}, .build = Build("data: {a: b}")}};
  cluster::Installation installation{.root = RootObject()};
  cluster::LiveObjects live = ByRef(Build("").objects);
};

TEST(ListWriteCandidates, MarksWhatMayHaveChanged) {
  const struct {
    const char* name;
    void (*vary)(Scene&);
    const char* candidates;  // "*" if it may have changed, and "?" if it needs a dry run
  } cases[] = {
      {"a commit", [](Scene&) {}, "ns same new*?"},
      {"no former files", [](Scene& s) { s.change.former.build.reset(); }, "ns* same* new*"},
      {"another followed ref", [](Scene& s) { s.change.desired.followed.is_our_branch = false; },
       "ns* same* new*"},
      {"a changed custom resource",
       [](Scene& s) { s.change.former.build->objects[0] = RootObject(kSubstitutes); },
       "ns* same new*?"},
      {"a move", [](Scene& s) { s.installation.root = RootObject("spec: {path: old}"); },
       "ns* same new*?"},
      {"an object that is left to the user",
       [](Scene& s) {
         s.live[ConfigMapRef("new")] = Stub(ConfigMapRef("new"), Marked("reconcile: disabled"));
       },
       "ns same"},
      {"a root that is suspended by hand",
       [](Scene& s) {
         s.live[cluster::RootRef("ns")] = s.installation.root = RootObject("spec: {suspend: true}");
       },
       "ns new*?"},
      {"the same, with a missing object",
       [](Scene& s) {
         s.installation.root = RootObject("spec: {suspend: true}");
         s.live.erase(ConfigMapRef("same"));
       },
       "same new*?"},
      {"the same, in a move",
       [](Scene& s) { s.installation.root = RootObject("spec: {suspend: true, path: old}"); },
       "ns* new*?"},
      {"the same, with no commit",
       [](Scene& s) {
         s.installation.root = RootObject("spec: {suspend: true}");
         s.change.commit.changes.clear();
       },
       "ns same new*?"},
      {"the same, where Git resumes it",
       [](Scene& s) {
         s.installation.root = RootObject("spec: {suspend: true}");
         s.change.desired.build.objects[0] = RootObject("spec: {suspend: false}");
       },
       "ns* same new*?"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Scene scene;
    each.vary(scene);
    std::vector<std::string> found;
    for (const WriteCandidate& candidate :
         ListWriteCandidates(scene.change, scene.installation, {}, scene.live)) {
      found.push_back(cluster::NameOf(*candidate.objects.built) +
                      (candidate.may_have_changed ? "*" : "") +
                      (candidate.objects.needs_dry_run ? "?" : ""));
    }
    EXPECT_EQ(Join(found, " "), each.candidates);
  }
}

TEST(ListWriteCandidates, SubstitutesVariablesOnlyToRepairAController) {
  const Node built = FromYaml(Controller("source-controller", "${a}"));
  const Node substituted = FromYaml(Controller("source-controller", "b"));
  const ObjectRef root = cluster::RootRef("ns");
  const Forecast known{{{root, {}}}, ByRef({substituted})};
  const struct {
    const char* name;
    Forecast after;
    bool is_candidate;
    std::string live;
    const char* root = kSubstitutes;
  } cases[] = {
      {"a controller that is down", known, true},
      {"a controller that runs", known, false, "status: {readyReplicas: 1}"},
      {"a controller that is left to the user", known, false, Marked("reconcile: disabled")},
      {"variables from a ConfigMap", known, true, "",
       "spec: {postBuild: {substituteFrom: [{kind: ConfigMap}]}}"},
      {"variables from a Secret", known, false, "",
       "spec: {postBuild: {substituteFrom: [{kind: Secret}]}}"},
      {"an unset variable", {{{root, {.unset_variables = {"a"}}}}, known.declared}, false},
      {"an unknown root", {{{root, {.unknown = Error()}}}, known.declared}, false},
      {"no forecast for the root", {{}, known.declared}, false},
      {"a path that does not build the controller", {known.kustomizations}, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const PlannedChange change{.desired = {.build = {"ns", {RootObject(each.root), built}}}};
    const cluster::LiveObjects live = ByRef({Patched(substituted, each.live)});
    const std::vector<WriteCandidate> found = ListWriteCandidates(change, {}, each.after, live);
    ASSERT_EQ(found.size(), each.is_candidate ? 2U : 1U);
    EXPECT_EQ(*found.back().objects.built == substituted, each.is_candidate);
  }
}

TEST(FindVariableSources, ReadsTheRootAndEveryKustomization) {
  const Node root = RootObject("spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: a}]}}");
  const Node child = RootObject(
      "metadata: {namespace: team}, spec: {postBuild: {substituteFrom: [{kind: Secret, name: "
      "b}]}}");
  const ObjectRefs expected{ConfigMapRef("a"), cluster::SecretRef("team", "b")};
  EXPECT_TRUE(FindVariableSources(root, {{{ObjectRef::Of(child), {child}}}}) == expected);
}

}  // namespace
}  // namespace flux::forecast
