#include "internal/forecast/other_clusters.h"

#include <gtest/gtest.h>

#include <optional>

#include "tests/support/small_flux.h"

namespace flux::forecast {
namespace {

using test::Building;
using test::BuildOf;
using test::CommitOf;
using test::ConfigMap;
using test::DefaultPlus;
using test::FluxFiles;
using test::kKustomizationPath;
using test::kSyncPath;
using test::Must;
using test::SyncFile;

TEST(FindAffectedCluster, FindsAClusterWhoseRootWouldBuildTheNewFiles) {
  const std::string follows_tag = DefaultPlus(
      "patches: [{target: {kind: GitRepository}, patch: '- {op: add, path: /spec/ref/tag, value: "
      "v1}'}]");
  ASSERT_FALSE(BuildOf(FluxFiles({{kKustomizationPath, follows_tag}}))
                   .source()["spec"]["ref"]["tag"]
                   .is_null());
  const struct {
    const char* name;
    FileMap files;
    bool is_affected;
  } cases[] = {
      {"a root that builds everything", {}, true},
      {"a root with a list", {{"prod/kustomization.yaml", "resources: [ns]"}}, false},
      {"an ignore file", {{"prod/.sourceignore", "eu/"}}, false},
      {"another path", {{kSyncPath, SyncFile("spec: {path: ./prod/ns}")}}, false},
      {"another branch", {{kSyncPath, SyncFile("", "spec: {ref: {branch: dev}}")}}, false},
      {"a tag, set by a patch", {{kKustomizationPath, follows_tag}}, false},
      {"a root that already fails", {{kKustomizationPath, DefaultPlus("- missing.yaml")}}, false},
      {"a sync file with no root", {{kSyncPath, ConfigMap("a")}}, false},
  };
  const FileChanges other_objects{{"prod/eu/ns/gotk-sync.yaml", ConfigMap("new")}};
  const FileChanges duplicates{{"prod/eu/ns/gotk-sync.yaml", SyncFile()}};
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    for (const FileChanges& changes : {other_objects, duplicates}) {
      const PlannedCommit commit = CommitOf(FluxFiles(each.files), changes);
      const std::optional<OtherCluster> other =
          Must(FindAffectedCluster(Building(), "prod/eu/ns", commit.base, commit.after));
      EXPECT_EQ(other ? other->flux_directory + " builds " + other->path : "",
                each.is_affected ? "prod/ns builds prod" : "");
    }
  }
}

TEST(FindAffectedCluster, SkipsTheClusterItself) {
  const PlannedCommit commit = CommitOf(FluxFiles(), {{"prod/web.yaml", ConfigMap("web")}});
  EXPECT_FALSE(Must(FindAffectedCluster(Building(), "prod/ns", commit.base, commit.after)));
}

}  // namespace
}  // namespace flux::forecast
