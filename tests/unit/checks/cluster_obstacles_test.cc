#include "internal/checks/cluster_obstacles.h"

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "tests/support/messages.h"
#include "tests/support/objects.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ConfigMapRef;
using test::ErrorText;
using test::Marked;
using test::Patched;
using test::RootObject;
using test::Says;
using test::SourceObject;
using test::Stub;

TEST(CheckNothingIsTerminating, NamesEachObjectAndItsFinalizers) {
  const std::vector terminating{RootObject("metadata: {finalizers: [a/b]}"), SourceObject()};
  EXPECT_TRUE(Says(
      ErrorText(CheckNothingIsTerminating(terminating)),
      {"still being deleted", "- Kustomization ns/ns (finalizers: a/b)", "- GitRepository ns/ns"}));
  EXPECT_TRUE(CheckNothingIsTerminating({}));
}

TEST(CheckRejectedUpdate, ReplacesOnlyAForcedObjectThatCanBeCreatedAgain) {
  const Node plain = Stub(ConfigMapRef("a"));
  const Node forced = Patched(plain, Marked("force: enabled"));
  const Node forced_namespace = Stub(cluster::NamespaceRef("a"), Marked("force: enabled"));
  const Error invalid{ErrorCode::kInvalid, "bad"};
  const Error forbidden{ErrorCode::kForbidden, "no"};
  const struct {
    const char* name;
    cluster::PendingObject object;
    const char* outcome;
    std::optional<Error> if_new;
    const char* root = "";
  } cases[] = {
      {"not forced", {plain, plain}, "refused with advice"},
      {"forced in Git", {forced, plain}, "replaced"},
      {"forced in the cluster", {plain, forced}, "replaced"},
      {"forced by the root", {plain, plain}, "replaced", {}, "spec: {force: true}"},
      {"a forced Namespace", {forced_namespace, forced_namespace}, "refused"},
      {"forced, and invalid as a new object", {forced, plain}, "refused", invalid},
      {"forced, and forbidden as a new object", {forced, plain}, "refused", forbidden},
      {"invalid as a new object", {plain, plain}, "refused", invalid},
      {"a pending hand-over", {.built = forced, .needs_hand_over = true}, "updated"},
      {"a hand-over, and no right to create",
       {.built = plain, .needs_hand_over = true},
       "updated",
       forbidden},
      {"a hand-over of an invalid object",
       {.built = plain, .needs_hand_over = true},
       "refused",
       invalid},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Result<bool> replaces =
        CheckRejectedUpdate(each.object, RootObject(each.root),
                            {ErrorCode::kInvalid, "field is immutable"}, each.if_new);
    if (replaces) {
      EXPECT_STREQ(*replaces ? "replaced" : "updated", each.outcome);
      continue;
    }
    EXPECT_TRUE(Says(ErrorText(replaces), {"cannot take an object", "field is immutable"}));
    EXPECT_STREQ(ErrorText(replaces).contains("force: enabled") ? "refused with advice" : "refused",
                 each.outcome);
  }
}

}  // namespace
}  // namespace flux::checks
