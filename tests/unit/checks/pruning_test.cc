#include "internal/checks/pruning.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"
#include "tests/support/messages.h"

namespace flux::checks {
namespace {

using document::Node;
using test::ConfigMap;
using test::ErrorText;
using test::FluxKustomization;
using test::FluxSource;
using test::ForecastWorld;
using test::FromYaml;
using test::KustomizationRef;
using test::Must;
using test::Phrases;
using test::Says;
using test::TextOf;

void AddToInventory(const kube::ObjectRef& object, Node& kustomization) {
  const std::string id =
      fmt::format("{}_{}_{}_{}", object.ns, object.name, object.group(), object.kind);
  kustomization.Ensure({"status", "inventory", "entries"})
      .Append(Node::Map({{"id", id}, {"v", "v1"}}));
}

// Gives each Kustomization the inventory that a sync would.
void Sync(ForecastWorld& world) {
  for (const auto& [ref, predicted] : world.Run().kustomizations) {
    Node live = predicted.kustomization;
    for (const kube::ObjectRef& object : predicted.objects) {
      if (!predicted.unnamed.contains(object)) AddToInventory(object, live);
    }
    if (predicted.unknown || !predicted.unnamed.empty()) {
      AddToInventory({"v1", "Secret", "ns", "real-name"}, live);
    }
    world.kustomizations[ref] = std::move(live);
  }
}

// The names of the lost objects, then "?" and the Kustomization's name for each unknown.
std::string Summarize(const Risks& risks) {
  std::vector<std::string> names;
  for (const Loss& loss : risks.losses) names.push_back(loss.object.name);
  for (std::string_view unknown : risks.unknowns) {
    ConsumePrefix(unknown, "Kustomization ns/");
    names.push_back(fmt::format("?{}", unknown.substr(0, unknown.find(','))));
  }
  return Join(names, " ");
}

std::string SopsSecret(std::string_view ciphertext) {
  return fmt::format(
      "{{apiVersion: v1, kind: Secret, metadata: {{name: vars, namespace: ns}}, "
      "stringData: {{team: 'ENC[AES256_GCM,data:{}]'}}, sops: {{mac: x}}}}",
      ciphertext);
}

// A synced cluster with a Kustomization for each kind of input.
ForecastWorld Fleet() {
  ForecastWorld world{
      {{"prod/apps.yaml", FluxKustomization("apps", "apps")},
       {"prod/team.yaml", ConfigMap("team-${env}")},
       {"apps/web.yaml", ConfigMap("web")},
       {"apps/db.yaml", ConfigMap("db")},
       {"prod/remote.yaml", FluxKustomization("remote", "remote")},
       {"remote/kustomization.yaml", "resources: [https://example.invalid/v1/x.yaml, ../base]"},
       {"base/kustomization.yaml", "resources: [a.yaml]"},
       {"base/a.yaml", ConfigMap("a")},
       {"prod/vars.yaml", SopsSecret("one")},
       {"prod/config/kustomization.yaml",
        "configMapGenerator: [{name: c, namespace: ns, literals: [a=1]}]"},
       {"prod/sealed.yaml",
        FluxKustomization("sealed", "sealed",
                          "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}")},
       {"sealed/named.yaml", ConfigMap("of-${team}")},
       {"prod/region.yaml", ConfigMap("region", "region: eu")},
       {"prod/infra.yaml", FluxKustomization("infra", "infra")},
       {"infra/cache.yaml",
        FluxKustomization("cache", "cache",
                          "postBuild: {substituteFrom: [{kind: ConfigMap, name: region}]}")},
       {"cache/cache.yaml", ConfigMap("cache-${region}")},
       {"prod/keeper.yaml", FluxKustomization("keeper", "keeper", "prune: false")},
       {"keeper/one.yaml", ConfigMap("one")},
       {"keeper/two.yaml", ConfigMap("two")},
       {"manual/job.yaml", ConfigMap("job")},
       {"manual/report.yaml", ConfigMap("report")},
       {"prod/vendored.yaml", FluxKustomization("vendored", "vendor")},
       {"prod/oci.yaml",
        FluxKustomization("oci", "", "sourceRef: {kind: OCIRepository, name: oci}")},
       {"prod/source.yaml", FluxSource("OCIRepository", "oci", "interval: 1m, ref: {tag: v1}")}},
      "postBuild: {substitute: {env: prod}}",
      "recurseSubmodules: true",
      {{"vendor", "abc"}}};
  world.AddLive(FluxKustomization("manual", "manual"));
  world.AddLive(FluxSource("GitRepository", "elsewhere"));
  Sync(world);
  return world;
}

void Edit(ForecastWorld& world, const std::string& path, std::string_view from,
          std::string_view to) {
  EXPECT_TRUE(world.files.at(path).contains(from));
  world.files.at(path) = ReplaceAll(world.files.at(path), from, to);
}

TEST(FindRisks, NamesWhatAChangeDeletesAndWhatItMakesUnknown) {
  using W = ForecastWorld;
  const struct {
    const char* name;
    void (*change)(W&);
    const char* risks;
    Phrases refusal;
  } cases[] = {
      {"nothing", [](W&) {}, ""},
      {"a file that nothing builds", [](W& w) { w.files["base/unused.yaml"] = "x"; }, ""},
      {"a new workload", [](W& w) { w.files["sealed/new.yaml"] = ConfigMap("new"); }, ""},
      {"a new variable", [](W& w) { Edit(w, "prod/region.yaml", ": eu", ": eu, zone: b"); }, ""},
      {"a generator's literal",
       [](W& w) { Edit(w, "prod/config/kustomization.yaml", "a=1", "a=2"); }, ""},
      {"a child's file",
       [](W& w) { w.files.erase("apps/db.yaml"); },
       "db",
       {"Kustomization ns/apps would prune", "change to its files",
        "\"apps\" in GitRepository ns/ns", "- ConfigMap ns/db", "allow_prune"}},
      {"a child",
       [](W& w) { w.files.erase("prod/apps.yaml"); },
       "apps",
       {"Kustomization ns/ns would prune"}},
      {"an ignore file",
       [](W& w) { w.files["apps/.sourceignore"] = "db.yaml"; },
       "db",
       {"its files"}},
      {"the source's ignore rules, which also filter a submodule",
       [](W& w) { w.source_spec += ", ignore: db.yaml"; },
       "db ?vendored",
       {"its source's ignore"}},
      {"a variable of the root",
       [](W& w) { w.root_spec = "postBuild: {substitute: {env: dev}}"; },
       "team-prod",
       {"its postBuild"}},
      {"a grandchild's variable in a ConfigMap",
       [](W& w) { Edit(w, "prod/region.yaml", ": eu", ": us"); },
       "cache-eu",
       {"Kustomization ns/cache would prune", "its variables"}},
      {"a file of a Kustomization made by hand",
       [](W& w) { w.files.erase("manual/job.yaml"); },
       "job",
       {"Kustomization ns/manual would prune"}},
      {"a file of a Kustomization that does not prune",
       [](W& w) { w.files.erase("keeper/one.yaml"); }, ""},
      {"a file, as pruning is turned on",
       [](W& w) {
         w.files.erase("keeper/one.yaml");
         Edit(w, "prod/keeper.yaml", "prune: false", "prune: true");
       },
       "one",
       {"ns/keeper"}},
      {"a file, as pruning is turned off",
       [](W& w) {
         w.files.erase("apps/db.yaml");
         Edit(w, "prod/apps.yaml", "prune: true", "prune: false");
       },
       "db",
       {"ns/apps"}},
      {"a child's path",
       [](W& w) { Edit(w, "prod/apps.yaml", "path: apps", "path: base"); },
       "db web",
       {"its path"}},
      {"a path that is missing",
       [](W& w) { Edit(w, "prod/apps.yaml", "path: apps", "path: x"); },
       "?apps",
       {"Cannot tell what Flux would delete", "no directory", "allow_prune"}},
      {"an unreadable source for the root, which hides its children's inputs too",
       [](W& w) { w.root_spec += ", sourceRef: {name: elsewhere}"; },
       "?ns ?cache ?oci ?sealed",
       {"its sourceRef", "GitRepository ns/elsewhere: no route"}},
      {"a base of an unknown build",
       [](W& w) { w.files["base/a.yaml"] = ConfigMap("b"); },
       "?remote",
       {"its files"}},
      {"a remote base",
       [](W& w) { Edit(w, "remote/kustomization.yaml", "/v1/", "/v2/"); },
       "?remote",
       {"its files"}},
      {"an encrypted variable",
       [](W& w) { w.files["prod/vars.yaml"] = SopsSecret("two"); },
       "?sealed",
       {"named after values that are encrypted"}},
      {"a submodule's commit",
       [](W& w) { w.submodules["vendor"] = "def"; },
       "?vendored",
       {"submodule"}},
      {"submodules turned off",
       [](W& w) { w.source_spec = ""; },
       "?vendored",
       {"its source's recurseSubmodules"}},
      {"an OCIRepository's tag",
       [](W& w) { Edit(w, "prod/source.yaml", "v1}", "v2}"); },
       "?oci",
       {"its source's ref"}},
      {"an OCIRepository's interval", [](W& w) { Edit(w, "prod/source.yaml", "1m", "5m"); }, ""},
      {"a whole copy of an unknown build",
       [](W& w) {
         w.files["copy/kustomization.yaml"] = w.files.at("remote/kustomization.yaml");
         Edit(w, "prod/remote.yaml", "path: remote", "path: copy");
       },
       ""},
  };
  const ForecastWorld before = Fleet();
  const forecast::Forecast old_forecast = before.Run();
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    ForecastWorld after = before;
    each.change(after);
    const Risks risks =
        FindRisks({before.kustomizations, old_forecast, after.Run(), {}, KustomizationRef("ns")});
    EXPECT_EQ(Summarize(risks), each.risks);
    EXPECT_TRUE(Says(ErrorText(CheckRisks(risks, /*allow_prune=*/false)), each.refusal));
  }
}

TEST(FindRisks, CountsOnlyWhatTheChangeCauses) {
  ForecastWorld world{{{"prod/web.yaml", ConfigMap("web")}, {"prod/db.yaml", ConfigMap("db")}}};
  Sync(world);
  const kube::ObjectRef root = KustomizationRef("ns");
  const kube::ObjectRef db{"v1", "ConfigMap", "ns", "db"};
  const cluster::LiveObjects& live = world.kustomizations;
  cluster::LiveObjects terminating = live;
  terminating[root].Ensure({"metadata", "deletionTimestamp"}) = "2027-01-01T00:00:00Z";
  const forecast::Forecast with_db = world.Run();
  world.files.erase("prod/db.yaml");
  const forecast::Forecast without_db = world.Run();
  const forecast::Forecast unknown = ForecastWorld().Run();
  const forecast::Forecast none;
  const struct {
    const char* name;
    Transition transition;
    const char* risks;
  } cases[] = {
      {"this change", {live, with_db, without_db, {}, root}, "db"},
      {"an earlier commit", {live, without_db, without_db, {}, root}, ""},
      {"an earlier commit, under the provider's suspension",
       {live, without_db, without_db, {}, root, true},
       "db"},
      {"a build that was unknown", {live, unknown, without_db, {}, root}, "db"},
      {"no earlier forecast", {live, none, without_db, {}, root}, "db"},
      {"an exempt object", {live, with_db, without_db, {}, root, false, {db}}, ""},
      {"a Kustomization that is being deleted", {terminating, with_db, without_db, {}, root}, ""},
      {"a transient loss", {live, with_db, with_db, {{root, {db}}}, root}, "db"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Risks risks = FindRisks(each.transition);
    EXPECT_EQ(Summarize(risks), each.risks);
    EXPECT_EQ(ErrorText(CheckRisks(risks, false)).contains("create them again"),
              !each.transition.transient_losses.empty());
  }
}

TEST(FindRisksToFollowers, AssumesThatTheyHaveWhatGitBuilds) {
  const FileMap files{{"prod/team.yaml", ConfigMap("team-${env}")}};
  const std::string prod = "postBuild: {substitute: {env: prod}}";
  const std::string dev = "postBuild: {substitute: {env: dev}}";
  const struct {
    const char* name;
    std::string before;
    std::string after;
    const char* risks;
    cluster::ObjectRefs prune_disabled;
  } cases[] = {
      {"the same settings", prod, prod, ""},
      {"another variable", prod, dev, "team-prod"},
      {"an object with the prune label", prod, dev, "", {{"v1", "ConfigMap", "ns", "team-prod"}}},
      {"no pruning", prod + ", prune: false", dev, ""},
      {"a build that fails", prod, "path: nowhere", ""},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(Summarize(FindRisksToFollowers(ForecastWorld{files, each.before}.Run(),
                                             ForecastWorld{files, each.after}.Run(),
                                             each.prune_disabled)),
              each.risks);
  }
}

Node Live(std::string_view applied_by, std::string_view labels = "",
          std::string_view metadata = "") {
  return FromYaml(
      fmt::format("metadata: {{labels: {{kustomize.toolkit.fluxcd.io/namespace: ns, "
                  "kustomize.toolkit.fluxcd.io/name: {}, {}}}, {}}}",
                  applied_by, labels, metadata));
}

TEST(WouldBeDeleted, ReadsTheLabelsOfTheLiveObject) {
  constexpr const char* kPruneDisabled = "kustomize.toolkit.fluxcd.io/prune: disabled";
  const struct {
    const char* name;
    Node live;
    bool by_flux;
    bool otherwise;
  } cases[] = {
      {"unprotected", Live("apps"), true, true},
      {"missing", Node(), false, false},
      {"terminating", Live("apps", "", "deletionTimestamp: now"), false, false},
      {"now applied by another Kustomization", Live("other"), false, true},
      {"the provider's prune label", Live("apps", kPruneDisabled), false, true},
      {"a prune label from Git",
       Live("apps", kPruneDisabled,
            "managedFields: [{manager: kustomize-controller, fieldsV1: {'f:metadata': "
            "{'f:labels': {'f:kustomize.toolkit.fluxcd.io/prune': {}}}}}]"),
       false, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_EQ(WouldBeDeleted({{}, KustomizationRef("apps")}, each.live), each.by_flux);
    EXPECT_EQ(WouldBeDeleted({}, each.live), each.otherwise);
  }
}

TEST(LossesFromDeleting, AreTheInventoryOfAKustomizationThatPrunes) {
  Node live = FromYaml(FluxKustomization("apps", "apps"));
  AddToInventory({"v1", "ConfigMap", "ns", "db"}, live);
  ASSERT_EQ(Summarize({LossesFromDeleting(live)}), "db");
  EXPECT_EQ(LossesFromDeleting(live)[0].pruned_by, KustomizationRef("apps"));
  live.Ensure({"spec", "deletionPolicy"}) = "Orphan";
  EXPECT_EQ(Summarize({LossesFromDeleting(live)}), "");
}

TEST(CheckRisks, RefusesUnlessAllowPruneIsSet) {
  const Loss a{{"v1", "Secret", "ns", "a"}, {}, "Why"};
  const Loss b{{"v1", "Secret", "ns", "b"}, {}, "Why"};
  Risks many;
  for (int i = 1; i <= 12; ++i) many.losses.push_back({a.object, {}, fmt::format("Cause {}", i)});
  const struct {
    const char* name;
    Risks risks;
    Phrases refusal;
    Phrases warnings;
  } cases[] = {
      {"no risk"},
      {"losses with one cause",
       {{a, b}},
       {"The change would delete objects", "Why:\n  - Secret ns/a\n  - Secret ns/b"},
       {"Flux will delete objects", "Secret ns/b"}},
      {"an unknown",
       {{}, {"apps: why"}},
       {"Cannot tell", "- apps: why"},
       {"Cannot tell", "- apps: why"}},
      {"both", {{a}, {"apps: why"}}, {"Secret ns/a"}, {"Secret ns/a", "- apps: why"}},
      {"more than ten causes", many, {"Cause 10", "Up to 2 more"}, {"Up to 2 more"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(Says(ErrorText(CheckRisks(each.risks, false)), each.refusal, {"Cause 11"}));
    EXPECT_TRUE(Says(TextOf(Must(CheckRisks(each.risks, true))), each.warnings, {"allow_prune"}));
  }
}

}  // namespace
}  // namespace flux::checks
