#include "internal/checks/pruning.h"

#include <gmock/gmock.h>

#include "tests/support/forecast_world.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ConfigMap;
using test::FluxKustomization;
using test::ForecastWorld;
using test::FromYaml;
using testing::HasSubstr;

// Puts what `world` builds in its cluster.
void Sync(ForecastWorld& world) {
  for (const auto& [ref, holding] : world.Run().kustomizations) {
    Node live = holding.kustomization;
    const auto add = [&](const kube::ObjectRef& object) {
      const std::string id =
          fmt::format("{}_{}_{}_{}", object.ns, object.name, object.group(), object.kind);
      live.Ensure({"status", "inventory", "entries"}).Append(Node::Map({{"id", id}, {"v", "v1"}}));
    };
    for (const kube::ObjectRef& object : holding.objects) {
      if (!holding.unnamed.contains(object)) add(object);
    }
    if (holding.unknown || !holding.unnamed.empty()) add({"v1", "Secret", "ns", "real-name"});
    world.kustomizations[ref] = std::move(live);
  }
}

// The names of the objects at risk, then "?" for each unknown.
std::string RisksOf(const ForecastWorld& before, const ForecastWorld& after) {
  const Risks risks = FindRisks(
      {before.kustomizations, before.Run(), after.Run(), {}, test::KustomizationRef("ns")});
  std::vector<std::string> names;
  for (const Loss& loss : risks.losses) names.push_back(loss.object.name);
  names.insert(names.end(), risks.unknowns.size(), "?");
  return Join(names, " ");
}

std::string SopsSecret(std::string_view ciphertext) {
  return fmt::format(
      "{{apiVersion: v1, kind: Secret, metadata: {{name: vars, namespace: ns}}, "
      "stringData: {{team: 'ENC[AES256_GCM,data:{}]'}}, sops: {{mac: x}}}}",
      ciphertext);
}

ForecastWorld Fleet() {
  ForecastWorld world{
      {{"prod/apps.yaml", FluxKustomization("apps", "apps")},
       {"prod/team.yaml", ConfigMap("team-${env}")},
       {"apps/web.yaml", ConfigMap("web")},
       {"apps/db.yaml", ConfigMap("db")},
       {"prod/remote.yaml", FluxKustomization("remote", "remote")},
       {"remote/kustomization.yaml", "resources: [https://127.0.0.1:1/x.yaml, ../base]"},
       {"base/kustomization.yaml", "resources: [a.yaml]"},
       {"base/a.yaml", ConfigMap("a")},
       {"prod/vars.yaml", SopsSecret("one")},
       {"prod/config/kustomization.yaml",
        "configMapGenerator: [{name: c, namespace: ns, literals: [a=1]}]"},
       {"prod/sealed.yaml",
        FluxKustomization("sealed", "sealed",
                          "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}")},
       {"sealed/named.yaml", ConfigMap("of-${team}")},
       {"prod/vendored.yaml", FluxKustomization("vendored", "vendor")},
       {"prod/oci.yaml",
        FluxKustomization("oci", "", "sourceRef: {kind: OCIRepository, name: oci}")},
       {"prod/source.yaml",
        "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: "
        "{name: oci, namespace: ns}, spec: {interval: 1m, ref: {tag: v1}}}"}},
      "postBuild: {substitute: {env: prod}}",
      "recurseSubmodules: true",
      {{"vendor", "abc"}}};
  Sync(world);
  return world;
}

void Edit(ForecastWorld& world, const std::string& path, std::string_view from,
          std::string_view to) {
  world.files.at(path) = ReplaceAll(world.files.at(path), from, to);
}

TEST(FindRisks, NamesWhatAChangeTakesAwayAndWhatItMakesUnknown) {
  struct Case {
    const char* name;
    std::function<void(ForecastWorld&)> change;
    const char* risks;
  };
  const std::vector<Case> cases{
      {"nothing", [](auto&) {}, ""},
      {"a file that nothing builds", [](auto& w) { w.files["base/unused.yaml"] = "x"; }, ""},
      {"a new workload", [](auto& w) { w.files["sealed/new.yaml"] = ConfigMap("new"); }, ""},
      {"a generator's literal",
       [](auto& w) { Edit(w, "prod/config/kustomization.yaml", "a=1", "a=2"); }, ""},
      {"a child's file", [](auto& w) { w.files.erase("apps/db.yaml"); }, "db"},
      {"a child", [](auto& w) { w.files.erase("prod/apps.yaml"); }, "apps"},
      {"an ignore file", [](auto& w) { w.files["apps/.sourceignore"] = "db.yaml"; }, "db"},
      {"a variable", [](auto& w) { w.root_spec = "postBuild: {substitute: {env: dev}}"; },
       "team-prod"},
      {"a child's path", [](auto& w) { Edit(w, "prod/apps.yaml", "path: apps", "path: base"); },
       "db web"},
      {"a path that is missing",
       [](auto& w) { Edit(w, "prod/apps.yaml", "path: apps", "path: x"); }, "?"},
      {"a base of an unknown build", [](auto& w) { w.files["base/a.yaml"] = ConfigMap("b"); }, "?"},
      {"an encrypted variable", [](auto& w) { w.files["prod/vars.yaml"] = SopsSecret("two"); },
       "?"},
      {"a submodule's commit", [](auto& w) { w.submodules["vendor"] = "def"; }, "?"},
      {"submodules turned off", [](auto& w) { w.source_spec = ""; }, "?"},
      {"another source's tag", [](auto& w) { Edit(w, "prod/source.yaml", "v1}", "v2}"); }, "?"},
      {"another source's interval", [](auto& w) { Edit(w, "prod/source.yaml", "1m", "5m"); }, ""},
      {"a whole copy of an unknown build",
       [](auto& w) {
         w.files["copy/kustomization.yaml"] = w.files.at("remote/kustomization.yaml");
         Edit(w, "prod/remote.yaml", "path: remote", "path: copy");
       },
       ""}};
  const ForecastWorld before = Fleet();
  for (const Case& each : cases) {
    ForecastWorld after = before;
    each.change(after);
    EXPECT_EQ(RisksOf(before, after), each.risks) << each.name;
  }
}

TEST(FindRisks, DoesNotBlameAChangeForAnEarlierCommit) {
  ForecastWorld world = Fleet();
  world.files.erase("apps/db.yaml");
  EXPECT_EQ(RisksOf(world, world), "");
}

TEST(FindRisks, SeesWhatOldSettingsWouldPruneFromNewFiles) {
  const ForecastWorld before = Fleet();
  ForecastWorld after = before;
  after.files["v2/web.yaml"] = ConfigMap("web");
  after.files["v2/db.yaml"] = ConfigMap("db");
  after.files.erase("apps/db.yaml");
  Edit(after, "prod/apps.yaml", "path: apps", "path: v2");
  const forecast::Forecast old_forecast = before.Run();
  const forecast::Forecast new_forecast = after.Run();
  const auto transient_losses =
      test::Must(forecast::ForecastTransientLosses(Context(), {.live = before.kustomizations,
                                                               .before = old_forecast,
                                                               .after = new_forecast,
                                                               .root = test::KustomizationRef("ns"),
                                                               .files_change = true}));

  const Risks risks =
      FindRisks({before.kustomizations, old_forecast, new_forecast, transient_losses});

  ASSERT_EQ(risks.losses.size(), 1U);
  EXPECT_EQ(risks.losses[0].object.name, "db");
  EXPECT_THAT(risks.losses[0].cause, HasSubstr("Kustomization ns/apps could prune these"));
}

TEST(FindRisks, SeesWhatALiveSpecThatGitLacksWouldPrune) {
  ForecastWorld before = Fleet();
  Edit(before, "prod/apps.yaml", "path: apps", "path: base");  // the root has failed to apply this
  ForecastWorld after = before;
  after.source_spec += ", ignore: db.yaml";
  const forecast::Forecast old_forecast = before.Run();
  const forecast::Forecast new_forecast = after.Run();
  const auto transient_losses = test::Must(forecast::ForecastTransientLosses(
      Context(),
      {before.kustomizations, old_forecast, new_forecast, test::KustomizationRef("ns")}));

  const Risks risks =
      FindRisks({before.kustomizations, old_forecast, new_forecast, transient_losses});

  ASSERT_EQ(risks.losses.size(), 1U);
  EXPECT_EQ(risks.losses[0].object.name, "db");
}

TEST(WouldBeDeleted, HonoursMarksAndTheKustomizationThatHasTheObjectNow) {
  const auto live = [](std::string_view labels, std::string_view more = "") {
    return FromYaml(
        fmt::format("metadata: {{labels: {{kustomize.toolkit.fluxcd.io/namespace: ns, {}}}, {}}}",
                    labels, more));
  };
  const Loss pruned{{}, test::KustomizationRef("apps")};
  constexpr const char* kMarked =
      "kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/prune: disabled";
  EXPECT_TRUE(WouldBeDeleted(pruned, live("kustomize.toolkit.fluxcd.io/name: apps")));
  EXPECT_FALSE(WouldBeDeleted(pruned, live("kustomize.toolkit.fluxcd.io/name: other")));
  EXPECT_FALSE(WouldBeDeleted(pruned, live(kMarked)));
  EXPECT_FALSE(WouldBeDeleted(pruned, Node()));

  // The provider's own mark does not stop the provider. The same label from Git does.
  EXPECT_TRUE(WouldBeDeleted({}, live(kMarked)));
  EXPECT_FALSE(WouldBeDeleted(
      {}, live(kMarked,
               "managedFields: [{manager: kustomize-controller, fieldsV1: {'f:metadata': "
               "{'f:labels': {'f:kustomize.toolkit.fluxcd.io/prune': {}}}}}]")));
}

}  // namespace
}  // namespace flux::checks
