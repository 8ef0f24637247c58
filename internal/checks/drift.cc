#include "internal/checks/drift.h"

#include "internal/base/file_view.h"
#include "internal/base/strings.h"
#include "internal/checks/edit_summary.h"
#include "internal/cluster/claim.h"
#include "internal/cluster/parts.h"
#include "internal/cluster/prune_labels.h"
#include "internal/forecast/flux_build.h"
#include "internal/manifests/files_spec.h"
#include "internal/readiness/status.h"

namespace flux::checks {

using cluster::LiveObjects;
using cluster::ObjectRefs;
using document::Node;
using kube::ObjectRef;

Result<std::vector<std::string>> DescribeEditsInGit(const manifests::FileRecord& record,
                                                    const source::Branch& branch,
                                                    std::string_view skipped) {
  std::vector<std::string> edits;
  if (!branch.exists) {
    edits.push_back(fmt::format("Git has no branch {}", Quote(branch.name)));
    return edits;
  }
  const FileView& files = *branch.tip.files;
  for (const auto& [path, recorded] : record.files) {
    if (path == skipped) continue;
    const std::optional<std::string> in_git = TRY(ReadIfPresent(files, path));
    if (!in_git) {
      edits.push_back(path + " is missing from Git");
    } else if (!TRY(manifests::IsAsRecorded(record, path, *in_git))) {
      edits.push_back(path + " was changed in Git");
      if (recorded.content && !recorded.content->empty() &&
          recorded.digest != manifests::FileDigest(*in_git))
        edits.back() += ": it " + SummarizeEdit(*recorded.content, *in_git);
    }
  }
  const std::string kustomization = TRY(manifests::PathsOf(record.spec)).kustomization;
  if (!record.files.contains(kustomization) && !TRY(ReadIfPresent(files, kustomization))) {
    edits.push_back(kustomization + " is missing from Git");
  }
  return edits;
}

ObjectDrift FindObjectDrift(const forecast::DesiredState& desired, const LiveObjects& live) {
  const Node& root = desired.build.applier();
  // If Flux alternates between two sets of files, or its files cannot be read, no apply could
  // settle a difference.
  const bool can_compare =
      !desired.build.is_self_managed ||
      (desired.agreement != forecast::RefAgreement::kRedirected && desired.followed.revision);
  ObjectDrift drift;
  for (const Node& built : desired.build.objects) {
    const ObjectRef ref = ObjectRef::Of(built);
    const Node& found = cluster::FindObject(live, ref);
    if (!cluster::MayApplyDirectly(built, found, root)) continue;
    if (found.is_null() || cluster::IsTerminating(found)) {
      drift.absent.push_back(ref.ToString() +
                             (found.is_null() ? " is missing" : " is being deleted"));
    } else if (can_compare) {
      drift.to_compare.push_back({&built, &found});
    }
  }
  return drift;
}

std::vector<std::string> DescribeMissingEssentials(const forecast::FluxBuild& build,
                                                   const LiveObjects& live) {
  const std::string& ns = build.namespace_name;
  std::vector<std::string> missing;
  for (const ObjectRef& ref : {cluster::ControllerRef(ns, cluster::kSourceController),
                               cluster::ControllerRef(ns, cluster::kKustomizeController),
                               build.source_ref(), cluster::RootRef(ns)}) {
    if (cluster::FindObject(live, ref).is_null() &&
        cluster::MayApplyDirectly(cluster::FindObject(build.objects, ref), Node(), build.applier()))
      missing.push_back(ref.ToString() + " is missing");
  }
  return missing;
}

PruneLabelDrift FindPruneLabelDrift(const forecast::DesiredState& desired,
                                    const manifests::RecordedFiles& files,
                                    const LiveObjects& live) {
  const forecast::FluxBuild& build = desired.build;
  const Node& root = cluster::FindObject(live, cluster::RootRef(build.namespace_name));
  const ObjectRefs owned = forecast::OwnedObjects(build, manifests::PathsIn(files));
  const ObjectRefs listed = cluster::ReadOwnedList(root);
  const cluster::Claim claim =
      cluster::Claim::Of(cluster::FindObject(live, cluster::NamespaceRef(build.namespace_name)));
  PruneLabelDrift drift;
  if (listed.empty() && !root.is_null() && !claim.owner.empty()) {
    drift.lost.emplace_back("Flux's objects have lost the labels that keep Flux from pruning them");
  }
  for (const ObjectRef& ref : listed) {
    const Node& found = cluster::FindObject(live, ref);
    if (!cluster::ContainsObject(owned, ref) && !desired.KeepsUntilMerged(ref)) {
      if (desired.agreement != forecast::RefAgreement::kRedirected) drift.former.push_back(ref);
    } else if (!found.is_null() && !cluster::IsProtectedFromPruning(found) &&
               cluster::MayApplyDirectly(cluster::FindObject(build.objects, ref), Node(),
                                         build.root())) {
      drift.lost.push_back(ref.ToString() + " has lost the label that keeps Flux from pruning it");
    }
  }
  return drift;
}

std::vector<std::string> DescribeOwnershipDrift(const forecast::FluxBuild& build,
                                                const LiveObjects& parts, bool has_prune_labels) {
  const std::string& ns = build.namespace_name;
  const ObjectRefs owned = forecast::OwnedObjects(build, {});
  std::vector<std::string> drift;
  for (const ObjectRef& ref : owned) {
    const Node& live = cluster::FindObject(parts, ref);
    if (has_prune_labels && !live.is_null() && !cluster::IsProtectedFromPruning(live))
      drift.push_back(ref.ToString() + " has lost the label that keeps Flux from pruning it");
  }
  // A former root source stays for as long as something uses it.
  for (const ObjectRef& ref : cluster::FindInstalledObjects(parts, ns)) {
    if (!owned.contains(ref) && !cluster::IsRootSource(ref, ns))
      drift.push_back(ref.ToString() + " is no longer among Flux's own objects");
  }
  const ObjectRef root = cluster::RootRef(ns);
  if (cluster::AppliesFlux(cluster::FindObject(parts, root)))
    drift.push_back(root.ToString() + " applies Flux's own manifests");
  return drift;
}

Warnings WarnOfFailures(const LiveObjects& live, const std::string& namespace_name) {
  std::vector<std::string> failures;
  for (const auto& [ref, object] : live) {
    if (!cluster::IsController(object) && !cluster::IsSyncObject(ref, namespace_name)) {
      continue;
    }
    const readiness::ObjectStatus status = readiness::StatusOf(object);
    if (status.state == readiness::State::kFailing) {
      failures.push_back(fmt::format("{}: {}", ref.ToString(), status.message));
    }
  }
  if (failures.empty()) return {};
  return {{"Flux reports a failure", "In the cluster:" + Bullets(failures)}};
}

}  // namespace flux::checks
