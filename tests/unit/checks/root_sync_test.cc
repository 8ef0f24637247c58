#include "internal/checks/root_sync.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using test::Building;
using test::BuildWith;
using test::ChangeOf;
using test::ErrorText;
using test::FluxFiles;
using test::Marked;
using test::Phrases;
using test::RootApplies;
using test::RunningFlux;
using test::Says;
using test::TextOf;

constexpr const char* kOldPath = "spec: {path: ./old}";
constexpr const char* kOldBranch = "spec: {ref: {branch: old}}";

TEST(CheckMayMove, RefusesAMoveThatCouldNotFinish) {
  const std::string frozen = Marked("reconcile: disabled");
  const struct {
    const char* name;
    cluster::Installation installation;
    Phrases refusal;
  } cases[] = {
      {"a move of both objects", RunningFlux(kOldPath, kOldBranch)},
      {"no move", RunningFlux(frozen, frozen + ", spec: {suspend: true}")},
      {"a frozen source that moves",
       RunningFlux("", frozen + ", " + kOldBranch),
       {"cannot be moved", "GitRepository ns/ns is not the provider's to change"}},
      {"a frozen source that stays", RunningFlux(kOldPath, frozen)},
      {"a frozen root that moves",
       RunningFlux(frozen + ", " + kOldPath),
       {"Kustomization ns/ns is not the provider's"}},
      {"a frozen root that stays", RunningFlux(frozen, kOldBranch)},
      {"a suspended source",
       RunningFlux(kOldPath, "spec: {suspend: true}"),
       {"GitRepository ns/ns is suspended"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(Says(ErrorText(CheckMayMove(each.installation, BuildWith())), each.refusal));
  }
}

// A commit after which the root's path fails to build.
struct Scene {
  forecast::PlannedChange change = ChangeOf(FluxFiles(), {{"prod/ns/a.yaml", ""}});
  cluster::Installation installation = RunningFlux();
  std::optional<Error> fault = Error{ErrorCode::kInvalid, "a duplicate"};
};

TEST(CheckPathStillBuilds, RefusesOnlyAFaultThatTheCommitCauses) {
  const Phrases warning{"The synced path does not build", "./prod", "a duplicate"};
  const struct {
    const char* name;
    void (*change)(Scene&);
    Phrases refusal;
    Phrases warning;
  } cases[] = {
      {"the commit's fault", [](Scene&) {}, {"would break the sync", "./prod", "a duplicate"}},
      {"the fault of a first commit",
       [](Scene& s) { s.change.former.build.reset(); },
       {"would break the sync"}},
      {"no fault", [](Scene& s) { s.fault.reset(); }},
      {"an unreachable base", [](Scene& s) { s.fault->code = ErrorCode::kUnavailable; }},
      {"a ref without Flux's files",
       [](Scene& s) { s.change.desired.agreement = forecast::RefAgreement::kAbsent; }},
      {"an earlier fault",
       [](Scene& s) {
         s.change = ChangeOf(FluxFiles({{"prod/kustomization.yaml", "resources: [missing]"}}),
                             {{"a", ""}});
       },
       {},
       warning},
      {"no commit", [](Scene& s) { s.change.commit.changes.clear(); }, {}, warning},
      {"another ref",
       [](Scene& s) { s.change.desired.followed.is_our_branch = false; },
       {},
       warning},
      {"a move", [](Scene& s) { s.installation = RunningFlux(kOldPath); }, {}, warning},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Scene scene;
    each.change(scene);
    const Result<Warnings> checked = CheckPathStillBuilds(
        Building(), scene.change, scene.installation, RootApplies({}, scene.fault));
    EXPECT_TRUE(Says(ErrorText(checked), each.refusal));
    EXPECT_TRUE(Says(TextOf(checked.value_or(Warnings())), each.warning));
  }
}

TEST(CheckStillManagesItself, RefusesAMoveToAPathThatLacksTheRoot) {
  const forecast::Forecast with_root = RootApplies({cluster::RootRef("ns")});
  const forecast::Forecast without = RootApplies({});
  const struct {
    const char* name;
    forecast::ForecastPair sync;
    bool is_refused;
    const char* live_root = kOldPath;
    const char* built_root = "";
  } cases[] = {
      {"the root leaves the build", {with_root, without}, true},
      {"the path is missing", {with_root, RootApplies({}, Error{ErrorCode::kNotFound})}, true},
      {"the path is unreadable", {with_root, RootApplies({}, Error{ErrorCode::kFailed})}, false},
      {"the root stays", {with_root, with_root}, false},
      {"Flux never managed itself", {without, without}, false},
      {"no earlier forecast", {{}, without}, false},
      {"no move", {with_root, without}, false, ""},
      {"a root that has applied nothing",
       {with_root, without},
       false,
       "spec: {path: old}, status: null"},
      {"a move to another source",
       {with_root, without},
       false,
       "",
       "spec: {sourceRef: {name: other}}"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Status checked =
        CheckStillManagesItself({.followed = {"our branch"}, .build = BuildWith(each.built_root)},
                                RunningFlux(each.live_root), each.sync);
    EXPECT_TRUE(Says(
        ErrorText(checked),
        each.is_refused ? Phrases{"no longer manage itself", "./prod at our branch"} : Phrases()));
  }
}

}  // namespace
}  // namespace flux::checks
