#include "internal/delivery/owned_files.h"

#include "internal/base/strings.h"
#include "internal/checks/commit.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/suspension.h"
#include "internal/forecast/root_build.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/paths.h"

namespace flux::delivery {
namespace {

using cluster::ObjectRefs;
using document::Node;

Result<manifests::FileRecord> MovedTo(const std::string& path,
                                      const manifests::FileRecord& record) {
  manifests::FileRecord moved = record;
  moved.files.clear();
  moved.spec.sync.path = path;
  const std::string from = TRY(manifests::PathsOf(record.spec)).directory + "/";
  const std::string to = TRY(manifests::PathsOf(moved.spec)).directory;
  for (const auto& [old_path, file] : record.files) {
    std::string_view name = old_path;
    if (ConsumePrefix(name, from)) moved.files[JoinPath(to, name)] = file;
  }
  return moved;
}

}  // namespace

Result<std::optional<manifests::FileRecord>> LocateOwnedFiles(const manifests::FileRecord& record,
                                                              const Node& live_root,
                                                              const FileView& tip) {
  const std::string sync_path = TRY(manifests::PathsOf(record.spec)).sync;
  if (const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, sync_path))) {
    const auto recorded = record.files.find(sync_path);
    const bool is_ours = recorded == record.files.end() ||
                         recorded->second.digest == manifests::FileDigest(*in_git) ||
                         record.IsAt(record.spec.sync);
    return is_ours ? std::optional(record) : std::nullopt;
  }

  const std::string& ns = record.spec.sync.namespace_name;
  const cluster::PathMove move = cluster::PathMoveOf(live_root);
  std::vector<std::string> candidates;
  if (move.changes_path()) candidates = {move.from, move.to};
  if (!live_root.is_null())
    candidates.push_back(cluster::WithRealPath(live_root)["spec"]["path"].AsString());
  for (const std::string& path : candidates) {
    const Result<manifests::FilePaths> paths = manifests::PathsFor(path, ns);
    if (paths && TRY(ReadIfPresent(tip, paths->sync))) return TRY(MovedTo(path, record));
  }
  if (!record.url.empty() && !record.IsAt(record.spec.sync)) return std::nullopt;
  return record;
}

Result<FileChanges> RemovalsOf(const manifests::FileRecord& record, const FileView& tip) {
  const manifests::FilesSpec& spec = record.spec;
  FileChanges removals;
  for (const auto& [path, recorded] : record.files) removals[path] = std::nullopt;
  const std::string kustomization = TRY(manifests::PathsOf(spec)).kustomization;
  const std::string in_git = TRY(ReadIfPresent(tip, kustomization)).value_or("");
  const bool is_ours =
      manifests::FileDigest(in_git) == manifests::FileDigest(manifests::kDefaultKustomization) ||
      (!spec.kustomization_override.empty() && !record.kustomization_is_foreign);
  removals.erase(kustomization);
  if (is_ours && !spec.keep_kustomization) removals[kustomization] = std::nullopt;
  return removals;
}

Result<FileChanges> PlanFileRemoval(const forecast::BuildContext& building,
                                    const manifests::FileRecord& record, const Node& live_root,
                                    const source::Branch& branch, WarningLog& warnings) {
  if (!branch.exists) return {};
  const FileView& tip = *branch.tip.files;
  const std::optional<manifests::FileRecord> located =
      TRY(LocateOwnedFiles(record, live_root, tip));
  if (!located) {
    warnings.Add("Flux's files are kept",
                 fmt::format("The provider's URL or branch has changed since the last apply, and "
                             "branch {} holds other Flux files at this path.",
                             Quote(branch.name)));
    return {};
  }
  FileChanges removals = TRY(RemovalsOf(*located, tip));
  const std::optional<forecast::FluxBuild> build =
      TRY(forecast::IfItBuilds(forecast::BuildFlux(building, tip, located->spec)));
  if (!build) return removals;
  ObjectRefs owned = forecast::OwnedObjects(*build, TRY(manifests::UneditedPaths(*located, tip)));
  owned.merge(cluster::ReadOwnedList(live_root));
  const ObjectRefs stranded = TRY(forecast::FindStrandedObjects(building, *build, owned, branch.tip,
                                                                branch.tip.WithChanges(removals)));
  if (stranded.empty()) return removals;
  warnings.Add(
      checks::WarnOfStrandedObjects(TRY(manifests::PathsOf(located->spec)).directory, stranded));
  return {};
}

}  // namespace flux::delivery
