#include "internal/forecast/move.h"

#include <gtest/gtest.h>

#include "tests/support/small_flux.h"

namespace flux::forecast {
namespace {

using test::BuildWith;
using test::ChangeOf;
using test::FluxFiles;
using test::kSubstitutes;
using test::kSuspendedByProvider;
using test::kSyncPath;
using test::Marked;
using test::Patched;
using test::RootObject;
using test::RunningFlux;
using test::SourceObject;
using test::SyncFile;

TEST(Repoints, ComparesTheUrlRefSecretPathAndSource) {
  const struct {
    const char* name;
    cluster::Installation live;
    bool repoints;
    bool is_move;
  } cases[] = {
      {"nothing", RunningFlux(), false, false},
      {"an interval", RunningFlux("spec: {interval: 1h}", "spec: {interval: 1h}"), false, false},
      {"spellings", RunningFlux("spec: {path: prod/, sourceRef: {namespace: ns}}"), false, false},
      {"the URL", RunningFlux("", "spec: {url: 'https://old.test/a'}"), true, true},
      {"the ref", RunningFlux("", "spec: {ref: {tag: v1}}"), true, true},
      {"the Secret", RunningFlux("", "spec: {secretRef: {name: old}}"), true, true},
      {"the path", RunningFlux("spec: {path: old}"), true, true},
      {"the sourceRef", RunningFlux("spec: {sourceRef: {name: old}}"), true, true},
      {"an unfinished move", RunningFlux(kSuspendedByProvider), false, true},
      {"no root", {.source = SourceObject("spec: {ref: {tag: v1}}")}, false, false},
      {"no source", {.root = RootObject()}, false, false},
  };
  const FluxBuild build = BuildWith();
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(Repoints(each.live, build), each.repoints);
    EXPECT_EQ(IsMove(each.live, build), each.is_move);
  }
}

TEST(SourceMoves, IgnoresAValueThatFluxSubstitutes) {
  constexpr const char* kVariable = "spec: {ref: {branch: '${a}'}}";
  EXPECT_FALSE(SourceMoves(SourceObject(), BuildWith(kSubstitutes, kVariable)));
  EXPECT_TRUE(SourceMoves(SourceObject(), BuildWith("", kVariable)));
  EXPECT_TRUE(SourceMoves(SourceObject(), BuildWith(kSubstitutes, "spec: {ref: {branch: b}}")));
}

TEST(BuildsDifferently, IgnoresDefaultsAndTiming) {
  const Node live = RootObject(
      "spec: {force: false, postBuild: {substituteFrom: [{kind: Secret, name: a, optional: "
      "false}]}}");
  const struct {
    const char* spec;
    bool differs;
  } cases[] = {
      {"interval: 1h", false},
      {"force: null, postBuild: {substituteFrom: [{kind: Secret, name: a}]}", false},
      {"postBuild: {substituteFrom: [{kind: ConfigMap, name: a}]}", true},
      {"postBuild: {substitute: {a: b}}", true},
      {"components: [a]", true},
      {"ignore: [{paths: [/spec]}]", true},
      {"prune: false", true},
      {"force: true", true},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(BuildsDifferently(live, Patched(live, fmt::format("spec: {{{}}}", each.spec))),
              each.differs)
        << each.spec;
  }
}

TEST(NeedsSuspension, HoldsForAMoveOrForNewSettingsOfASyncingFlux) {
  using C = PlannedChange;
  using I = cluster::Installation;
  const struct {
    const char* name;
    void (*vary)(C&, I&);
    bool is_needed;
  } cases[] = {
      {"new variables", [](C&, I&) {}, true},
      {"the same settings", [](C&, I& i) { i = RunningFlux(kSubstitutes); }, false},
      {"no commit", [](C& c, I&) { c.commit.changes.clear(); }, false},
      {"another followed ref", [](C& c, I&) { c.desired.followed.is_our_branch = false; }, false},
      {"no controller", [](C&, I& i) { i.controllers.clear(); }, false},
      {"a suspended root", [](C&, I& i) { i = RunningFlux("spec: {suspend: true}"); }, false},
      {"a source that is not ready", [](C&, I& i) { i.source.Erase("status"); }, false},
      {"a root that is left to the user",
       [](C&, I& i) { i = RunningFlux(Marked("reconcile: disabled")); }, false},
      {"a move with no commit",
       [](C& c, I& i) {
         c.commit.changes.clear();
         i = RunningFlux("spec: {path: old}");
       },
       true},
      {"files that move within the root's path",
       [](C& c, I& i) {
         c.former.move = {"a", "b"};
         i = RunningFlux(kSubstitutes);
       },
       true},
      {"files that move, with no root",
       [](C& c, I& i) {
         c.former.move = {"a", "b"};
         i.root = Node();
       },
       false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    C change = ChangeOf(FluxFiles(), {{kSyncPath, SyncFile(kSubstitutes)}});
    I installation = RunningFlux();
    each.vary(change, installation);
    EXPECT_EQ(NeedsSuspension(installation, change), each.is_needed);
  }
}

}  // namespace
}  // namespace flux::forecast
