#include "internal/checks/pauses.h"

#include <gmock/gmock.h>

namespace flux::checks {
namespace {

using document::Node;
using testing::ElementsAre;
using testing::IsEmpty;
using enum Pause::Origin;

kube::ObjectRef RootRef() { return cluster::RootRef("ns"); }

Node Root(bool is_suspended, const char* manager = "", const char* operation = "Apply") {
  Node root = cluster::StubOf(RootRef());
  if (!is_suspended) return root;
  root.Ensure({"spec", "suspend"}) = true;
  Node entry = Node::Map({{"manager", manager}, {"operation", operation}});
  entry.Ensure({"fieldsV1", "f:spec", "f:suspend"}) = Node::Map();
  root.Ensure({"metadata", "managedFields"}).Append(std::move(entry));
  return root;
}

std::vector<Pause> Find(const Node& live, bool in_git, bool configured) {
  return FindPauses("ns", {{RootRef(), live}}, std::vector{Root(in_git)},
                    std::vector{Root(configured)});
}

TEST(FindPauses, TellsWhoPausedFlux) {
  EXPECT_THAT(Find(Root(true, "flux", "Update"), false, false),
              ElementsAre(Pause{RootRef(), kByHand}));
  EXPECT_THAT(Find(Root(false), true, false), ElementsAre(Pause{RootRef(), kCommit}));
  EXPECT_THAT(Find(Root(true, "kustomize-controller"), true, true),
              ElementsAre(Pause{RootRef(), kConfiguration}));
}

TEST(FindPauses, IgnoresAHoldAndWhatGitHasTakenBack) {
  EXPECT_THAT(Find(Root(true, cluster::kSuspendManager), false, false), IsEmpty());
  EXPECT_THAT(Find(Root(true, "kustomize-controller"), false, false), IsEmpty());
}

TEST(StopsRepairs, UnlessTheConfigurationPausedARootWhoseSourceStillFetches) {
  EXPECT_TRUE(StopsRepairs(std::vector<Pause>{{RootRef(), kCommit}}));
  EXPECT_TRUE(StopsRepairs(std::vector<Pause>{{cluster::SourceRef("ns"), kConfiguration}}));
  EXPECT_FALSE(StopsRepairs(std::vector<Pause>{{RootRef(), kConfiguration}}));
}

TEST(FindEndedPauses, NoneWhileTheSourceStaysSuspended) {
  const std::vector<Pause> pauses{{RootRef(), kCommit}, {cluster::SourceRef("ns"), kByHand}};
  EXPECT_THAT(FindEndedPauses(pauses, std::vector{Root(false)}), IsEmpty());
}

TEST(FindEndedPauses, OnlyWhereTheManifestsOverwriteThePause) {
  const std::vector next{Root(false)};
  EXPECT_EQ(FindEndedPauses(std::vector<Pause>{{RootRef(), kCommit}}, next).size(), 1);
  EXPECT_THAT(FindEndedPauses(std::vector<Pause>{{RootRef(), kByHand}}, next), IsEmpty());
  EXPECT_THAT(FindEndedPauses(std::vector<Pause>{{RootRef(), kCommit}}, std::vector{Root(true)}),
              IsEmpty());
}

}  // namespace
}  // namespace flux::checks
