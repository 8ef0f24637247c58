#include "internal/checks/variables.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"
#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using test::ConfigMap;
using test::Controller;
using test::FluxKustomization;
using test::ForecastWorld;
using test::FromYaml;
using test::Phrases;
using test::Says;
using test::TextOf;
using Nodes = std::vector<document::Node>;

Nodes Lenient(std::string_view args = "") {
  return {FromYaml(Controller("kustomize-controller", "v1.8.5", args))};
}
Nodes Strict(std::string_view args = "") {
  return {FromYaml(Controller("kustomize-controller", "v1.9.4", args))};
}

// The Kustomization `a` has a ConfigMap whose value is `text`.
ForecastWorld WithChild(std::string_view post_build, std::string_view text = "${zone}") {
  return {{{"prod/a.yaml", FluxKustomization("a", "a", fmt::format("postBuild: {}", post_build))},
           {"a/web.yaml", ConfigMap("web", fmt::format("key: '{}'", text))}}};
}

std::string OnUpgrade(const ForecastWorld& world) {
  return TextOf(CheckVariables(world.Run(), Lenient(), Strict()));
}

TEST(CheckVariables, WarnsOfAnUnsetVariableOnlyUnderAStrictController) {
  const forecast::Forecast forecast = WithChild("{substitute: {region: eu}}").Run();
  const Phrases warning{"will stop the sync",
                        "Kustomization ns/a:\n  - ${zone} in ConfigMap ns/web"};
  const struct {
    const char* name;
    Nodes running;
    Nodes target;
    bool becomes_strict;
    Phrases warning;
  } cases[] = {
      {"an upgrade", Lenient(), Strict(), true, warning},
      {"a first install", {}, Strict(), false, warning},
      {"already strict", Strict(), Strict(), false, warning},
      {"lenient", Lenient(), Lenient(), false, {}},
      {"the gate turned on", Lenient(),
       Lenient("--feature-gates=StrictPostBuildSubstitutions=true"), true, warning},
      {"the gate turned off",
       Lenient(),
       Strict("--feature-gates=StrictPostBuildSubstitutions=False"),
       false,
       {}},
      {"another shard", Lenient(), Strict("--watch-label-selector=shard=west"), true, {}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(BecomesStrict(each.running, each.target), each.becomes_strict);
    EXPECT_TRUE(Says(TextOf(CheckVariables(forecast, each.running, each.target)), each.warning));
  }
}

TEST(CheckVariables, CallsAVariableUnsetOnlyIfNothingCanDefineIt) {
  constexpr const char* kFromVars =
      "{substitute: {a: b}, substituteFrom: [{kind: ConfigMap, name: vars}]}";
  ForecastWorld with_live = WithChild(kFromVars, "${zone} ${forgotten}");
  with_live.AddLive(ConfigMap("vars", "zone: b"));
  const struct {
    const char* name;
    ForecastWorld world;
    Phrases on_install;
    Phrases on_upgrade;
    Phrases absent;
  } cases[] = {
      {"a value, a default and an escape",
       WithChild("{substitute: {a: b}}", "${a} ${tier:=gold} $${escaped}")},
      {"a live ConfigMap", with_live, {"${forgotten}"}, {"${forgotten}"}, {"${zone}"}},
      {"a missing ConfigMap", WithChild(kFromVars)},
      {"a missing optional ConfigMap",
       WithChild(
           "{substitute: {a: b}, substituteFrom: [{kind: ConfigMap, name: vars, optional: true}]}"),
       {},
       {"could not be checked", "no value until ConfigMap ns/vars"},
       {"stop"}},
      {"a source that cannot be read",
       {{{"prod/a.yaml", FluxKustomization("a", "", "sourceRef: {kind: OCIRepository}")},
         {"prod/b.yaml",
          FluxKustomization("b", "",
                            "sourceRef: {kind: OCIRepository}, postBuild: {substitute: {a: b}}")}}},
       {},
       {"could not be checked", "Kustomization ns/b: "},
       {"Kustomization ns/a: "}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(
        Says(TextOf(CheckVariables(each.world.Run(), {}, Strict())), each.on_install, each.absent));
    EXPECT_TRUE(Says(OnUpgrade(each.world), each.on_upgrade, each.absent));
  }
}

TEST(CheckVariables, ListsAtMostTenKustomizations) {
  ForecastWorld world{{{"a/web.yaml", ConfigMap("web", "key: '${zone}'")}}};
  for (int i = 10; i <= 20; ++i) {
    world.files[fmt::format("prod/{}.yaml", i)] =
        FluxKustomization(fmt::format("k{}", i), "a", "postBuild: {substitute: {a: b}}");
  }
  EXPECT_TRUE(Says(OnUpgrade(world), {"ns/k19", "11 in all"}, {"ns/k20"}));
}

TEST(CheckVariables, NamesAnInvalidVariableWhereverItIsDefined) {
  constexpr const char* kFromVars = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
  const std::string vars = ConfigMap("vars", "cluster-name: hidden, fine_1: a");
  ForecastWorld live{{{"prod/web.yaml", ConfigMap("web")}}, kFromVars};
  live.AddLive(vars);
  const struct {
    const char* name;
    ForecastWorld world;
    const char* line;
  } cases[] = {
      {"substitute", WithChild("{substitute: {cluster-name: hidden, zone: a}}"),
       "\"cluster-name\", of Kustomization ns/a"},
      {"a ConfigMap in Git",
       {{{"prod/a.yaml", FluxKustomization("a", "a", kFromVars)},
         {"prod/vars.yaml", vars},
         {"a/web.yaml", ConfigMap("web")}}},
       "\"cluster-name\", of Kustomization ns/a"},
      {"a live ConfigMap of the root", live, "\"cluster-name\", of Kustomization ns/ns"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(
        Says(OnUpgrade(each.world), {"name is not valid", each.line}, {"hidden", "fine_1"}));
  }
}

}  // namespace
}  // namespace flux::checks
