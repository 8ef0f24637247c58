#include "internal/delivery/request_branch.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <string>

#include "tests/support/fake_git.h"
#include "tests/support/result_matchers.h"

namespace flux::delivery {
namespace {

using test::FakeRemote;
using test::Must;

constexpr const char* kBranch = "terraform-flux/sender";
constexpr const char* kRef = "refs/heads/terraform-flux/sender";

Result<RequestBranch> Put(test::FakeGit& fake, const FileChanges& changes, bool is_in_review) {
  WarningLog warnings;
  const source::Repository repository = fake.Open();
  const Destination destination{Context(), repository, warnings, "sender"};
  const source::Branch base = Must(repository.ReadBranch(Context()));
  const RequestBranch branch =
      Must(ReadRequestBranch(destination, Must(FindRequestBranch(destination)), base));
  return PutCommit(destination, branch, base, {changes, "Update"}, is_in_review);
}

TEST(PutCommit, RewritesOnlyWhatIsTheProvidersOwn) {
  enum Outcome : uint8_t { kKept, kRebuilt, kAddedTo, kRefused };
  const FileChanges first{{"a", "1"}};
  const FileChanges second{{"b", "2"}};
  const auto to_base = [](const char* path) {
    return [path](FakeRemote& git) { git.Push("main", {{path, "theirs"}}); };
  };
  const auto to_branch = [](const char* path) {
    return [path](FakeRemote& git) { git.Push(kBranch, {{path, "theirs"}}); };
  };
  const auto amend = [](FakeRemote& git) {
    git.commits.at(git.refs.at(kRef)).files["c"] = "theirs";
  };
  const auto merge_and_revert = [](FakeRemote& git) {
    git.refs["refs/heads/main"] = git.refs.at(kRef);
    git.Push("main", {{"a", "0"}});
  };
  const auto squash_with_addition = [](FakeRemote& git) {
    git.Push(kBranch, {{"c", "theirs"}});
    git.Push("main", {{"a", "1"}, {"c", "theirs"}});
  };
  const auto add_and_replace_base = [](FakeRemote& git) {
    git.Push(kBranch, {{"c", "theirs"}});
    git.refs.erase("refs/heads/main");
    git.Push("main", {{"a", "0"}});
  };
  const struct {
    const char* name;
    std::function<void(FakeRemote&)> meanwhile;
    FileChanges wanted;
    Outcome outcome;
    bool is_in_review = true;
  } cases[] = {
      {"the base moves on", to_base("c"), first, kKept},
      {"the base changes the same file", to_base("a"), first, kRebuilt},
      {"another change", to_base("c"), second, kRebuilt},
      {"a reviewer adds a file", to_branch("c"), first, kKept},
      {"another change after that", to_branch("c"), second, kAddedTo},
      {"the same, with the request closed", to_branch("c"), second, kAddedTo, false},
      {"a reviewer edits the provider's file", to_branch("a"), first, kRefused},
      {"a reviewer amends the commit", amend, {{"a", "2"}}, kRefused},
      {"a reviewer's file, and another base", add_and_replace_base, second, kRefused},
      {"the change was merged and reverted", merge_and_revert, first, kRebuilt, false},
      {"a reviewer's file was merged", squash_with_addition, second, kRebuilt, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    test::FakeGit fake;
    FakeRemote& git = fake.ours();
    git.Push("main", {{"a", "0"}});
    Must(Put(fake, first, /*is_in_review=*/false));
    each.meanwhile(git);
    const std::string before = git.refs.at(kRef);

    const Result<RequestBranch> put = Put(fake, each.wanted, each.is_in_review);

    EXPECT_EQ(put.has_value(), each.outcome != kRefused);
    const FakeRemote::StoredCommit& tip = git.commits.at(git.refs.at(kRef));
    if (each.outcome == kKept || each.outcome == kRefused) {
      EXPECT_EQ(git.refs.at(kRef), before);
      continue;
    }
    EXPECT_EQ(tip.parent, each.outcome == kAddedTo ? before : git.refs.at("refs/heads/main"));
    EXPECT_TRUE(Must(ChangesMissingFrom(MemoryFiles(tip.files), each.wanted)).empty());
    if (each.outcome == kAddedTo) {
      EXPECT_EQ(tip.files, (FileMap{{"a", "0"}, {"b", "2"}, {"c", "theirs"}}));
    }
  }
}

}  // namespace
}  // namespace flux::delivery
