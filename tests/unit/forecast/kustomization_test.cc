#include "internal/forecast/kustomization.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"

namespace flux::forecast {
namespace {

using test::ConfigMap;
using test::ForecastWorld;
using test::KustomizationRef;
using test::NamesOf;

KustomizationForecast RootOf(const ForecastWorld& world) {
  return world.Run().kustomizations.at(KustomizationRef("ns"));
}

TEST(ForecastKustomization, SubstitutesVariablesInNames) {
  const struct {
    const char* name;
    const char* post_build;
    const char* objects;
    const char* unset;
  } cases[] = {
      {"no postBuild", "null", "a${b:=c}${d}", ""},
      {"values", "{substitute: {b: x, d: z}}", "axz", ""},
      {"a default and an unset variable", "{substitute: {other: x}}", "ac",
       "${d} in ConfigMap ns/a${b:=c}${d}"},
      {"no variable at all", "{substituteFrom: [{kind: Secret, name: vars, optional: true}]}",
       "a${b:=c}${d}", ""},
      {"no variable, but the strategy Always", "{substituteStrategy: Always}", "ac",
       "${d} in ConfigMap ns/a${b:=c}${d}"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const KustomizationForecast root = RootOf({{{"prod/a.yaml", ConfigMap("a${b:=c}${d}")}},
                                               fmt::format("postBuild: {}", each.post_build)});
    EXPECT_EQ(NamesOf(root.objects), each.objects);
    EXPECT_EQ(Join(root.unset_variables, ", "), each.unset);
  }
}

TEST(ForecastKustomization, FindsObjectsThatOnlyTheClusterCanName) {
  const auto generated = [](std::string_view value) -> FileMap {
    return {{"prod/kustomization.yaml", "secretGenerator: [{name: s, files: [key]}]"},
            {"prod/key", std::string(value)}};
  };
  const struct {
    const char* name;
    FileMap files;
    bool is_unnamed;
  } cases[] = {
      {"an unreadable variable in the name", {{"prod/a.yaml", ConfigMap("a-${b}")}}, true},
      {"an unreadable variable in the data", {{"prod/a.yaml", ConfigMap("a", "k: '${b}'")}}, false},
      {"an encrypted name", {{"prod/a.yaml", ConfigMap("ENC[AES256_GCM,data:a]")}}, true},
      {"a hash of ciphertext", generated("ENC[AES256_GCM,data:a]"), true},
      {"a hash of plain text", generated("a"), false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const KustomizationForecast root =
        RootOf({each.files, "postBuild: {substituteFrom: [{kind: Secret, name: missing}]}"});
    EXPECT_EQ(root.objects.size(), 1U);
    EXPECT_EQ(root.unnamed.size(), each.is_unnamed ? 1U : 0U);
  }
}

TEST(ForecastKustomization, BuildsFluxsOwnDirectoryWhenThePathDoesNotBuild) {
  ForecastWorld world{{{"prod/ns/own.yaml", ConfigMap("own")},
                       {"prod/web.yaml", ConfigMap("web")},
                       {"prod/broken.yaml", "kind: ["}}};
  const KustomizationForecast root = RootOf(world);
  EXPECT_TRUE(root.unknown.has_value());
  EXPECT_EQ(NamesOf(root.objects), "own");

  world.files["prod/ns/own.yaml"] = ConfigMap("edited");
  EXPECT_EQ(RootOf(world).input, root.input);
  world.root_spec = "postBuild: {substitute: {a: b}}";
  EXPECT_NE(RootOf(world).input, root.input);
}

}  // namespace
}  // namespace flux::forecast
