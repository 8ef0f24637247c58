#include "internal/checks/commit.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using test::Building;
using test::ChangeOf;
using test::CommitOf;
using test::ConfigMap;
using test::DefaultPlus;
using test::ErrorText;
using test::FluxFiles;
using test::kComponentsPath;
using test::kKustomizationPath;
using test::kSyncPath;
using test::Must;
using test::Phrases;
using test::RevisionWith;
using test::RootApplies;
using test::Says;
using test::SpecAt;
using test::SyncFile;
using test::TextOf;

constexpr const char* kExtraPath = "prod/ns/extra.yaml";
constexpr const char* kLogin = "# https://me:hunter2@host/\n";

TEST(CheckNoLinkIsInTheWay, RefusesAPathThatOnlyALinkLeadsTo) {
  const source::Revision tip{
      RevisionWith({{"real/a", ""}}).files,
      RevisionWith({{"real/a", ""}, {"real/link", ""}, {"linked/a", ""}}).files};
  const struct {
    const char* path;
    Phrases refusal;
  } cases[] = {
      {"real/a"},
      {"real/new/b"},
      {"new/b"},
      {"real/link", {"does not follow symbolic links", "real/link is a symbolic link"}},
      {"linked/new/b", {"linked is a symbolic link"}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.path);
    EXPECT_TRUE(Says(ErrorText(CheckNoLinkIsInTheWay(tip, {{each.path, "x"}})), each.refusal));
  }
}

TEST(CheckFluxCanFetchNewFiles, RefusesOnlyANewNameThatSourceControllerRejects) {
  const source::Revision tip = RevisionWith({{"aux/old", ""}});
  for (const char* path :
       {"a\\b/c", "a../b", "aux/new", "a/CON.yaml", "com1", ".git./a", "GIT~1/a"}) {
    EXPECT_TRUE(Says(ErrorText(CheckFluxCanFetchNewFiles(tip, {{path, "x"}})), {"cannot fetch"}))
        << path;
    EXPECT_TRUE(CheckFluxCanFetchNewFiles(tip, {{path, std::nullopt}})) << path;
  }
  for (const char* path : {"aux/old", "aux-1/a", "config/a..b", "a/com10", ".gitignore", "my.con"})
    EXPECT_TRUE(CheckFluxCanFetchNewFiles(tip, {{path, "x"}})) << path;
}

TEST(CheckCommitHasNoSecret, RefusesOnlyASecretThatIsNewToGit) {
  const struct {
    const char* name;
    FileMap before;
    FileChanges changes;
    Phrases refusal;
  } cases[] = {
      {"a new password",
       {},
       {{kExtraPath, kLogin}},
       {"prod/ns/extra.yaml holds a URL with a password"}},
      {"the provider's credential",
       {},
       {{kExtraPath, "a: long-token"}},
       {"one of the provider's credentials"}},
      {"a password that the file had",
       {{kExtraPath, kLogin}},
       {{kExtraPath, kLogin + std::string("#")}}},
      {"a password from the former path", {{"old/ns/extra.yaml", kLogin}}, {{kExtraPath, kLogin}}},
      {"a password from an unrelated file",
       {{"notes.txt", kLogin}},
       {{kExtraPath, kLogin}},
       {"extra.yaml"}},
      {"a file that is named like the release's",
       {},
       {{"prod/ns/my-gotk-components.yaml", kLogin}},
       {"my-gotk-components.yaml holds"}},
      {"a removal", {{"notes.txt", kLogin}}, {{"notes.txt", std::nullopt}}},
      {"the release's own text", {}, {{kComponentsPath, kLogin + FluxFiles().at(kComponentsPath)}}},
  };
  manifests::FilesSpec spec = SpecAt();
  spec.additional_files["extra.yaml"] = "";
  const std::vector credentials{Secret("long-token")};
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    forecast::PlannedChange change = ChangeOf(FluxFiles(each.before), each.changes);
    change.former.directory = "old/ns";
    EXPECT_TRUE(Says(ErrorText(CheckCommitHasNoSecret(change, spec, nullptr, credentials)),
                     each.refusal, {"hunter2", "long-token"}));
  }
}

TEST(CheckCommitHasNoSecret, ReadsTheControllersSettings) {
  const forecast::PlannedChange change =
      ChangeOf(FluxFiles(), {{kComponentsPath, FluxFiles().at(kComponentsPath)}});
  const manifests::FilesSpec without = SpecAt();
  const manifests::ControllerSettings cases[] = {{.args = {kLogin}},
                                                 {.env = {{"HTTPS_PROXY", kLogin}}},
                                                 {.service_account_annotations = {{"a", kLogin}}}};
  for (const manifests::ControllerSettings& settings : cases) {
    manifests::FilesSpec spec = without;
    spec.components.options.controllers["all"] = settings;
    EXPECT_TRUE(Says(ErrorText(CheckCommitHasNoSecret(change, spec, &without, {})),
                     {"`controllers` holds"}));
    EXPECT_TRUE(CheckCommitHasNoSecret(change, spec, &spec, {}));
  }
}

TEST(CheckCommitHasNoSecret, ReadsOnlyTheGeneratedSecretsThatTheResourceOwnsAndCommits) {
  forecast::PlannedChange change = ChangeOf(
      FluxFiles(),
      {{kKustomizationPath,
        DefaultPlus("secretGenerator: [{name: s, namespace: ns, literals: [password=hunter2]}]")}});
  EXPECT_TRUE(CheckCommitHasNoSecret(change, SpecAt(), nullptr, {}));
  change.owned = cluster::RefsOf(change.desired.build.objects);
  EXPECT_TRUE(Says(ErrorText(CheckCommitHasNoSecret(change, SpecAt(), nullptr, {})),
                   {"Key \"password\" of Secret ns/s"}, {"hunter2"}));
  change.commit.own_changes.clear();
  EXPECT_TRUE(CheckCommitHasNoSecret(change, SpecAt(), nullptr, {}));
}

TEST(CheckNoOtherClusterBuilds, RefusesANewDirectoryInsideAnotherClustersPath) {
  const struct {
    const char* name;
    std::string path;
    FileMap before;
    Phrases refusal;
  } cases[] = {
      {"beside the other path", "prod-eu"},
      {"inside it",
       "prod/eu",
       {},
       {"another cluster's sync", "in prod/ns syncs all of ./prod", "build prod/eu/ns too"}},
      {"inside it, where the files already are", "prod/eu", {{"prod/eu/ns/gotk-sync.yaml", ""}}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const FileMap added = FluxFiles({}, each.path);
    forecast::PlannedCommit commit =
        CommitOf(FluxFiles(each.before), FileChanges(added.begin(), added.end()));
    EXPECT_TRUE(Says(ErrorText(CheckNoOtherClusterBuilds(Building(), commit, SpecAt(each.path))),
                     each.refusal));
    commit.own_changes.clear();
    EXPECT_TRUE(CheckNoOtherClusterBuilds(Building(), commit, SpecAt(each.path)));
  }
}

TEST(WarnOfOverwrittenEdits, WarnsOnlyWhereSomeonesWorkIsLost) {
  const manifests::RecordedFiles recorded = manifests::RecordFiles({{kSyncPath, "old"}});
  const manifests::RecordedFiles digests{{kSyncPath, {manifests::FileDigest("old")}}};
  const struct {
    const char* name;
    const char* path;
    const char* in_git;
    manifests::RecordedFiles recorded;
    Phrases warning;
    bool wrote_kustomization = false;
  } cases[] = {
      {"an unedited file", kSyncPath, "old", recorded},
      {"an edit",
       kSyncPath,
       "old\nedit",
       recorded,
       {"will be overwritten", "gotk-sync.yaml has an edit that adds `edit`.\n"}},
      {"an edit, with only digests in state",
       kSyncPath,
       "edit",
       digests,
       {"adds `edit`; removes `new`"}},
      {"another tool's sync file", kSyncPath, "edit"},
      {"another tool's components", kComponentsPath, "edit"},
      {"the user's kustomization",
       kKustomizationPath,
       "edit",
       {},
       {"kustomization.yaml has an edit"}},
      {"the provider's kustomization", kKustomizationPath, "edit", {}, {}, true},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    forecast::PlannedCommit commit =
        CommitOf({{each.path, each.in_git}, {"removed", "edit"}},
                 {{each.path, "new"}, {"removed", std::nullopt}, {"created", "new"}});
    commit.wrote_former_kustomization = each.wrote_kustomization;
    EXPECT_TRUE(
        Says(TextOf(Must(WarnOfOverwrittenEdits(commit, SpecAt(), each.recorded))), each.warning));
  }
}

TEST(WarnOfUnlistedAdditionalFiles, WarnsWhenTheCommitLeavesOneUnread) {
  const struct {
    const char* name;
    FileChanges changes;
    Phrases warning;
  } cases[] = {
      {"the file is written",
       {{kExtraPath, ConfigMap("b")}},
       {"Nothing lists", "- prod/ns/extra.yaml"}},
      {"the list is written", {{kKustomizationPath, DefaultPlus("")}}, {"- prod/ns/extra.yaml"}},
      {"neither is written", {{kSyncPath, SyncFile()}}},
      {"only the commit lists it", {{kKustomizationPath, DefaultPlus("- extra.yaml")}}},
      {"the commit does not build", {{kKustomizationPath, DefaultPlus("- missing.yaml")}}},
  };
  manifests::FilesSpec spec = SpecAt();
  spec.additional_files["extra.yaml"] = "";
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const forecast::PlannedCommit commit =
        CommitOf(FluxFiles({{kExtraPath, ConfigMap("a")}}), each.changes);
    EXPECT_TRUE(
        Says(TextOf(Must(WarnOfUnlistedAdditionalFiles(Building(), commit, spec, RootApplies({})))),
             each.warning));
  }
}

}  // namespace
}  // namespace flux::checks
