#include "internal/forecast/planned_change.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"
#include "tests/support/objects.h"

namespace flux::forecast {
namespace {

using test::ConfigMapRef;
using test::NamesOf;
using test::Stub;

TEST(FindOwnedObjects, KeepsAListedObjectUntilTheCommitIsMerged) {
  DesiredState desired{.build = {"ns",
                                 {Stub(ConfigMapRef("ours")), Stub(ConfigMapRef("leaving")),
                                  Stub(ConfigMapRef("theirs"))},
                                 {"ours.yaml", "leaving.yaml", "theirs.yaml"}}};
  const FileMap files{{"ours.yaml", ""}};
  const ObjectRefs listed{ConfigMapRef("leaving"), ConfigMapRef("gone")};
  EXPECT_EQ(NamesOf(FindOwnedObjects(desired, files, listed)), "ours");
  desired.unmerged.emplace();
  EXPECT_EQ(NamesOf(FindOwnedObjects(desired, files, listed)), "leaving ours");
}

TEST(FindDelistedObjects, AreThoseOfAUsersFileThatIsNoLongerRead) {
  const FluxBuild before{"ns", {Stub(ConfigMapRef("a"))}, {"a.yaml"}};
  const struct {
    const char* name;
    FluxBuild after;
    const char* delisted;
    FileMap recorded;
  } cases[] = {
      {"the user's file", {}, "a"},
      {"the provider's file", {}, "", {{"a.yaml", ""}}},
      {"a renamed object", {"ns", {Stub(ConfigMapRef("x-a"))}, {"a.yaml"}}, ""},
      {"an object that another file now has", {"ns", before.objects, {"b.yaml"}}, ""},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(
        NamesOf(FindDelistedObjects(before, each.after, manifests::RecordFiles(each.recorded))),
        each.delisted);
  }
}

}  // namespace
}  // namespace flux::forecast
