#include "internal/checks/unlisted_files.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"
#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using test::ConfigMap;
using test::FluxKustomization;
using test::ForecastWorld;
using test::Says;
using test::TextOf;

TEST(FindUnreadManifests, FindsManifestsThatNoBuildReads) {
  const ForecastWorld healthy{
      {{"prod/ns/kustomization.yaml", "resources: [child.yaml, oci.yaml]"},
       {"prod/ns/child.yaml", FluxKustomization("child", "prod/ns/sub")},
       {"prod/ns/oci.yaml", FluxKustomization("oci", "", "sourceRef: {kind: OCIRepository}")},
       {"prod/ns/sub/web.yaml", ConfigMap("web")},
       {"prod/ns/forgotten.yaml", ConfigMap("forgotten")}}};
  ForecastWorld broken = healthy;
  broken.files["prod/kustomization.yaml"] = "resources: [missing.yaml, ns/forgotten.yaml]";
  const struct {
    const char* name;
    const ForecastWorld& world;
    const char* path;
    bool is_unread;
  } cases[] = {
      {"listed", healthy, "prod/ns/child.yaml", false},
      {"read by a child", healthy, "prod/ns/sub/web.yaml", false},
      {"unlisted YAML", healthy, "prod/ns/forgotten.yaml", true},
      {"unlisted .yml", healthy, "prod/ns/patch.yml", true},
      {"unlisted JSON", healthy, "prod/ns/patch.json", true},
      {"hidden", healthy, "prod/ns/.sops.yaml", false},
      {"not a manifest", healthy, "prod/ns/README.md", false},
      {"inside a failed build", broken, "prod/ns/forgotten.yaml", false},
      {"outside a failed build", broken, "other/a.yaml", true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(FindUnreadManifests(each.world.Run(), {each.path}).contains(each.path),
              each.is_unread);
  }
}

TEST(WarnOfUnlistedFiles, ListsTheFiles) {
  EXPECT_EQ(TextOf(WarnOfUnlistedFiles({})), "");
  EXPECT_TRUE(Says(TextOf(WarnOfUnlistedFiles({"a.yaml", "b.yaml"})),
                   {"Nothing lists an additional file", "\n  - a.yaml\n  - b.yaml\n"}));
}

}  // namespace
}  // namespace flux::checks
