#include "internal/delivery/push.h"

#include <gtest/gtest.h>

#include <optional>

#include "tests/support/fake_git.h"
#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::delivery {
namespace {

using test::ErrorText;
using test::FakeGit;
using test::Must;
using test::Phrases;
using test::Says;
using test::SpecAt;
using test::TextOf;

Result<Commit> AddFile(const source::Branch& base) {
  return Commit{{{"a", base.exists ? "existing" : "new"}}, "Add a"};
}

TEST(PushDelivery, PushesOneCommitWithTheAppendix) {
  FakeGit fake;
  WarningLog warnings;
  fake.settings.message_appendix = "[ci skip]";
  const source::Revision pushed =
      Must(NewPushDelivery()->Deliver({Context(), fake.Open(), warnings}, AddFile)).revision;
  EXPECT_EQ(fake.ours().refs.at("refs/heads/main"), pushed.id);
  EXPECT_EQ(fake.ours().commits.at(pushed.id).message, "Add a\n\n[ci skip]");
  EXPECT_EQ(Must(pushed.files->Read("a")), "new");

  fake.settings.message_appendix.clear();
  Must(NewPushDelivery()->DeliverRemoval({Context(), fake.Open(), warnings}, AddFile));
  EXPECT_EQ(fake.ours().commits.rbegin()->second.message, "Add a");
}

TEST(PushDelivery, SuggestsAnotherModeOnlyForAForbiddenPush) {
  const struct {
    ErrorCode code;
    bool was_refused;
  } cases[] = {{ErrorCode::kForbidden, true},
               {ErrorCode::kUnauthenticated, true},
               {ErrorCode::kInvalid, true},
               {ErrorCode::kUnavailable, false}};
  for (const auto& each : cases) {
    FakeGit fake;
    WarningLog warnings;
    fake.ours().push_error = fake.ours().write_access_error = Error{each.code, "no"};
    const auto push = NewPushDelivery();
    const Result<Delivered> pushed = push->Deliver({Context(), fake.Open(), warnings}, AddFile);
    ASSERT_FALSE(pushed);
    EXPECT_EQ(WasRefused(pushed.error()), each.was_refused);
    EXPECT_EQ(ErrorText(pushed).contains("pull_request"), each.code == ErrorCode::kForbidden);
    const std::string removal =
        ErrorText(push->DeliverRemoval({Context(), fake.Open(), warnings}, AddFile));
    EXPECT_TRUE(removal.starts_with("Cannot push to the Git repository\nno"));
    EXPECT_EQ(removal.contains("pull_request"), each.code == ErrorCode::kForbidden);
    EXPECT_EQ(ErrorText(push->CheckAccess(Context(), fake.Open())),
              "Cannot push to the Git repository\nno");
  }
}

TEST(PushDelivery, KeepsTheRefusalOfACheck) {
  FakeGit fake;
  WarningLog warnings;
  const auto refuse = [](const source::Branch&) -> Result<Commit> {
    return Refuse("Unsafe", "why");
  };
  EXPECT_EQ(ErrorText(NewPushDelivery()->Deliver({Context(), fake.Open(), warnings}, refuse)),
            "Unsafe\nwhy");
  EXPECT_TRUE(fake.ours().commits.empty());
}

TEST(PushDelivery, PreviewsANewBranchOrPath) {
  const manifests::FilesSpec at_prod = SpecAt();
  const manifests::FilesSpec at_staging = SpecAt("./staging/");
  const struct {
    const char* name;
    const char* branch;
    const char* path;
    Phrases warning;
    const manifests::FilesSpec* previous = nullptr;
    std::optional<Error> error;
  } cases[] = {
      {"a new branch",
       "mian",
       "prod",
       {"branch will be created", "from the default branch", "Did you mean \"main\""}},
      {"a branch that has just appeared", "main", "prod"},
      {"branches that cannot be listed",
       "mian",
       "prod",
       {},
       nullptr,
       Error{ErrorCode::kUnavailable}},
      {"a create at a new path", "main", "staging"},
      {"a move to a new path", "main", "staging", {"path will be created"}, &at_prod},
      {"the path as it was", "main", "staging", {}, &at_staging},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeGit fake;
    fake.ours().Push("main", {{"prod/a", ""}});
    const source::Branch branch{each.branch, Must(fake.Open().ReadBranch(Context())).tip,
                                /*exists=*/false};
    fake.ours().read_error = each.error;
    WarningLog warnings;
    const auto preview = [&] {
      return NewPushDelivery()->PreviewDestination(Context(), fake.Open(), branch,
                                                   SpecAt(each.path), each.previous, warnings);
    };
    EXPECT_TRUE(preview());
    EXPECT_TRUE(Says(TextOf(warnings.all()), each.warning));
    fake.ours().read_error = Error{ErrorCode::kCancelled};
    EXPECT_FALSE(preview());
  }
}

}  // namespace
}  // namespace flux::delivery
