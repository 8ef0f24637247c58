#include "internal/delivery/owned_files.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "internal/cluster/prune_labels.h"
#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::delivery {
namespace {

using document::Node;
using test::Building;
using test::ConfigMap;
using test::ConfigMapRef;
using test::DefaultPlus;
using test::FluxFiles;
using test::kComponentsPath;
using test::kKustomizationPath;
using test::kSyncPath;
using test::Must;
using test::Phrases;
using test::RevisionWith;
using test::RootObject;
using test::Says;
using test::SpecAt;
using test::TextOf;

// The record of `files`, which were last applied on `branch`.
manifests::FileRecord RecordOf(const FileMap& files, const char* branch = "main") {
  return {SpecAt(), manifests::RecordFiles(files), SpecAt().sync.url, branch};
}

TEST(LocateOwnedFiles, FollowsAnUnfinishedMoveAndSparesAnotherClustersFiles) {
  const FileMap edited = FluxFiles({{kSyncPath, "edited"}});
  const FileMap moved = FluxFiles({}, "new");
  const struct {
    const char* name;
    FileMap tip;
    const char* last_branch;
    const char* path;
    Node root;
  } cases[] = {
      {"edited files", edited, "main", "prod"},
      {"the same files on a new branch", FluxFiles(), "old", "prod"},
      {"other files on a new branch", edited, "old", "nowhere"},
      {"no files", {}, "main", "prod", RootObject()},
      {"no files on a new branch", {}, "old", "nowhere"},
      {"files at the path of a move", moved, "main", "new",
       RootObject("metadata: {annotations: {flux-move/from: prod, flux-move/to: new}}")},
      {"files at the root's disabled path", moved, "main", "new",
       RootObject("spec: {path: ./terraform-apply-must-finish-a-move/new}")},
      {"files that the root does not name", moved, "main", "prod", RootObject()},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const auto located = Must(LocateOwnedFiles(RecordOf(FluxFiles(), each.last_branch), each.root,
                                               MemoryFiles(each.tip)));
    EXPECT_EQ(located ? Must(CleanPath(located->spec.sync.path)) : "nowhere", each.path);
    if (located) {
      EXPECT_EQ(manifests::PathsIn(located->files), manifests::PathsIn(FluxFiles({}, each.path)));
    }
  }
}

TEST(RemovalsOf, SparesAKustomizationThatTheProviderDidNotWrite) {
  using R = manifests::FileRecord;
  const struct {
    const char* name;
    const char* addition;
    void (*vary)(R&);
    bool is_removed;
  } cases[] = {
      {"the default", "", [](R&) {}, true},
      {"a kept default", "", [](R& r) { r.spec.keep_kustomization = true; }, false},
      {"an edit", "#", [](R&) {}, false},
      {"an override", "#", [](R& r) { r.spec.kustomization_override = "#"; }, true},
      {"an imported override", "#",
       [](R& r) {
         r.spec.kustomization_override = "#";
         r.kustomization_is_foreign = true;
       },
       false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    R record = RecordOf(FluxFiles());
    each.vary(record);
    FileChanges expected{{kComponentsPath, std::nullopt}, {kSyncPath, std::nullopt}};
    if (each.is_removed) expected[kKustomizationPath] = std::nullopt;
    const MemoryFiles tip(
        FluxFiles({{kKustomizationPath, DefaultPlus(each.addition)}, {"prod/ns/other", ""}}));
    EXPECT_EQ(Must(RemovalsOf(record, tip)), expected);
  }
}

TEST(PlanFileRemoval, KeepsFilesWhoseRemovalCouldHarmAnotherCluster) {
  const std::string listing = DefaultPlus("- ../../shared.yaml\n");
  const FileMap with_shared = FluxFiles({{kKustomizationPath, listing},
                                         {"shared.yaml", ConfigMap("shared")},
                                         {"prod/web.yaml", ConfigMap("web")}});
  manifests::FileRecord overriding = RecordOf(FluxFiles({{kKustomizationPath, listing}}));
  overriding.spec.kustomization_override = listing;
  Node lists_shared = RootObject();
  lists_shared.Ensure({"metadata", "annotations", cluster::kOwnedAnnotation}) =
      cluster::FormatOwned({ConfigMapRef("shared")});
  const struct {
    const char* name;
    manifests::FileRecord record;
    FileMap tip;
    size_t removals;
    Phrases warning;
    Node root;
    bool branch_exists = true;
  } cases[] = {
      {"only Flux", RecordOf(FluxFiles()), FluxFiles(), 3},
      {"no branch", RecordOf(FluxFiles()), FluxFiles(), 0, {}, {}, false},
      {"files that do not build", RecordOf(FluxFiles()), FluxFiles({{kSyncPath, ""}}), 3},
      {"other files on a new branch",
       RecordOf(FluxFiles(), "old"),
       FluxFiles({{kSyncPath, ""}}),
       0,
       {"files are kept", "holds other Flux files"}},
      {"the user's object",
       overriding,
       with_shared,
       0,
       {"prod/ns stays in Git", "- ConfigMap ns/shared"}},
      {"an object with the prune label", overriding, with_shared, 3, {}, lists_shared},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    WarningLog warnings;
    const source::Branch branch{"main", RevisionWith(each.tip), each.branch_exists};
    EXPECT_EQ(Must(PlanFileRemoval(Building(), each.record, each.root, branch, warnings)).size(),
              each.removals);
    EXPECT_TRUE(Says(TextOf(warnings.all()), each.warning));
  }
}

TEST(LocateOwnedFiles, TrustsARecordThatDoesNotSayWhereItWasApplied) {
  EXPECT_TRUE(Must(LocateOwnedFiles({SpecAt()}, Node(), MemoryFiles(FileMap()))));
  EXPECT_TRUE(Must(LocateOwnedFiles({SpecAt()}, Node(), MemoryFiles(FluxFiles()))));
}

}  // namespace
}  // namespace flux::delivery
