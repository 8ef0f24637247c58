#include "internal/checks/identity.h"

#include <gtest/gtest.h>

#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using test::ErrorText;
using test::Phrases;
using test::Says;
using enum Ownership;

SyncLocation Staging() { return {"host/fleet", "branch \"main\"", "staging"}; }
SyncLocation Production() { return {"host/fleet", "branch \"main\"", "production"}; }

FoundFlux Running(std::string cluster_id, SyncLocation follows, std::string owner = "") {
  return {.cluster_id = std::move(cluster_id),
          .claim = {.owner = std::move(owner)},
          .follows = std::move(follows),
          .has_controllers = true,
          .has_applied = true,
          .now = 1000};
}

FoundFlux ManagedBy(const char* manager, FoundFlux found) {
  found.manager = manager;
  return found;
}

// A cluster with only a claim, which was made `age` seconds ago.
FoundFlux Claimed(const SyncLocation& location, int64_t age, int64_t uninstalling_until = 0) {
  return {.cluster_id = "green",
          .claim = {"them", location.Digest(), "", 1000 - age, uninstalling_until},
          .now = 1000};
}

TEST(SyncLocation, NamesTheFieldsThatItHas) {
  const struct {
    const char* name;
    SyncLocation location;
    const char* text;
  } cases[] = {
      {"all", Staging(), "./staging at branch \"main\" of host/fleet"},
      {"no Kustomization", {"host/fleet", "tag \"v1\""}, "tag \"v1\" of host/fleet"},
      {"no GitRepository", {.path = "staging"}, "./staging"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(each.location.ToString(), each.text);
  }
}

TEST(SyncLocation, KeepsTheDigestThatClaimsStore) {
  EXPECT_EQ(Staging().Digest(), "2aade1a59912e5ba");
}

TEST(OwnershipOf, ComparesTheClusterThenTheClaimThenTheLocation) {
  const Identity recorded{"blue", "us"};
  const Identity unrecorded;
  const std::string owner_in_green = IdentityIn({.cluster_id = "green"}, recorded).owner;
  const std::string first_owner_of_green = IdentityIn({.cluster_id = "green"}, unrecorded).owner;
  FoundFlux moved = Running("blue", Production(), "us");
  moved.has_moved_from_recorded_location = true;
  const struct {
    const char* name;
    Identity identity;
    FoundFlux found;
    Ownership ownership;
  } cases[] = {
      {"ours", recorded, Running("blue", Staging(), "us"), kOurs},
      {"ours, repointed by hand", recorded, Running("blue", Production()), kOurs},
      {"ours, emptied", recorded, {.cluster_id = "blue"}, kOurs},
      {"ours, with its ID unreadable", recorded, Running("", Production(), "us"), kOurs},
      {"claimed by another resource", recorded, Running("blue", Staging(), "them"), kTakenOver},
      {"handed to Flux Operator", recorded,
       ManagedBy("Flux Operator", Running("blue", Staging(), "us")), kTakenOver},
      {"handed to Helm", recorded, ManagedBy("Helm", Running("blue", Staging(), "us")), kTakenOver},
      {"another, empty", recorded, {.cluster_id = "green"}, kNoFlux},
      {"another, at our location", recorded, Running("green", Staging(), "them"), kSameLocation},
      {"another, at our location under Helm", recorded,
       ManagedBy("Helm", Running("green", Staging())), kOtherFlux},
      {"another, half installed by us", recorded, Running("green", {}, owner_in_green),
       kSameLocation},
      {"another, with other Flux", recorded, Running("green", Production()), kOtherFlux},
      {"another, that was ours before", recorded, Running("green", Production(), "us"), kOtherFlux},
      {"another, with only controllers", recorded, Running("green", {}), kOtherFlux},
      {"another, with Flux in another namespace",
       recorded,
       {.cluster_id = "green", .other_namespace = "x"},
       kOtherFlux},
      {"another, being installed", recorded, Claimed(Production(), 10), kOtherFlux},
      {"old state, matching", unrecorded, Running("blue", Staging()), kOurs},
      {"dropped state, matching", unrecorded, Running("blue", Staging(), "us"), kOurs},
      {"dropped state, during a move", unrecorded, moved, kOurs},
      {"old state, empty", unrecorded, {.cluster_id = "green"}, kNoFlux},
      {"old state, at another old state's cluster", unrecorded,
       Running("green", Production(), first_owner_of_green), kOtherFlux},
  };
  const std::array locations{Staging()};
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(OwnershipOf(each.identity, each.found, locations, locations), each.ownership);
  }
}

TEST(OwnershipForCreate, TakesOnlyAFluxThatMatchesOrThatNobodyUses) {
  FoundFlux never_synced = Running("blue", Production());
  never_synced.has_applied = false;
  FoundFlux claimed_and_never_synced = never_synced;
  claimed_and_never_synced.claim.owner = "them";
  const auto with_source_only = [](FoundFlux found) {
    found.follows = {"host/fleet", "branch \"main\""};
    return found;
  };
  const struct {
    const char* name;
    FoundFlux found;
    Ownership ownership;
    SyncLocation wanted = Staging();
  } cases[] = {
      {"lost state", Running("blue", Staging(), "lost"), kSameLocation},
      {"another path", Running("blue", Production()), kOtherFlux},
      {"another ref", Running("blue", {"host/fleet", "tag \"v1\"", "staging"}), kOtherFlux},
      {"another repository", Running("blue", {"host/other", "branch \"main\"", "staging"}),
       kOtherFlux},
      {"no GitRepository", Running("blue", {.path = "staging"}), kSameLocation},
      {"a variable in the path",
       Running("blue", Production()),
       kSameLocation,
       {"host/fleet", "branch \"main\"", "${env}"}},
      {"Helm", ManagedBy("Helm", Running("blue", Staging())), kOtherFlux},
      {"only controllers", Running("blue", {}), kNoFlux},
      {"never synced", never_synced, kNoFlux},
      {"claimed, and never synced", claimed_and_never_synced, kOtherFlux},
      {"being installed", Claimed(Production(), 119), kOtherFlux},
      {"being installed from our location", Claimed(Staging(), 10), kSameLocation},
      {"half installed", with_source_only(Claimed(Production(), 1)), kOtherFlux},
      {"half installed from our location", with_source_only(Claimed(Staging(), 1)), kSameLocation},
      {"an abandoned install", Claimed(Production(), 120), kNoFlux},
      {"being uninstalled", Claimed(Production(), 10, 2000), kNoFlux},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(OwnershipForCreate(each.found, {&each.wanted, 1}), each.ownership);
  }
}

TEST(IdentityIn, KeepsAdoptsOrDerivesTheOwnerId) {
  const struct {
    const char* name;
    Identity recorded;
    FoundFlux found;
    Identity expected;
  } cases[] = {
      {"the recorded cluster", {"blue", "us"}, Running("blue", {}, "them"), {"blue", "us"}},
      {"an unreadable cluster ID", {"blue", "us"}, Running("", {}), {"blue", "us"}},
      {"no recorded IDs", {}, Running("blue", {}, "them"), {"blue", "them"}},
      {"no recorded IDs and no claim",
       {},
       Running("blue", {}),
       {"blue", "9f3868af154aa0ff480573f511eb63d0"}},
      {"another cluster",
       {"blue", "us"},
       Running("green", {}),
       {"green", "10e58e4423157ca1364d28586e12d37c"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Identity identity = IdentityIn(each.found, each.recorded);
    EXPECT_EQ(identity.cluster_id, each.expected.cluster_id);
    EXPECT_EQ(identity.owner, each.expected.owner);
  }
}

TEST(CheckMayUpdate, RefusesAFluxThatIsNotOurs) {
  constexpr const char* kManaged = "Something else manages this Flux";
  const struct {
    const char* name;
    Ownership ownership;
    FoundFlux found;
    Phrases refusal;
    Phrases absent;
  } cases[] = {
      {"ours", kOurs},
      {"no Flux", kNoFlux},
      {"the same location", kSameLocation},
      {"another resource", kTakenOver, {}, {kManaged, "another Terraform resource", "-replace"}},
      {"Helm", kTakenOver, {.manager = "Helm"}, {kManaged, "managed by Helm"}, {"-replace"}},
      {"another location",
       kOtherFlux,
       Running("green", Production()),
       {"This is another cluster", "follows ./production"}},
      {"another cluster under Helm", kOtherFlux, {.manager = "Helm"}, {"a Flux that Helm manages"}},
      {"another namespace", kOtherFlux, {.other_namespace = "x"}, {"a Flux in namespace x"}},
      {"being installed", kOtherFlux, Claimed(Production(), 10), {"another run is installing"}},
      {"only controllers", kOtherFlux, Running("green", {}), {"a Flux of its own"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(
        Says(ErrorText(CheckMayUpdate(each.ownership, each.found)), each.refusal, each.absent));
  }
}

TEST(CheckMayCreate, RefusesAnotherFlux) {
  const struct {
    const char* name;
    Ownership ownership;
    FoundFlux found;
    Phrases refusal;
  } cases[] = {
      {"no Flux", kNoFlux},
      {"the same location", kSameLocation},
      {"another location",
       kOtherFlux,
       Running("blue", Production()),
       {"Another Flux is installed here", "./production", "import it"}},
      {"Helm",
       kOtherFlux,
       {.manager = "Helm", .managed_object = "Deployment ns/a"},
       {"Something else manages this Flux", "Deployment ns/a is managed by Helm"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(Says(ErrorText(CheckMayCreate(each.ownership, each.found)), each.refusal));
  }
}

TEST(CheckMayDestroy, UninstallsOnlyOurOwnFlux) {
  const struct {
    const char* name;
    Ownership ownership;
    Phrases reason_to_skip;
    Phrases refusal;
  } cases[] = {
      {"ours", kOurs},
      {"taken over", kTakenOver, {"now managed by"}},
      {"no Flux", kNoFlux, {"Flux is not installed"}},
      {"the same location", kSameLocation, {}, {"This is another cluster", "the same URL"}},
      {"another Flux", kOtherFlux, {}, {"This is another cluster"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Result<std::string> checked = CheckMayDestroy(each.ownership, {});
    EXPECT_TRUE(Says(checked.value_or(""), each.reason_to_skip));
    EXPECT_TRUE(Says(ErrorText(checked), each.refusal));
  }
}

}  // namespace
}  // namespace flux::checks
