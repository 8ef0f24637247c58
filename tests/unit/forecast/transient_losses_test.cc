#include "internal/forecast/transient_losses.h"

#include <gtest/gtest.h>

#include "tests/support/forecast_world.h"

namespace flux::forecast {
namespace {

using test::ConfigMap;
using test::FluxKustomization;
using test::ForecastWorld;
using test::KustomizationRef;
using test::Must;
using test::NamesOf;

// The root syncs ./prod, and its child `apps` syncs `apps_path`.
ForecastWorld Fleet(std::string_view apps_path, FileMap files, std::string source_spec = "") {
  files["prod/apps.yaml"] = FluxKustomization("apps", apps_path);
  return {.files = std::move(files), .source_spec = std::move(source_spec)};
}

// The ConfigMaps web and db in each of `directories`, apart from the file `missing`.
FileMap Files(std::initializer_list<const char*> directories, const std::string& missing = "") {
  FileMap files;
  for (const char* directory : directories) {
    for (const char* name : {"web", "db"})
      files[fmt::format("{}/{}.yaml", directory, name)] = ConfigMap(name);
  }
  files.erase(missing);
  return files;
}

TEST(ForecastTransientLosses, BuildsEachMixtureOfOldAndNew) {
  const FileMap both = Files({"v1", "v2"});
  const FileMap old_lacks_db = Files({"v1", "v2"}, "v1/db.yaml");
  const FileMap new_lacks_db = Files({"v1", "v2"}, "v2/db.yaml");
  constexpr const char* kNext = "ref: {branch: next}";
  const struct {
    const char* name;
    ForecastWorld before;
    ForecastWorld after;
    const char* losses;
    bool files_change = true;
    bool root_is_suspended = false;
    const char* live_apps_path = nullptr;
  } cases[] = {
      {"a child moves, and its old files stay", Fleet("v1", both), Fleet("v2", both), ""},
      {"a child's old path loses a file", Fleet("v1", both), Fleet("v2", old_lacks_db), "apps: db"},
      {"a child's old path is deleted, so it does not build", Fleet("v1", both),
       Fleet("v2", Files({"v2"})), ""},
      {"a child gets its new path only with the new files", Fleet("v1", new_lacks_db),
       Fleet("v2", both), ""},
      {"another branch", Fleet("v1", both), Fleet("v2", old_lacks_db, kNext), "apps: db", false},
      {"a child whose source does not change", Fleet("v1", both), Fleet("v2", old_lacks_db), "",
       false},
      {"the root's old path loses a file",
       {both, "path: v1"},
       {old_lacks_db, "path: v2"},
       "ns: db"},
      {"the root's new path lacked a file",
       {new_lacks_db, "path: v1"},
       {both, "path: v2"},
       "ns: db"},
      {"the root is suspended meanwhile",
       {both, "path: v1"},
       {old_lacks_db, "path: v2"},
       "",
       true,
       true},
      {"a live spec that differs from Git's", Fleet("v2", both), Fleet("v2", old_lacks_db, kNext),
       "apps: db", false, false, "v1"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Forecast before = each.before.Run();
    const Forecast after = each.after.Run();
    cluster::LiveObjects live;
    for (const auto& [ref, predicted] : before.kustomizations) live[ref] = predicted.kustomization;
    if (each.live_apps_path != nullptr) {
      live[KustomizationRef("apps")].Ensure({"spec", "path"}) = each.live_apps_path;
    }
    std::string losses;
    for (const auto& [ref, objects] :
         Must(ForecastTransientLosses(Context(), {live, before, after, KustomizationRef("ns"),
                                                  each.root_is_suspended, each.files_change}))) {
      losses += ref.name + ": " + NamesOf(objects);
    }
    EXPECT_EQ(losses, each.losses);
  }
}

TEST(ForecastTransientLosses, SubstitutesEachMixturesOwnVariables) {
  const auto world = [](const char* used, const std::string& post_build) {
    ForecastWorld result{{{"prod/web.yaml", ConfigMap(fmt::format("web-${{{}:=none}}", used))}},
                         "postBuild: {" + post_build + "}"};
    result.AddLive(ConfigMap("vars", "old: x, new: x"));
    return result;
  };
  const struct {
    const char* name;
    const char* before;
    const char* after;
    const char* losses;
  } cases[] = {
      {"a variable is renamed in one step", "substitute: {old: x}", "substitute: {new: x}",
       "web-x"},
      {"both settings have both names", "substituteFrom: [{kind: ConfigMap, name: vars}]",
       "substitute: {old: x, new: x}", ""},
  };
  const ObjectRef root = KustomizationRef("ns");
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const Forecast before = world("old", each.before).Run();
    const cluster::LiveObjects live{{root, before.Find(root)->kustomization}};
    TransientLosses losses = Must(
        ForecastTransientLosses(Context(), {live, before, world("new", each.after).Run(), root}));
    EXPECT_EQ(NamesOf(losses[root]), each.losses);
  }
}

}  // namespace
}  // namespace flux::forecast
