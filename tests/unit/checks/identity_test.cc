#include "internal/checks/identity.h"

#include <gmock/gmock.h>

namespace flux::checks {
namespace {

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

TEST(OwnershipOf, FollowsTheClusterThenTheClaimThenThePlace) {
  const Identity recorded{"blue", "us"};
  const Identity unrecorded;
  const std::string owner_in_green = IdentityIn({.cluster_id = "green"}, recorded).owner;
  const std::string first_owner_of_green = IdentityIn({.cluster_id = "green"}, unrecorded).owner;
  FoundFlux operated = Running("blue", Staging(), "us");
  operated.manager = "Flux Operator";
  FoundFlux moved = Running("blue", Production(), "us");
  moved.left_recorded_place = true;
  struct Case {
    const char* name;
    const Identity& identity;
    FoundFlux found;
    Ownership ownership;
  };
  for (const Case& each : std::initializer_list<Case>{
           {"ours", recorded, Running("blue", Staging(), "us"), kOurs},
           {"ours, repointed by hand", recorded, Running("blue", Production()), kOurs},
           {"ours, emptied", recorded, {.cluster_id = "blue"}, kOurs},
           {"ours, with its ID unreadable", recorded, Running("", Production(), "us"), kOurs},
           {"claimed by another", recorded, Running("blue", Staging(), "them"), kTakenOver},
           {"handed to an operator", recorded, operated, kTakenOver},
           {"another, empty", recorded, {.cluster_id = "green"}, kNoFlux},
           {"another, at our place", recorded, Running("green", Staging(), "them"), kSameLocation},
           {"another, half installed by us", recorded, Running("green", {}, owner_in_green),
            kSameLocation},
           {"another, with other Flux", recorded, Running("green", Production()), kOtherFlux},
           {"another, that was ours before", recorded, Running("green", Production(), "us"),
            kOtherFlux},
           {"another, with bare controllers", recorded, Running("green", {}), kOtherFlux},
           {"another, with Flux elsewhere",
            recorded,
            {.cluster_id = "green", .other_namespace = "x"},
            kOtherFlux},
           {"old state, matching", unrecorded, Running("blue", Staging()), kOurs},
           {"dropped state, matching", unrecorded, Running("blue", Staging(), "us"), kOurs},
           {"dropped state, in mid-move", unrecorded, moved, kOurs},
           {"old state, empty", unrecorded, {.cluster_id = "green"}, kNoFlux},
           {"old state, at another old state's cluster", unrecorded,
            Running("green", Production(), first_owner_of_green), kOtherFlux}}) {
    EXPECT_EQ(OwnershipOf(each.identity, each.found, std::array{Staging()}, std::array{Staging()}),
              each.ownership)
        << each.name;
  }
}

TEST(OwnershipForCreate, TakesOnlyAFluxThatMatchesOrThatNobodyUses) {
  const auto ownership = [](const FoundFlux& found) {
    return OwnershipForCreate(found, std::array{Staging()});
  };
  FoundFlux never_synced = Running("blue", Production());
  never_synced.has_applied = false;
  EXPECT_EQ(ownership(Running("blue", Staging(), "lost")), kSameLocation);
  EXPECT_EQ(ownership(Running("blue", Production())), kOtherFlux);
  EXPECT_EQ(ownership(Running("blue", {})), kNoFlux);
  EXPECT_EQ(ownership(never_synced), kNoFlux);
  EXPECT_EQ(ownership({.claim = {"them", Production().Digest(), "", 990}, .now = 1000}),
            kOtherFlux);
  EXPECT_EQ(ownership({.claim = {"killed", Staging().Digest(), "", 990}, .now = 1000}),
            kSameLocation);
  EXPECT_EQ(ownership({.claim = {"killed", Production().Digest(), "", 10}, .now = 1000}), kNoFlux);
}

}  // namespace
}  // namespace flux::checks
