#include "internal/checks/prune_guard.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using kube::ObjectRef;
using test::ByRef;
using test::ChangeOf;
using test::ConfigMapRef;
using test::ErrorText;
using test::FluxFiles;
using test::kSuspendedByProvider;
using test::Must;
using test::RootApplies;
using test::RootObject;
using test::RunningFlux;
using test::Says;
using test::TextOf;
using test::WithInventory;

ObjectRef Web() { return ConfigMapRef("web"); }

// A change after which the root no longer builds the ConfigMap "web".
struct Scene {
  forecast::PlannedChange change = ChangeOf(FluxFiles(), {});
  cluster::Installation installation = RunningFlux();
  forecast::ChangeForecast predicted{ByRef({WithInventory(RootObject(), {Web()})}),
                                     {RootApplies({Web()}), RootApplies({})}};
  bool were_ours = true;

  // Moves the effect of the change from the next sync to a later one.
  void Postpone(std::optional<forecast::ForecastPair>& later) {
    later = predicted.next_sync;
    predicted.next_sync.after = predicted.next_sync.before;
  }

  // For each review, whether "web" is lost, removed as asked, or safe.
  std::string Review() const {
    std::vector<std::string> outcomes;
    for (LossReview& review : StartLossReviews(change, installation, predicted, were_ours)) {
      bool is_asked_for = false;
      while (!review.is_done()) is_asked_for |= !review.Confirm(std::nullopt).empty();
      const char* otherwise = is_asked_for ? "removed" : "safe";
      outcomes.emplace_back(review.risks().losses.empty() ? otherwise : "lost");
    }
    return Join(outcomes, " ");
  }
};

TEST(StartLossReviews, TellsALossFromARemovalInEachSync) {
  const struct {
    const char* name;
    void (*change)(Scene&);
    const char* outcomes;
  } cases[] = {
      {"a workload", [](Scene&) {}, "lost"},
      {"an owned object", [](Scene& s) { s.change.owned.insert(Web()); }, "safe"},
      {"a dropped object", [](Scene& s) { s.predicted.former_objects.dropped = {Web()}; },
       "removed"},
      {"a dropped object that was never ours",
       [](Scene& s) {
         s.predicted.former_objects.dropped = {Web()};
         s.were_ours = false;
       },
       "lost"},
      {"a delisted object", [](Scene& s) { s.change.delisted = {Web()}; }, "removed"},
      {"delisted in a move",
       [](Scene& s) {
         s.change.delisted = {Web()};
         s.installation = RunningFlux("spec: {path: old}");
       },
       "lost"},
      {"delisted on a new branch",
       [](Scene& s) {
         s.change.delisted = {Web()};
         s.change.commit.base.exists = false;
       },
       "lost"},
      {"delisted on a branch that Flux does not follow",
       [](Scene& s) {
         s.change.delisted = {Web()};
         s.change.desired.followed.is_our_branch = false;
       },
       "lost"},
      {"no Kustomization", [](Scene& s) { s.predicted.kustomizations.clear(); }, ""},
      {"no Kustomization, and a dropped object",
       [](Scene& s) {
         s.predicted.kustomizations.clear();
         s.predicted.former_objects.dropped = {Web()};
       },
       "removed"},
      {"an earlier commit, under someone's suspension",
       [](Scene& s) {
         s.predicted.next_sync.before = RootApplies({});
         s.installation = RunningFlux("spec: {suspend: true}");
       },
       "safe"},
      {"an earlier commit, under the provider's suspension",
       [](Scene& s) {
         s.predicted.next_sync.before = RootApplies({});
         s.installation = RunningFlux(kSuspendedByProvider);
       },
       "lost"},
      {"a workload, after a merge", [](Scene& s) { s.Postpone(s.predicted.once_merged); },
       "safe lost"},
      {"a former object, after a merge",
       [](Scene& s) {
         s.Postpone(s.predicted.once_merged);
         s.change.former.owned.insert(Web());
       },
       "safe removed"},
      {"a former object that a merge keeps",
       [](Scene& s) {
         s.Postpone(s.predicted.once_merged);
         s.predicted.once_merged->after = RootApplies({Web()});
         s.change.former.owned.insert(Web());
       },
       "safe safe"},
      {"a workload, after a redirection", [](Scene& s) { s.Postpone(s.predicted.redirected_sync); },
       "safe lost"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Scene scene;
    each.change(scene);
    EXPECT_EQ(scene.Review(), each.outcomes);
  }
}

TEST(CheckUnseenFollowers, RefusesWhatAnotherClusterWouldPrune) {
  Scene scene;
  const auto check = [&](bool allow_prune) {
    return CheckUnseenFollowers(scene.change, scene.predicted, allow_prune);
  };
  EXPECT_TRUE(check(false));

  scene.predicted.followers = RootApplies({Web()});
  EXPECT_TRUE(
      Says(ErrorText(check(false)), {"any cluster that follows them", "- ConfigMap ns/web"}));
  EXPECT_TRUE(Says(TextOf(Must(check(true))), {"- ConfigMap ns/web"}));

  scene.change.former.owned.insert(Web());
  EXPECT_TRUE(check(false));
}

}  // namespace
}  // namespace flux::checks
