#include "internal/bootstrap/file_removal.h"

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/neighbours.h"
#include "internal/bootstrap/owned_files.h"
#include "internal/bootstrap/proposal.h"
#include "internal/bootstrap/standing.h"
#include "internal/cluster/prune_labels.h"

namespace flux::bootstrap {
namespace {

Result<FileChanges> FindFilesToRemove(const Task& task, const Repository& repository, Record record,
                                      const Installation& installation) {
  const git::BranchTip tip = TRY(repository.ReadTip(task));
  if (!tip.exists) return {};
  const git::Snapshot& commit = tip.snapshot;
  record.provenance = TRY(WithLastAddress(record, installation.source));
  const std::optional<Record> owned =
      TRY(LocateOwnedFiles(record, installation.root, *commit.files));
  if (!owned) {
    task.Warn("Flux's files are kept",
              fmt::format("The provider's URL or branch has changed since the last apply, and "
                          "branch {} holds other Flux files at this path.",
                          Quote(task.environment.git.branch)));
    return {};
  }
  FileChanges removals = TRY(RemovalsOf(*owned, *commit.files));
  const FilesSpec& files = owned->spec.files;
  const auto build = TRY(IfItBuilds(BuildFlux(task.context, task.sources(), *commit.files, files)));
  if (!build) return removals;
  ObjectRefs marked = OwnedObjects(*build, TRY(UneditedPaths(*owned, *commit.files)));
  marked.merge(cluster::ListedAsOwned(installation.root));
  const ObjectRefs stranded =
      TRY(FindStranded(task, *build, marked, commit, WithChanges(commit, removals)));
  if (stranded.empty()) return removals;
  WarnOfStranded(task, TRY(PathsOf(files)).directory, stranded);
  return {};
}

}  // namespace

Result<FileRemoval> PrepareFileRemoval(const Task& task, const Record& record,
                                       const Installation& installation) {
  FileRemoval removal;
  if (!record.spec.delete_git_manifests || record.spec.read_only) return removal;
  const Repository repository = TRY(OpenRepository(task, {record.spec, &record}));
  TRY(repository.CheckWriteAccess(task));
  removal.changes = TRY(FindFilesToRemove(task, repository, record, installation));
  removal.repository = repository;
  return removal;
}

Status RemoveFiles(const Task& task, const FileRemoval& removal,
                   const std::function<bool()>& files_are_wanted) {
  if (!removal.repository || removal.changes.empty()) return {};
  TRY(removal.repository->Commit(task, [&](const git::BranchTip&) -> Result<git::Change> {
    const bool are_wanted = files_are_wanted && files_are_wanted();
    return git::Change{are_wanted ? FileChanges() : removal.changes, "Uninstall Flux"};
  }));
  return {};
}

}  // namespace flux::bootstrap
