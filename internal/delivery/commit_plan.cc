#include "internal/delivery/commit_plan.h"

#include "internal/base/file_view.h"
#include "internal/checks/commit.h"
#include "internal/cluster/objects.h"
#include "internal/delivery/kustomization_file.h"
#include "internal/forecast/root_build.h"

namespace flux::delivery {
namespace {

using cluster::ObjectRefs;

// What the commit adds or changes.
struct Additions {
  FileMap files;
  FileChanges changes;
  std::string kustomization;  // the text that the directory will have, whoever owns the file
  bool wrote_former_kustomization = false;
};

Result<Additions> PlanAdditions(const CommitRequest& request) {
  const FileView& tip = *request.base.tip.files;
  const std::optional<std::string> users_kustomization =
      TRY(FindUsersKustomization(request.context, request.repository, request.spec,
                                 request.located != nullptr ? request.located : request.recorded,
                                 request.unfinished_override, tip));
  manifests::FilesSpec spec = request.spec;
  spec.keep_kustomization = users_kustomization.has_value();

  Additions added;
  added.files =
      TRY(manifests::RenderFiles(request.context, request.inputs, spec, request.recorded, &tip));
  for (const auto& [path, content] : added.files) {
    const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, path));
    if (!in_git || !manifests::IsSameFile(path, *in_git, content)) added.changes[path] = content;
  }
  const std::string path = TRY(manifests::PathsOf(spec)).kustomization;
  added.kustomization = users_kustomization ? *users_kustomization : added.files.at(path);
  if (!TRY(ReadIfPresent(tip, path))) added.changes[path] = added.kustomization;
  if (request.located != nullptr) {
    const std::optional<std::string> former =
        TRY(ReadIfPresent(tip, TRY(manifests::PathsOf(request.located->spec)).kustomization));
    added.wrote_former_kustomization =
        former && ProviderWroteKustomization(*former, request.located, request.unfinished_override);
  }
  return added;
}

// The files in Git that the resource owned, and no longer does.
Result<FileChanges> PlanRemovals(const CommitRequest& request, const Additions& added) {
  if (request.located == nullptr) return {};
  const FileView& tip = *request.base.tip.files;
  const std::string former_kustomization =
      TRY(manifests::PathsOf(request.located->spec)).kustomization;
  const bool moves = former_kustomization != TRY(manifests::PathsOf(request.spec)).kustomization;
  if (moves && request.is_new_cluster) return {};  // the former cluster still follows them
  FileChanges removals;
  for (const auto& [path, recorded] : request.located->files) {
    if (path != former_kustomization && !added.files.contains(path) &&
        TRY(ReadIfPresent(tip, path)))
      removals[path] = std::nullopt;
  }
  // The user's own kustomization.yaml is removed only if the new directory has the same text.
  const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, former_kustomization));
  if (moves && in_git &&
      (added.wrote_former_kustomization ||
       manifests::FileDigest(*in_git) == manifests::FileDigest(added.kustomization))) {
    removals[former_kustomization] = std::nullopt;
  }
  return removals;
}

Result<forecast::PlannedCommit> Assemble(const source::Branch& base, Additions added,
                                         FileChanges changes, bool is_own) {
  TRY(checks::CheckNoLinkIsInTheWay(base.tip, changes));
  TRY(checks::CheckFluxCanFetchNewFiles(base.tip, changes));
  forecast::PlannedCommit commit{.base = base,
                                 .files = std::move(added.files),
                                 .changes = std::move(changes),
                                 .wrote_former_kustomization = added.wrote_former_kustomization};
  if (is_own) commit.own_changes = commit.changes;
  commit.after = base.tip.WithChanges(commit.changes);
  return commit;
}

}  // namespace

Result<forecast::PlannedCommit> PlanOwnCommit(const CommitRequest& request, WarningLog& warnings) {
  Additions added = TRY(PlanAdditions(request));
  FileChanges changes = TRY(PlanRemovals(request, added));
  changes.insert(added.changes.begin(), added.changes.end());
  // Every commit must be safe to sync for a Flux that is still at the old path.
  if (const forecast::FormerFiles& former = request.former;
      former.build && former.move.changes_path()) {
    const source::Revision& tip = request.base.tip;
    const ObjectRefs stranded = TRY(
        forecast::FindStrandedObjects({request.context, request.inputs.remote_resources.get()},
                                      *former.build, former.owned, tip, tip.WithChanges(changes)));
    if (!stranded.empty()) {
      warnings.Add(checks::WarnOfStrandedObjects(former.directory, stranded));
      changes = added.changes;
    }
  }
  return Assemble(request.base, std::move(added), std::move(changes), /*is_own=*/true);
}

Result<forecast::PlannedCommit> PlanCommitByOthers(const CommitRequest& request) {
  Additions added = TRY(PlanAdditions(request));
  FileChanges changes = std::move(added.changes);
  return Assemble(request.base, std::move(added), std::move(changes), /*is_own=*/false);
}

}  // namespace flux::delivery
