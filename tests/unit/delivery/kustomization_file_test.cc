#include "internal/delivery/kustomization_file.h"

#include <gtest/gtest.h>

#include <optional>

#include "tests/support/fake_git.h"
#include "tests/support/small_flux.h"

namespace flux::delivery {
namespace {

using test::DefaultPlus;
using test::FakeGit;
using test::FluxFiles;
using test::kKustomizationPath;
using test::Must;
using test::SpecAt;

constexpr const char* kOverride = "resources: [override]\n";
constexpr const char* kEdit = "resources: [edit]\n";

manifests::FilesSpec Overriding(const char* text, bool keep = false) {
  manifests::FilesSpec spec = SpecAt();
  spec.kustomization_override = text;
  spec.keep_kustomization = keep;
  return spec;
}

manifests::FileRecord RecordOf(const manifests::FilesSpec& spec, bool is_foreign = false) {
  return {spec, manifests::RecordFiles({{kKustomizationPath, manifests::KustomizationText(spec)}}),
          spec.sync.url, "main", is_foreign};
}

TEST(ProviderWroteKustomization, KnowsTheDefaultAndItsOwnOverrides) {
  const manifests::FileRecord written = RecordOf(Overriding(kOverride));
  const manifests::FileRecord kept = RecordOf(Overriding(kOverride, /*keep=*/true));
  const manifests::FileRecord imported = RecordOf(Overriding(kOverride), /*is_foreign=*/true);
  EXPECT_TRUE(ProviderWroteKustomization(ReplaceAll(DefaultPlus(""), "\n", "\r\n"), nullptr, ""));
  EXPECT_TRUE(
      ProviderWroteKustomization(kOverride, nullptr, manifests::ShortFileDigest(kOverride)));
  EXPECT_TRUE(ProviderWroteKustomization(kOverride, &written, ""));
  EXPECT_FALSE(ProviderWroteKustomization(kOverride, nullptr, ""));
  EXPECT_FALSE(ProviderWroteKustomization(kEdit, &written, ""));
  EXPECT_FALSE(ProviderWroteKustomization(kOverride, &kept, ""));
  EXPECT_FALSE(ProviderWroteKustomization(kOverride, &imported, ""));
}

TEST(FindUsersKustomization, FindsTheUsersTextWhereverFluxIsLeaving) {
  const FileMap edited{{kKustomizationPath, kEdit}};
  const manifests::FileRecord plain = RecordOf(SpecAt());
  const auto from_branch = [](const char* branch, manifests::FileRecord record) {
    record.branch = branch;
    return record;
  };
  const manifests::FileRecord disowned{SpecAt(), {}, plain.url};
  const struct {
    const char* name;
    manifests::FilesSpec spec;
    FileMap tip;
    const char* text;
    std::optional<manifests::FileRecord> previous;
  } cases[] = {
      {"no file", SpecAt(), {}, "the configuration's"},
      {"the default", SpecAt(), FluxFiles(), "the configuration's"},
      {"an edit", SpecAt(), edited, kEdit},
      {"an edit under an override", Overriding(kOverride), edited, "the configuration's"},
      {"a kept edit", Overriding(kOverride, true), edited, kEdit},
      {"a kept file that is missing", Overriding(kOverride, true), {}, kOverride},
      {"an edit at the former path", SpecAt("new"), edited, kEdit, plain},
      {"the user's file on the former branch", SpecAt(), {}, kEdit, from_branch("old", disowned)},
      {"an imported file on the former branch",
       SpecAt(),
       {},
       kEdit,
       from_branch("old", RecordOf(Overriding(kOverride), true))},
      {"the provider's file on a deleted branch",
       SpecAt(),
       {},
       "the configuration's",
       from_branch("deleted", plain)},
      {"the user's file on a deleted branch",
       SpecAt(),
       {},
       "kustomization.yaml would be lost",
       from_branch("deleted", disowned)},
  };
  FakeGit fake;
  fake.ours().Push("old", {{kKustomizationPath, kEdit}});
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const auto found = FindUsersKustomization(Context(), fake.Open(), each.spec,
                                              each.previous ? &*each.previous : nullptr, "",
                                              MemoryFiles(each.tip));
    EXPECT_EQ(found ? found->value_or("the configuration's") : found.error().summary, each.text);
  }
}

TEST(FindTakenOverKustomization, NamesAnEditedDefault) {
  const MemoryFiles edited(FluxFiles({{kKustomizationPath, kEdit}}));
  const manifests::FileRecord plain = RecordOf(SpecAt());
  EXPECT_EQ(Must(FindTakenOverKustomization(plain, "", edited)), kKustomizationPath);
  EXPECT_EQ(Must(FindTakenOverKustomization(plain, "", MemoryFiles(FluxFiles()))), "");
  EXPECT_EQ(Must(FindTakenOverKustomization(plain, "", MemoryFiles(FileMap()))), "");
  EXPECT_EQ(Must(FindTakenOverKustomization(plain, manifests::ShortFileDigest(kEdit), edited)), "");
  EXPECT_EQ(Must(FindTakenOverKustomization(RecordOf(Overriding(kOverride)), "", edited)), "");
  EXPECT_EQ(Must(FindTakenOverKustomization({SpecAt()}, "", edited)), "");
}

TEST(ChangingOverride, IsTheOverrideThatComesOrGoes) {
  const manifests::FilesSpec plain = SpecAt();
  const manifests::FilesSpec overriding = Overriding(kOverride);
  const FileMap files{{kKustomizationPath, "written"}};
  const FileChanges changes{{kKustomizationPath, "written"}};
  const forecast::PlannedCommit replaces_ours{
      .files = files, .changes = changes, .wrote_former_kustomization = true};
  EXPECT_EQ(ChangingOverride(replaces_ours, overriding, nullptr), "written");
  EXPECT_EQ(ChangingOverride(replaces_ours, plain, &overriding), kOverride);
  EXPECT_EQ(ChangingOverride(replaces_ours, plain, &plain), "");
  EXPECT_EQ(ChangingOverride(replaces_ours, plain, nullptr), "");
  EXPECT_EQ(ChangingOverride({.files = files, .changes = changes}, plain, &overriding), "");
  EXPECT_EQ(ChangingOverride({.files = files}, overriding, nullptr), "");
  EXPECT_EQ(ChangingOverride({.changes = changes}, overriding, nullptr), "");
}

}  // namespace
}  // namespace flux::delivery
