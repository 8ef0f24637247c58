#include "internal/checks/loss_review.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/forecast_world.h"
#include "tests/support/messages.h"
#include "tests/support/objects.h"

namespace flux::checks {
namespace {

using kube::ObjectRef;
using test::AppliedAs;
using test::ByRef;
using test::ConfigMapRef;
using test::kFluxPart;
using test::KustomizationRef;
using test::Marked;
using test::NamesOf;
using test::Patched;
using test::RootObject;
using test::Says;
using test::Stub;
using test::WithInventory;

std::string LostNames(const LossReview& review) {
  std::vector<std::string> names;
  for (const Loss& loss : review.risks().losses) names.push_back(loss.object.name);
  return Join(names, " ");
}

// Runs every round against `objects`, which are absent if they cannot be read. Returns the names of
// the removals that were asked for.
std::string Finish(LossReview& review, const std::optional<cluster::LiveObjects>& objects) {
  cluster::ObjectRefs asked_for;
  while (!review.is_done()) {
    std::optional<cluster::LiveObjects> read;
    if (objects) {
      read.emplace();
      for (const ObjectRef& ref : review.ObjectsToRead())
        (*read)[ref] = cluster::FindObject(*objects, ref);
    }
    for (const ObjectRef& ref : review.Confirm(read)) asked_for.insert(ref);
  }
  return NamesOf(asked_for);
}

TEST(LossReview, ConfirmsOnlyWhatWouldBeDeletedUnasked) {
  const ObjectRef root = KustomizationRef("ns");
  const ObjectRef keeper = KustomizationRef("keeper");
  const ObjectRef apps = KustomizationRef("apps");
  const ObjectRef far = KustomizationRef("far");
  const ObjectRef web = ConfigMapRef("web");
  const ObjectRef db = ConfigMapRef("db");
  const ObjectRef kept = ConfigMapRef("kept");
  const ObjectRef gone = ConfigMapRef("gone");
  const ObjectRef part = ConfigMapRef("part");
  const cluster::LiveObjects kustomizations = ByRef(
      {RootObject(), Stub(keeper), WithInventory(Stub(apps, "spec: {prune: true}"), {db, gone}),
       Stub(far, "spec: {kubeConfig: {secretRef: {name: far}}}")});
  const cluster::LiveObjects objects = ByRef(
      {Stub(apps, AppliedAs("ns")), Stub(web, AppliedAs("ns")), Stub(db, AppliedAs("apps")),
       Patched(Stub(kept, AppliedAs("ns")), Marked("prune: disabled")), Stub(part, kFluxPart)});
  const struct {
    const char* name;
    std::vector<Loss> candidates;
    Removals removals;
    const char* lost;
    const char* asked_for;
    bool may_read = true;
  } cases[] = {
      {"a candidate, twice", {{web, root}, {web, root}}, {}, "web", ""},
      {"a protected object and a missing one", {{kept, root}, {gone, root}}, {}, "", ""},
      {"the same, unread", {{kept, root}, {gone, root}}, {}, "kept gone", "", false},
      {"an object in another cluster", {{gone, far}}, {}, "gone", ""},
      {"a Kustomization, with its inventory", {{apps, root}}, {}, "apps db", ""},
      {"dropped objects", {}, {{web, kept, gone}, {}, root}, "", "web"},
      {"a dropped Kustomization", {}, {{apps}, {}, root}, "db", "apps"},
      {"dropped objects that were never ours", {}, {{web, part}, {}, root, false}, "web", "part"},
      {"the same, unread", {}, {{web, part}, {}, root, false}, "part web", "", false},
      {"a delisted Kustomization", {}, {{}, {apps}, root}, "db", "apps"},
      {"the same, under a root that does not prune", {}, {{}, {apps}, keeper}, "", "", false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    LossReview review(kustomizations, {each.candidates}, each.removals);
    EXPECT_EQ(Finish(review, each.may_read ? std::optional(objects) : std::nullopt),
              each.asked_for);
    EXPECT_EQ(LostNames(review), each.lost);
  }
}

TEST(LossReview, StopsReadingOnceARefusalIsCertainButReadsEveryRemoval) {
  const cluster::LiveObjects kustomizations;
  cluster::LiveObjects objects;
  Risks candidates;
  for (int i = 0; i < 100; ++i) {
    const ObjectRef ref = ConfigMapRef(std::to_string(i));
    objects[ref] = Stub(ref);
    candidates.losses.push_back({ref});
  }
  LossReview review(kustomizations, candidates, {});
  EXPECT_EQ(review.ObjectsToRead().size(), 40U);
  review.Confirm(objects);
  EXPECT_TRUE(review.ObjectsToRead().empty());
  Finish(review, objects);
  EXPECT_EQ(review.risks().losses.size(), 100U);

  Removals removals;
  for (const Loss& loss : candidates.losses) removals.dropped.insert(loss.object);
  EXPECT_EQ(LossReview(kustomizations, {}, removals).ObjectsToRead().size(), 100U);
}

TEST(LossReview, CountsTheContentsThatNobodyAskedToRemove) {
  const cluster::LiveObjects kustomizations;
  LossReview review(kustomizations, {.unknowns = {"earlier"}},
                    {{ConfigMapRef("dropped")}, {ConfigMapRef("delisted")}});
  review.AddContents(cluster::NamespaceRef("ns"),
                     std::vector{Stub(ConfigMapRef("dropped")), Stub(ConfigMapRef("delisted")),
                                 Stub(ConfigMapRef("data"))});
  review.AddContents(cluster::NamespaceRef("closed"), Fail(ErrorCode::kForbidden, "no access"));

  ASSERT_EQ(LostNames(review), "data");
  EXPECT_TRUE(Says(review.risks().losses[0].cause, {"Namespace ns would be deleted"}));
  EXPECT_TRUE(
      Says(Join(review.risks().unknowns, "\n"), {"earlier\nNamespace closed", "no access"}));
}

}  // namespace
}  // namespace flux::checks
