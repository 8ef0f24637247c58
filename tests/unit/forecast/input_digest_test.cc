#include "internal/forecast/input_digest.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"

namespace flux::forecast {
namespace {

using test::FluxKustomization;
using test::ForecastWorld;
using test::FromYaml;
using test::Must;

std::string DigestOf(const ForecastWorld& world, std::string_view path = "app") {
  return Must(DigestInputFiles(Context(), world.Artifact(),
                               FromYaml(FluxKustomization("a", path, "components: [../part]")),
                               "app/flux"));
}

ForecastWorld Repository() {
  return {.files = {{"app/web.yaml", "a"},
                    {"app/sub/kustomization.yaml",
                     "resources: [../../base, ../../vendor, ../../../outside, .]\n"
                     "configMapGenerator: [{files: [key=data.txt]}]\ntransformers: [patcher.yaml]"},
                    {"app/sub/patcher.yaml", "{apiVersion: builtin, path: patch.txt}"},
                    {"base/a.yaml", "a"}},
          .source_spec = "recurseSubmodules: true",
          .submodules = {{"vendor", "abc"}}};
}

TEST(DigestInputFiles, ChangesWithEveryFileThatABuildCouldRead) {
  const struct {
    const char* name;
    const char* written;
    bool changes;
  } cases[] = {
      {"a manifest", "app/web.yaml", true},
      {"a new manifest in a subdirectory", "app/new/a.yml", true},
      {"a kustomization file", "app/sub/kustomization.yaml", true},
      {"a base", "base/a.yaml", true},
      {"a generator's file", "app/sub/data.txt", true},
      {"a transformer's file", "app/sub/patch.txt", true},
      {"a component", "part/kustomization.yaml", true},
      {"a README", "app/README.md", false},
      {"a file that the kustomization does not list", "app/sub/unlisted.yaml", false},
      {"another path", "other/a.yaml", false},
      {"the skipped directory", "app/flux/gotk-sync.yaml", false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    ForecastWorld world = Repository();
    world.files[each.written] = "edited";
    EXPECT_EQ(DigestOf(world) != DigestOf(Repository()), each.changes);
  }
}

TEST(DigestInputFiles, ChangesWithASubmodulesCommit) {
  ForecastWorld world = Repository();
  world.submodules["vendor"] = "def";
  EXPECT_NE(DigestOf(world), DigestOf(Repository()));
}

TEST(DigestInputFiles, IsTheSameForACompleteCopy) {
  ForecastWorld world = Repository();
  for (const auto& [path, content] : Repository().files) {
    if (path.starts_with("app/")) world.files["copy" + path.substr(3)] = content;
  }
  EXPECT_EQ(DigestOf(world, "copy"), DigestOf(world));
  world.files.erase("copy/web.yaml");
  EXPECT_NE(DigestOf(world, "copy"), DigestOf(world));
}

}  // namespace
}  // namespace flux::forecast
