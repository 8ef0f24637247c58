#include "internal/delivery/read_only.h"

#include <gtest/gtest.h>

#include "tests/support/fake_git.h"
#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::delivery {
namespace {

using test::CommitOf;
using test::ErrorText;
using test::Fails;
using test::FakeGit;
using test::Phrases;
using test::Says;

TEST(ReadOnlyDelivery, RefusesUnlessTheBranchHasTheFiles) {
  const struct {
    const char* name;
    FileChanges changes;
    Phrases refusal;
    bool exists = true;
  } cases[] = {
      {"nothing to change"},
      {"no branch", {}, {"- the branch does not exist"}, false},
      {"other files",
       {{"a", "wanted"}, {"b", ""}},
       {"does not hold Flux's files", "branch \"main\"", "- a adds `found`; removes `wanted`",
        "- b is missing"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    forecast::PlannedCommit commit = CommitOf({{"a", "found"}}, each.changes);
    commit.base.exists = each.exists;
    EXPECT_TRUE(Says(ErrorText(NewReadOnlyDelivery()->CheckCanDeliver(commit)), each.refusal));
  }
}

TEST(ReadOnlyDelivery, NeverWritesOrAsksForWriteAccess) {
  FakeGit fake;
  fake.ours().write_access_error = Error{ErrorCode::kForbidden};
  const auto read_only = NewReadOnlyDelivery();
  WarningLog warnings;
  const auto add_file = [](const source::Branch&) { return Commit{{{"a", ""}}}; };

  EXPECT_TRUE(read_only->CheckAccess(Context(), fake.Open()));
  EXPECT_TRUE(Fails(read_only->Deliver({Context(), fake.Open(), warnings}, add_file),
                    ErrorCode::kInvalid, "makes no commit"));
  EXPECT_TRUE(Fails(read_only->DeliverRemoval({Context(), fake.Open(), warnings}, add_file),
                    ErrorCode::kInvalid, "makes no commit"));
  EXPECT_TRUE(fake.ours().commits.empty());
}

}  // namespace
}  // namespace flux::delivery
