#include "internal/delivery/commit_plan.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "internal/delivery/modes.h"
#include "tests/support/fake_git.h"
#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::delivery {
namespace {

using test::Building;
using test::BuildOf;
using test::ConfigMap;
using test::DefaultPlus;
using test::Fails;
using test::FakeGit;
using test::FluxFiles;
using test::kKustomizationPath;
using test::kSyncPath;
using test::Must;
using test::Phrases;
using test::RevisionWith;
using test::Says;
using test::SpecAt;
using test::TextOf;

// An update of a resource whose files are all in Git. The record supplies gotk-components.yaml, so
// no release is rendered.
struct Scene {
  Scene() {
    spec.components.version = "v2.8.8";
    record = {spec, manifests::RecordFiles(FluxFiles()), spec.sync.url, "main"};
    Apply();
  }

  // Records the present spec, and puts its files in Git.
  void Apply() {
    tip = Must(manifests::RenderFiles(Context(), {}, spec, &record, nullptr));
    record.spec = spec;
    record.files = manifests::RecordFiles(tip);
  }

  void Move() {
    spec.sync.path = "new";
    former = {{"prod", "new"}, "prod/ns", BuildOf(tip)};
    former.owned = forecast::OwnedObjects(*former.build, {});
  }

  Result<forecast::PlannedCommit> Plan(const char* mode) {
    FileMap with_links = links;
    with_links.insert(tip.begin(), tip.end());
    const source::Branch base{
        "main", {RevisionWith(tip).files, RevisionWith(with_links).files}, true};
    FakeGit fake;
    return DeliveryFor(mode)->PlanCommit({Context(),
                                          {},
                                          fake.Open(),
                                          base,
                                          spec,
                                          &record,
                                          is_located ? &record : nullptr,
                                          former,
                                          "",
                                          is_new_cluster},
                                         warnings);
  }

  manifests::FilesSpec spec = SpecAt();
  manifests::FileRecord record;
  FileMap tip;
  FileMap links;
  forecast::FormerFiles former;
  bool is_located = true;
  bool is_new_cluster = false;
  WarningLog warnings;
};

// The paths that `changes` write or, if `removed`, remove. Their common parts are left out.
std::string Paths(const FileChanges& changes, bool removed) {
  std::vector<std::string> paths;
  for (const auto& [path, content] : changes) {
    if (content.has_value() != removed)
      paths.push_back(ReplaceAll(ReplaceAll(path, "ns/", ""), ".yaml", ""));
  }
  return Join(paths, " ");
}

TEST(PlanCommit, TouchesOnlyTheResourcesOwnFiles) {
  constexpr const char* kNew = "new/gotk-components new/gotk-sync new/kustomization";
  constexpr const char* kOld = "prod/gotk-components prod/gotk-sync prod/kustomization";
  const struct {
    const char* name;
    void (*vary)(Scene&);
    const char* written;
    const char* removed = "";
    Phrases warning;
  } cases[] = {
      {"nothing", [](Scene&) {}, ""},
      {"other line ends",
       [](Scene& s) { s.tip[kSyncPath] = ReplaceAll(s.tip[kSyncPath], "\n", "\r\n"); }, ""},
      {"a setting", [](Scene& s) { s.spec.sync.recurse_submodules = true; }, "prod/gotk-sync"},
      {"the user's kustomization", [](Scene& s) { s.tip[kKustomizationPath] += "#"; }, ""},
      {"a kept kustomization that is missing",
       [](Scene& s) {
         s.spec.keep_kustomization = true;
         s.tip.erase(kKustomizationPath);
       },
       "prod/kustomization"},
      {"dropped files, one of them already gone",
       [](Scene& s) {
         s.spec.additional_files = {{"a", ""}, {"b", ""}};
         s.Apply();
         s.spec.additional_files.clear();
         s.tip.erase("prod/ns/b");
       },
       "", "prod/a"},
      {"a move", [](Scene& s) { s.Move(); }, kNew, kOld},
      {"a move to a new cluster",
       [](Scene& s) {
         s.Move();
         s.is_new_cluster = true;
       },
       kNew},
      {"a move from files that may be another cluster's",
       [](Scene& s) {
         s.Move();
         s.is_located = false;
       },
       kNew},
      {"a move that copies the user's kustomization",
       [](Scene& s) {
         s.tip[kKustomizationPath] += "#";
         s.Move();
       },
       kNew, kOld},
      {"a move that does not copy it",
       [](Scene& s) {
         s.tip[kKustomizationPath] += "#";
         s.spec.kustomization_override = DefaultPlus("");
         s.Move();
       },
       kNew, "prod/gotk-components prod/gotk-sync"},
      {"a move that would strand an object",
       [](Scene& s) {
         s.tip[kKustomizationPath] += "- ../../shared.yaml";
         s.tip["shared.yaml"] = ConfigMap("shared");
         s.tip["prod/web.yaml"] = ConfigMap("web");
         s.Move();
       },
       kNew,
       "",
       {"prod/ns stays in Git", "- ConfigMap ns/shared"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    Scene scene;
    each.vary(scene);
    const forecast::PlannedCommit own = Must(scene.Plan("push"));
    EXPECT_EQ(Paths(own.changes, /*removed=*/false), each.written);
    EXPECT_EQ(Paths(own.changes, /*removed=*/true), each.removed);
    EXPECT_TRUE(own.own_changes == own.changes);
    EXPECT_TRUE(Says(TextOf(scene.warnings.all()), each.warning));
    EXPECT_TRUE(forecast::BuildFlux(Building(), *own.after.files, scene.spec));

    const forecast::PlannedCommit by_others = Must(scene.Plan("read_only"));
    EXPECT_EQ(Paths(by_others.changes, /*removed=*/false), each.written);
    EXPECT_EQ(Paths(by_others.changes, /*removed=*/true), "");
    EXPECT_TRUE(by_others.own_changes.empty());
  }
}

TEST(PlanCommit, RefusesToWriteBehindASymbolicLink) {
  Scene scene;
  scene.links["new/web.yaml"] = "";
  scene.Move();
  EXPECT_TRUE(Fails(scene.Plan("push"), ErrorCode::kInvalid, "new is a symbolic link"));
}

}  // namespace
}  // namespace flux::delivery
