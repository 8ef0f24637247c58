#include "internal/forecast/forecast.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"

namespace flux::forecast {
namespace {

using test::ConfigMap;
using test::FluxKustomization;
using test::FluxSource;
using test::ForecastWorld;
using test::FromYaml;
using test::Predicted;
constexpr const char* kFromVars = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";

TEST(ForecastTree, PredictsTheObjectsOfEachKustomization) {
  const FileMap::value_type child{"prod/a.yaml", FluxKustomization("a", "a", kFromVars)};
  const FileMap::value_type web{"a/web.yaml", ConfigMap("web-${env}")};
  const std::string live_vars = ConfigMap("vars", "env: live");
  const struct {
    const char* name;
    FileMap files;
    const char* objects_of_a;
    std::string live;
  } cases[] = {
      {"a grandchild, with its parent's settings and an ignore file",
       {{"prod/p.yaml", FluxKustomization("p", "p", "namePrefix: x-")},
        {"p/q.yaml", FluxKustomization("q", "q")},
        {"q/a.yaml", FluxKustomization("a", "a", "nameSuffix: -y")},
        {"a/web.yaml", ConfigMap("web")},
        {"a/db.yaml", ConfigMap("db")},
        {"a/.sourceignore", "db.yaml"}},
       "web-y"},
      {"a child for another cluster",
       {{"prod/p.yaml", FluxKustomization("p", "p", "kubeConfig: {secretRef: {name: far}}")},
        {"p/a.yaml", FluxKustomization("a", "a")}},
       "absent"},
      {"a child that contains itself", {{"prod/a.yaml", FluxKustomization("a", "prod")}}, "a"},
      {"a Kustomization made by hand",
       {{"own/db.yaml", ConfigMap("db")}},
       "db",
       FluxKustomization("a", "own")},
      {"the spec in Git replaces the live one",
       {{"prod/a.yaml", FluxKustomization("a", "new")}, {"new/db.yaml", ConfigMap("db")}},
       "db",
       FluxKustomization("a", "old")},
      {"live variables", {child, web}, "web-live", live_vars},
      {"variables that the parent declares",
       {child, web, {"prod/vars.yaml", ConfigMap("vars", "env: git")}},
       "web-git",
       live_vars},
      {"variables that a later sibling declares",
       {child,
        web,
        {"prod/z.yaml", FluxKustomization("z", "z")},
        {"z/vars.yaml", ConfigMap("vars", "env: git")}},
       "web-git",
       live_vars},
      {"substitute overrides substituteFrom",
       {web,
        {"prod/a.yaml", FluxKustomization("a", "a",
                                          "postBuild: {substitute: {env: own}, substituteFrom: "
                                          "[{kind: ConfigMap, name: vars}]}")}},
       "web-own",
       live_vars},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    ForecastWorld world{each.files};
    if (!each.live.empty()) world.AddLive(each.live);
    EXPECT_EQ(Predicted(world.Run(), "a"), each.objects_of_a);
  }
}

TEST(ForecastTree, SaysWhyAForecastIsUnknown) {
  ForecastWorld world{.source_spec =
                          "recurseSubmodules: true, include: [{repository: {name: x}, toPath: "
                          "shared/x}, {repository: {name: more}}]",
                      .submodules = {{"vendor", "abc"}}};
  world.AddLive(FluxSource("OCIRepository", "oci"));
  world.AddLive(FluxSource("GitRepository", "far"));
  const struct {
    const char* name;
    const char* spec;
    const char* reason;
  } cases[] = {
      {"a missing path", "path: nowhere", "there is no directory \"nowhere\""},
      {"a missing source", "sourceRef: {kind: Bucket}", "its source, Bucket ns/ns, does not exist"},
      {"an unreachable registry", "sourceRef: {kind: OCIRepository, name: oci}",
       "it reads OCIRepository ns/oci: no route"},
      {"an unreachable repository", "sourceRef: {name: far}",
       "it reads GitRepository ns/far: no route"},
      {"a submodule", "path: vendor/apps", "comes from a submodule"},
      {"an included repository", "path: shared", "\"shared/x\" comes from"},
      {"an included repository with no toPath", "path: more", "\"more\" comes from"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    world.files["prod/a.yaml"] = FluxKustomization("a", "", each.spec);
    const std::string predicted = Predicted(world.Run(), "a");
    EXPECT_TRUE(predicted.starts_with("unknown: ") && predicted.contains(each.reason)) << predicted;
  }
}

TEST(ForecastTree, GivesUpOnVariablesThatChangeWithEverySync) {
  ForecastWorld world{{{"prod/vars.yaml", ConfigMap("vars", "v: 'x${v}'")}}, kFromVars};
  world.AddLive(ConfigMap("vars", "v: x"));
  EXPECT_EQ(Predicted(world.Run(), "ns"),
            "unknown: ConfigMap ns/vars changes with every sync, so the forecast does not settle");
}

TEST(ForecastTree, StopsAtItsLimit) {
  ForecastWorld world{{{"prod/web.yaml", ConfigMap("web")}}};
  Node live = FromYaml(FluxKustomization("", "nowhere"));
  for (int i = 1; i <= 20'000; ++i) {
    live.Ensure({"metadata", "name"}) = fmt::format("k{:05}", i);
    world.kustomizations[ObjectRef::Of(live)] = live;
  }
  const Forecast forecast = world.Run();
  EXPECT_EQ(Predicted(forecast, "k19999"), "unknown: there is no directory \"nowhere\"");
  EXPECT_EQ(Predicted(forecast, "k20000"),
            "unknown: the provider forecasts at most 20000 Kustomizations");
}

TEST(ContainsOrReplaces, MatchesAGeneratedObjectUnderAnotherHash) {
  const ObjectRefs built{{"v1", "ConfigMap", "ns", "a"},
                         {"v1", "ConfigMap", "ns", "c-bbbbbbbbbb"},
                         {"v1", "ConfigMap", "ns", "d-x-bbbbbbbbbb"},
                         {"v1", "Service", "ns", "c-bbbbbbbbbb"}};
  const struct {
    const char* name;
    ObjectRef ref;
    bool is_found;
  } cases[] = {
      {"the same name", {"v1", "ConfigMap", "ns", "a"}, true},
      {"another hash", {"v1", "ConfigMap", "ns", "c-2456789ghk"}, true},
      {"another namespace", {"v1", "ConfigMap", "other", "c-2456789ghk"}, false},
      {"another generator", {"v1", "ConfigMap", "ns", "d-2456789ghk"}, false},
      {"a suffix that is too short", {"v1", "ConfigMap", "ns", "c-2456789gh"}, false},
      {"a suffix that is a word", {"v1", "ConfigMap", "ns", "c-production"}, false},
      {"a kind that is never generated", {"v1", "Service", "ns", "c-2456789ghk"}, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(ContainsOrReplaces(built, each.ref), each.is_found);
  }
}

TEST(HaveSameSettings, ComparesOnlyWhatAffectsTheBuild) {
  const KustomizationForecast base{.kustomization = FromYaml(FluxKustomization("a", "a")),
                                   .variables = Variables()};
  const struct {
    const char* name;
    const char* spec;
    bool is_same;
    std::optional<Variables> variables;
  } cases[] = {
      {"the interval", "interval: 1h", true},
      {"the path's spelling", "path: ./a/", true},
      {"the path", "path: b", false},
      {"the target namespace", "targetNamespace: b", false},
      {"postBuild", kFromVars, false},
      {"a variable's value", "", false, Variables{{{"a", "b"}}}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(
        HaveSameSettings(base, {.kustomization = FromYaml(FluxKustomization("a", "a", each.spec)),
                                .variables = each.variables}),
        each.is_same);
  }
}

TEST(ForecastTree, SubstitutesTheRootsVariablesInItsOwnSpec) {
  const ForecastWorld world{{{"eu/web.yaml", ConfigMap("web")}},
                            "path: '${region}', postBuild: {substitute: {region: eu}}"};
  EXPECT_EQ(Predicted(world.Run(), "ns"), "web");
}

}  // namespace
}  // namespace flux::forecast
