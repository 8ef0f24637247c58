#include "internal/bootstrap/proposal.h"

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/kustomization_file.h"
#include "internal/bootstrap/neighbours.h"
#include "internal/bootstrap/owned_files.h"
#include "internal/bootstrap/standing.h"
#include "internal/cluster/prune_labels.h"

namespace flux::bootstrap {
namespace {

Status CheckNoLinkIsInTheWay(const git::Snapshot& tip, const FileChanges& changes) {
  using enum FileView::Kind;
  for (const auto& [changed, content] : changes) {
    for (std::string_view path = changed; !path.empty(); path = ParentPath(path)) {
      if (TRY(tip.files->Stat(path)) != kMissing) break;
      if (tip.checkout->Stat(path) == kMissing) continue;
      return Refuse("Flux does not follow symbolic links",
                    fmt::format("{} is a symbolic link in Git, or lies behind one. Put the real "
                                "file or directory there.",
                                path));
    }
  }
  return {};
}

// Sets `files` and `changes`. `former` is the record as the tip has it, if the tip has it.
Status PlanFiles(const Task& task, const Repository& repository, const Request& request,
                 const Installation& installation, const Record* previous, const Record* former,
                 Proposal& proposal) {
  const FileView& tip = *proposal.tip.snapshot.files;
  FilesSpec spec = request.spec.files;
  const std::string kustomization = TRY(PathsOf(spec)).kustomization;
  const std::optional<std::string> gits = TRY(FindGitOwnedKustomization(
      task, repository, spec, former != nullptr ? former : previous, installation, tip));
  spec.keep_kustomization = gits.has_value();
  proposal.files = TRY(RenderFiles(task.context, task.sources(), spec, previous, &tip));
  proposal.changes = TRY(ChangesTo(tip, proposal.files));
  if (gits && !TRY(ReadIfPresent(tip, kustomization))) proposal.changes[kustomization] = *gits;
  if (former == nullptr) return {};

  const std::string former_kustomization = TRY(PathsOf(former->spec.files)).kustomization;
  const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, former_kustomization));
  proposal.wrote_former_kustomization =
      in_git && WeWroteKustomization(*in_git, former, installation);
  const bool moves = former_kustomization != kustomization;
  // With git_mode = "read_only", removing files is for whoever writes the repository.
  if (request.spec.read_only || (moves && proposal.is_new_cluster)) return {};
  for (const auto& [path, recorded] : former->files) {
    if (path != former_kustomization && !proposal.files.contains(path) &&
        TRY(ReadIfPresent(tip, path))) {
      proposal.changes[path] = std::nullopt;
    }
  }
  // One that we did not write goes only if the new directory has the same.
  const std::string& next = gits ? *gits : proposal.files.at(kustomization);
  if (moves && in_git &&
      (proposal.wrote_former_kustomization || FileDigest(*in_git) == FileDigest(next))) {
    proposal.changes[former_kustomization] = std::nullopt;
  }
  return {};
}

// The objects of the user's own files that the override no longer lists at all. One that a setting
// renames or moves was not asked to go.
ObjectRefs FindDelisted(const FluxBuild& before, const FluxBuild& after, const Record& former) {
  const std::set<std::string> listed(after.origins.begin(), after.origins.end());
  ObjectRefs delisted;
  for (size_t i = 0; i < before.objects.size(); ++i) {
    const ObjectRef ref = ObjectRef::Of(before.objects[i]);
    if (!former.files.contains(before.origins[i]) && !listed.contains(before.origins[i]) &&
        cluster::FindObject(after.objects, ref).is_null()) {
      delisted.insert(ref);
    }
  }
  return delisted;
}

// Every commit must be safe to sync for a Flux that is still at the old path.
Status KeepFormerFilesIfNeeded(const Task& task, Proposal& proposal) {
  if (!proposal.before || proposal.route.from == proposal.route.to) return {};
  const git::Snapshot& base = proposal.tip.snapshot;
  const ObjectRefs stranded = TRY(FindStranded(task, *proposal.before, proposal.owned_before, base,
                                               WithChanges(base, proposal.changes)));
  if (stranded.empty()) return {};
  WarnOfStranded(task, proposal.former_directory, stranded);
  std::erase_if(proposal.changes, [](const auto& change) { return !change.second; });
  return {};
}

}  // namespace

Result<Repository> OpenRepository(const Task& task, const Request& request) {
  const Spec& current = request.previous != nullptr ? request.previous->spec : request.spec;
  return Repository::Open(
      task, current.namespace_name(), current.files.sync.secret_name,
      request.previous != nullptr ? request.previous->provenance.push_host_keys : "");
}

git::Snapshot WithChanges(const git::Snapshot& base, const FileChanges& changes) {
  return {base.commit, std::make_shared<MemoryFiles>(*base.files, changes),
          std::make_shared<MemoryFiles>(*base.checkout, changes), base.submodule_at};
}

Result<Proposal> Propose(const Task& task, const Repository& repository, const Request& request,
                         const Installation& installation, git::BranchTip tip,
                         bool is_new_cluster) {
  Proposal proposal{.tip = std::move(tip), .is_new_cluster = is_new_cluster};
  const git::Snapshot& base = proposal.tip.snapshot;
  std::optional<Record> previous;
  std::optional<Record> located;
  if (request.previous != nullptr) {
    previous = *request.previous;
    previous->provenance = TRY(WithLastAddress(*previous, installation.source));
    located =
        TRY(LocateOwnedFiles(*previous, is_new_cluster ? Node() : installation.root, *base.files));
  }
  const Record* former = located ? &*located : nullptr;
  TRY(PlanFiles(task, repository, request, installation, previous ? &*previous : nullptr, former,
                proposal));

  const std::string& path = request.spec.files.sync.path;
  const bool starts_here = former == nullptr || is_new_cluster;
  const FilesSpec& former_files = starts_here ? request.spec.files : former->spec.files;
  proposal.route = {TRY(CleanPath(former_files.sync.path)), TRY(CleanPath(path))};
  proposal.former_directory =
      TRY(PathsOf(previous && !is_new_cluster ? previous->spec.files : former_files)).directory;
  proposal.before =
      TRY(IfItBuilds(BuildFlux(task.context, task.sources(), *base.files, former_files)));
  const ObjectRefs listed =
      is_new_cluster ? ObjectRefs() : cluster::ListedAsOwned(installation.root);
  if (proposal.before) {
    DropStrayNamespaces(task, *proposal.before);
    std::set<std::string> unedited;
    if (!starts_here) unedited = TRY(UneditedPaths(*former, *base.files));
    proposal.owned_before = OwnedObjects(*proposal.before, unedited);
    proposal.owned_before.insert(listed.begin(), listed.end());
  }
  if (!request.spec.read_only) TRY(KeepFormerFilesIfNeeded(task, proposal));

  TRY(CheckNoLinkIsInTheWay(base, proposal.changes));
  proposal.after = WithChanges(base, proposal.changes);
  proposal.goal = TRY(FindGoal(task, repository, request.spec, proposal.after));
  proposal.owned = OwnedObjects(proposal.goal.build, PathsIn(proposal.files));
  const Goal& goal = proposal.goal;
  // What the followed ref still has stays marked, until our commit has been merged into it.
  for (const ObjectRef& ref : listed) {
    if (goal.ours && !cluster::FindObject(goal.build.objects, ref).is_null())
      proposal.owned.insert(ref);
  }
  if (!starts_here && proposal.before && proposal.wrote_former_kustomization) {
    proposal.delisted =
        FindDelisted(*proposal.before, goal.ours ? *goal.ours : goal.build, *former);
  }
  return proposal;
}

}  // namespace flux::bootstrap
