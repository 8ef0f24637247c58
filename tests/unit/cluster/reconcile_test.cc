#include "internal/cluster/reconcile.h"

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <string_view>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ConfigMapRef;
using test::FakeCluster;
using test::Must;
using test::Patched;
using test::RootObject;
using test::SourceObject;
using test::Stub;
using test::WithInventory;

using std::chrono::seconds;

Result<bool> IsNew(std::string_view revision) { return revision == "new"; }

// Gives each object that is read the patch `status`, and optionally answers its reconcile request.
void RunController(FakeCluster& fake, const std::string& status, bool answers) {
  fake.client.before_request = [&fake, status, answers](std::string_view verb,
                                                        const ObjectRef& ref) {
    Node object = fake.client.Peek(ref);
    if (verb != "get" || !IsFluxGroup(ref.group())) return Status();
    const Node request = object["metadata"]["annotations"]["reconcile.fluxcd.io/requestedAt"];
    if (answers) object.Ensure({"status", "lastHandledReconcileAt"}) = request;
    fake.client.Put(Patched(object, "status: {" + status + "}"));
    return Status();
  };
}

TEST(TryFetch, TellsAFailureFromSilence) {
  using enum FetchOutcome;
  const std::string ready = "observedGeneration: 1, conditions: [{type: Ready, status: 'True'}], ";
  const struct {
    const char* name;
    std::string status;
    bool answers;
    FetchOutcome outcome;
    seconds wait;
  } cases[] = {
      {"the new revision", ready + "artifact: {revision: new}", true, kDone},
      {"an old revision", ready + "artifact: {revision: old}", true, kFailed},
      {"a failed fetch", "conditions: [{type: Ready, status: 'False'}], artifact: {revision: new}",
       true, kFailed},
      {"no answer", ready + "artifact: {revision: new}", false, kUnanswered, seconds(10)},
      {"a slow fetch", "conditions: [{type: Reconciling, status: 'True', reason: Progressing}]",
       false, kUnanswered, seconds(60)},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Node source = SourceObject("metadata: {generation: 1}");
    FakeCluster fake({source});
    RunController(fake, each.status, each.answers);
    EXPECT_EQ(Must(TryFetch(fake.connection, source, IsNew)), each.outcome);
    EXPECT_GE(fake.clock.elapsed(), each.wait);
    EXPECT_LE(fake.clock.elapsed(), each.wait + seconds(3));
  }
}

TEST(LetFluxApply, ReturnsWhatFluxHasNotApplied) {
  const Node built = Stub(ConfigMapRef("a"), "metadata: {uid: a}");
  const std::string ready = "observedGeneration: 1, conditions: [{type: Ready, status: 'True'}], ";
  const struct {
    const char* name;
    PendingObject object;
    std::string status;
    bool is_applied;
    bool answers = true;
    seconds wait;
  } cases[] = {
      {"a created object", {built}, "", true},
      {"an object that stays missing", {Stub(ConfigMapRef("b"))}, "", false},
      {"the same, with no answer", {Stub(ConfigMapRef("b"))}, "", false, false, seconds(10)},
      {"an invisible change at the new revision",
       {built, built},
       ready + "lastAppliedRevision: new",
       true},
      {"an invisible change at an old revision",
       {built, built},
       ready + "lastAppliedRevision: old",
       false},
      {"an invisible change outside the inventory",
       {built, built},
       ready + "lastAppliedRevision: new, inventory: null",
       false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeCluster fake(
        {built, WithInventory(RootObject("metadata: {generation: 1}"), {ConfigMapRef("a")})});
    RunController(fake, each.status, each.answers);
    EXPECT_EQ(Must(LetFluxApply(fake.connection, RootObject(), IsNew, {each.object},
                                /*was_triggered=*/true))
                  .empty(),
              each.is_applied);
    EXPECT_GE(fake.clock.elapsed(), each.wait);
    EXPECT_LE(fake.clock.elapsed(), each.wait + seconds(3));
  }
}

}  // namespace
}  // namespace flux::cluster
