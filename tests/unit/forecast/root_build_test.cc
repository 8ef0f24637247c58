#include "internal/forecast/root_build.h"

#include <gtest/gtest.h>

#include <set>
#include <string>

#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::forecast {
namespace {

using test::Building;
using test::BuildOf;
using test::ConfigMap;
using test::DefaultPlus;
using test::ErrorText;
using test::FluxFiles;
using test::kKustomizationPath;
using test::kSyncPath;
using test::Must;
using test::NamesOf;
using test::Phrases;
using test::RevisionWith;
using test::Says;
using test::SpecAt;
using test::SyncFile;

constexpr const char* kAbove = "prod/kustomization.yaml";

// Flux's files, whose kustomization.yaml also lists the ConfigMap "extra".
FileMap WithExtra(FileMap others = {}) {
  others.emplace(kKustomizationPath, DefaultPlus("- extra.yaml"));
  others.emplace("prod/ns/extra.yaml", ConfigMap("extra"));
  return FluxFiles(others);
}

std::string Deleting(const char* api_version, const char* kind, const char* name) {
  return fmt::format(
      "resources: [ns]\npatches: [{{patch: '{{$patch: delete, apiVersion: {}, kind: {}, metadata: "
      "{{name: {}, namespace: ns}}}}'}}]",
      api_version, kind, name);
}

TEST(BuildFluxAsRootDoes, TakesOverWhatThePathDoesToFluxsObjects) {
  constexpr const char* kAll = "extra ns kustomize-controller source-controller ns ns";
  const struct {
    const char* name;
    FileMap files;
    const char* team;
    const char* objects = kAll;
  } cases[] = {
      {"a plain path", {{"prod/web.yaml", ConfigMap("web")}}, ""},
      {"a kustomization above",
       {{kAbove, "{resources: [ns, web.yaml], commonAnnotations: {team: a}}"},
        {"prod/web.yaml", ConfigMap("web")}},
       "a"},
      {"the same, with a broken workload",
       {{kAbove, "{resources: [ns, missing], commonAnnotations: {team: a}}"}},
       "a"},
      {"a kustomization above that never builds",
       {{kAbove, "{components: [missing], commonAnnotations: {team: a}}"}},
       ""},
      {"the root's settings",
       {{kSyncPath, SyncFile("spec: {commonMetadata: {annotations: {team: b}}}")}},
       "b"},
      {"a deleted object",
       {{kAbove, Deleting("v1", "ConfigMap", "extra")}},
       "",
       "ns kustomize-controller source-controller ns ns"},
      {"a deleted object that a sync needs",
       {{kAbove, Deleting("apps/v1", "Deployment", "source-controller")}},
       ""},
      {"a path that leaves Flux out",
       {{kAbove, "resources: [web.yaml]"}, {"prod/web.yaml", ConfigMap("web")}},
       ""},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const FluxBuild build =
        Must(BuildFluxAsRootDoes(Building(), RevisionWith(WithExtra(each.files)), SpecAt()));
    EXPECT_EQ(build.source()["metadata"]["annotations"]["team"].AsString(), each.team);
    EXPECT_EQ(NamesOf(cluster::RefsOf(build.objects)), each.objects);
    EXPECT_EQ(build.origins.size(), build.objects.size());
  }
}

TEST(BuildFluxAsRootDoes, RefusesAnIgnoredPathAndARenamedFlux) {
  const struct {
    const char* name;
    FileMap files;
    Phrases refusal;
  } cases[] = {
      {"spec.ignore",
       {{kSyncPath, SyncFile("", "spec: {ignore: '/*'}")}},
       {"ignore its own path", "\"!/prod\""}},
      {"an exception for the path", {{kSyncPath, SyncFile("", R"(spec: {ignore: "/*\n!/prod"})")}}},
      {"an ignore file", {{".sourceignore", "prod/"}}, {"ignore its own path"}},
      {"only Flux's directory ignored",
       {{".sourceignore", "prod/ns/"}, {"prod/web.yaml", ConfigMap("web")}}},
      {"a path that does not exist yet", {{kSyncPath, SyncFile("spec: {path: later}")}}},
      {"a prefix",
       {{kSyncPath, SyncFile("spec: {namePrefix: x-}")}},
       {"incomplete", "spec.namePrefix"}},
      {"another namespace",
       {{kSyncPath, SyncFile("spec: {targetNamespace: x}")}},
       {"spec.targetNamespace"}},
      {"Flux's own namespace", {{kSyncPath, SyncFile("spec: {targetNamespace: ns}")}}},
      {"a prefix for workloads alone",
       {{kSyncPath, SyncFile("spec: {namePrefix: x-, path: apps}")},
        {"apps/web.yaml", ConfigMap("web")}}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(Says(
        ErrorText(BuildFluxAsRootDoes(Building(), RevisionWith(FluxFiles(each.files)), SpecAt())),
        each.refusal));
  }
}

TEST(FindStrandedObjects, AreTheUsersObjectsThatLeaveAPathWhichStillBuilds) {
  const FileMap workload{{"prod/web.yaml", ConfigMap("web")}};
  const struct {
    const char* name;
    FileMap after;
    const char* stranded;
    std::set<std::string> owned_paths;
    FileMap also_before;
  } cases[] = {
      {"the user's object", workload, "extra"},
      {"the provider's object", workload, "", {"prod/ns/extra.yaml"}},
      {"an object that stays", {{"prod/ns/extra.yaml", ConfigMap("extra")}}, ""},
      {"a path that goes too", {}, ""},
      {"a path that did not build before",
       workload,
       "extra",
       {},
       {{kAbove, "resources: [missing]"}}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const FileMap before = WithExtra(each.also_before);
    const FluxBuild build = BuildOf(before);
    EXPECT_EQ(
        NamesOf(Must(FindStrandedObjects(Building(), build, OwnedObjects(build, each.owned_paths),
                                         RevisionWith(before), RevisionWith(each.after)))),
        each.stranded);
  }
}

TEST(FindStrandedObjects, KnowsAnOwnedObjectUnderAStrayNamespace) {
  const FluxBuild build = BuildOf(WithExtra());
  ObjectRefs owned = OwnedObjects(build, {});
  owned.insert({"v1", "ConfigMap", "", "extra"});
  const source::Revision after = RevisionWith({{"prod/web.yaml", ConfigMap("web")}});
  EXPECT_EQ(NamesOf(Must(
                FindStrandedObjects(Building(), build, owned, RevisionWith(WithExtra()), after))),
            "");
}

}  // namespace
}  // namespace flux::forecast
