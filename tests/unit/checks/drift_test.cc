#include "internal/checks/drift.h"

#include <gtest/gtest.h>

#include <optional>
#include <vector>

#include "internal/cluster/prune_labels.h"
#include "tests/support/messages.h"
#include "tests/support/small_flux.h"

namespace flux::checks {
namespace {

using document::Node;
using test::BuildOf;
using test::BuildWith;
using test::ByRef;
using test::ConfigMap;
using test::ConfigMapRef;
using test::DefaultPlus;
using test::FluxFiles;
using test::kComponentsPath;
using test::kFluxPart;
using test::kKustomizationPath;
using test::kSyncPath;
using test::kTerminating;
using test::KustomizationRef;
using test::Marked;
using test::Must;
using test::Patched;
using test::Phrases;
using test::RevisionWith;
using test::RootObject;
using test::Says;
using test::SourceObject;
using test::SpecAt;
using test::Stub;
using test::TextOf;

TEST(DescribeEditsInGit, NamesEachFileThatIsNotAsRecorded) {
  manifests::FileRecord record{
      SpecAt(), manifests::RecordFiles({{kSyncPath, "a\n"}, {"prod/ns/run.sh", "b\n"}})};
  record.spec.additional_files["run.sh"] = "b\n";
  record.files[kComponentsPath] = {manifests::FileDigest("c")};
  const source::Revision written = RevisionWith({{kSyncPath, "a\n"},
                                                 {"prod/ns/run.sh", "b\n"},
                                                 {kComponentsPath, "c"},
                                                 {kKustomizationPath, ""}});
  const struct {
    FileChanges edits;
    const char* drift;
    const char* skipped = "";
  } cases[] = {
      {{{kSyncPath, "a\r\n"}, {kKustomizationPath, "the user's"}}, ""},
      {{{kSyncPath, std::nullopt}}, "prod/ns/gotk-sync.yaml is missing from Git"},
      {{{kSyncPath, "a\nb"}}, "prod/ns/gotk-sync.yaml was changed in Git: it adds `b`"},
      {{{kSyncPath, "a\nb"}}, "", kSyncPath},
      {{{kComponentsPath, "d"}}, "prod/ns/gotk-components.yaml was changed in Git"},
      {{{"prod/ns/run.sh", "b\r\n"}}, "prod/ns/run.sh was changed in Git"},
      {{{kKustomizationPath, std::nullopt}}, "prod/ns/kustomization.yaml is missing from Git"},
  };
  for (const auto& each : cases) {
    const source::Branch branch{"main", written.WithChanges(each.edits), true};
    EXPECT_EQ(Join(Must(DescribeEditsInGit(record, branch, each.skipped)), "; "), each.drift);
  }
  EXPECT_EQ(Join(Must(DescribeEditsInGit(record, {"main", written, false}, "")), "; "),
            "Git has no branch \"main\"");
}

TEST(FindObjectDrift, LooksOnlyAtWhatAnApplyCouldRepair) {
  using enum forecast::RefAgreement;
  const struct {
    const char* name;
    Node live;
    const char* absent;
    size_t compared;
    forecast::RefAgreement agreement = kSame;
    bool is_readable = true;
  } cases[] = {
      {"present", RootObject(), "", 1},
      {"missing", Node(), "Kustomization ns/ns is missing", 0},
      {"terminating", RootObject(kTerminating), "Kustomization ns/ns is being deleted", 0},
      {"left to the user", RootObject(Marked("reconcile: disabled")), "", 0},
      {"from another ref", RootObject(), "", 1, kDifferent},
      {"redirected", RootObject(), "", 0, kRedirected},
      {"redirected and missing", Node(), "Kustomization ns/ns is missing", 0, kRedirected},
      {"from an unreadable source", RootObject(), "", 0, kSame, false},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    forecast::DesiredState desired{.agreement = each.agreement, .build = {"ns", {RootObject()}}};
    if (each.is_readable) desired.followed.revision.emplace();
    const cluster::LiveObjects live = ByRef({each.live});
    const ObjectDrift drift = FindObjectDrift(desired, live);
    EXPECT_EQ(Join(drift.absent, "; "), each.absent);
    EXPECT_EQ(drift.to_compare.size(), each.compared);
  }
}

Node RootListing(const cluster::ObjectRefs& owned) {
  Node root = RootObject();
  root.Ensure({"metadata", "annotations", cluster::kOwnedAnnotation}) = cluster::FormatOwned(owned);
  return root;
}

TEST(FindPruneLabelDrift, FindsLostLabelsAndFormerObjects) {
  const Node claimed =
      Stub(cluster::NamespaceRef("ns"), "metadata: {labels: {terraform-provider-flux/owner: me}}");
  const Node lists_source = RootListing({cluster::SourceRef("ns")});
  const Node lists_old = RootListing({ConfigMapRef("old")});
  const forecast::DesiredState usual{.build = BuildWith()};
  const forecast::DesiredState unmerged{
      .build = BuildOf(FluxFiles({{kKustomizationPath, DefaultPlus("- old.yaml")},
                                  {"prod/ns/old.yaml", ConfigMap("old")}})),
      .unmerged = usual.build};
  const forecast::DesiredState ignores_old{
      .build = {"ns", {Stub(ConfigMapRef("old"), Marked("ssa: Ignore"))}, {"old.yaml"}},
      .unmerged = usual.build};
  const struct {
    const char* name;
    forecast::DesiredState desired;
    std::vector<Node> live;
    Phrases lost;
    size_t former = 0;
  } cases[] = {
      {"a protected object", usual, {lists_source, SourceObject(Marked("prune: disabled"))}},
      {"a missing object", usual, {lists_source}},
      {"an unprotected object",
       usual,
       {lists_source, SourceObject()},
       {"GitRepository ns/ns has lost the label"}},
      {"an object that Git leaves to the user",
       ignores_old,
       {lists_old, Stub(ConfigMapRef("old"))}},
      {"no list and no claim", usual, {RootObject(), SourceObject()}},
      {"a claim and no list",
       usual,
       {RootObject(), claimed},
       {"Flux's objects have lost the labels"}},
      {"a claim and no root", usual, {claimed}},
      {"a former object", usual, {lists_old}, {}, 1},
      {"a former object, while redirected",
       {.agreement = forecast::RefAgreement::kRedirected, .build = usual.build},
       {lists_old}},
      {"a former object that awaits a merge", unmerged, {lists_old}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    const PruneLabelDrift drift = FindPruneLabelDrift(each.desired, {}, ByRef(each.live));
    EXPECT_TRUE(Says(Join(drift.lost, "; "), each.lost));
    EXPECT_EQ(drift.former.size(), each.former);
  }
}

TEST(WarnOfFailures, NamesOnlyFluxsOwnFailingObjects) {
  constexpr const char* kFails =
      "status: {conditions: [{type: Ready, status: 'False', reason: Failed, message: boom}]}";
  const Node stuck =
      Stub(cluster::ControllerRef("ns", "web"),
           "status: {observedGeneration: 1, conditions: [{type: Progressing, status: "
           "'False', reason: ProgressDeadlineExceeded}]}");
  const struct {
    const char* name;
    Node object;
    Phrases warning;
  } cases[] = {
      {"the root",
       RootObject(kFails),
       {"Flux reports a failure", "- Kustomization ns/ns: ", "boom"}},
      {"the source", SourceObject(kFails), {"- GitRepository ns/ns: "}},
      {"a controller",
       Patched(stuck, kFluxPart),
       {"- Deployment ns/web: ProgressDeadlineExceeded"}},
      {"a root that is only pending", RootObject()},
      {"another Kustomization", Stub(KustomizationRef("apps"), kFails)},
      {"another Deployment", stuck},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(Says(TextOf(WarnOfFailures(ByRef({each.object}), "ns")), each.warning));
  }
}

}  // namespace
}  // namespace flux::checks
