#include "internal/bootstrap/proposal.h"

#include <algorithm>

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/owned_files.h"
#include "internal/bootstrap/path_build.h"
#include "internal/manifests/objects.h"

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

}  // namespace

Result<Repository> OpenRepository(const Task& task, const Request& request) {
  const Spec& current = request.previous != nullptr ? request.previous->spec : request.spec;
  return Repository::Open(task, current.namespace_name(), current.files.sync.secret_name);
}

Result<Proposal> Propose(const Task& task, const Repository& repository, const Request& request,
                         const FileMap& files, git::BranchTip tip) {
  Proposal proposal{.tip = std::move(tip)};
  const git::Snapshot& base = proposal.tip.snapshot;
  std::optional<Record> owned;
  if (request.previous != nullptr) {
    owned = TRY(LocateOwnedFiles(task, *request.previous, *base.files));
  }
  const FilesSpec& former = owned ? owned->spec.files : request.spec.files;
  proposal.route = {TRY(CleanPath(former.sync.path)), TRY(CleanPath(request.spec.files.sync.path))};
  proposal.changes =
      TRY(ChangesTo(*base.files, files, request.spec.files, owned ? &*owned : nullptr));
  if (request.spec.read_only) {
    // Files that we no longer own are for whoever writes the repository to remove.
    std::erase_if(proposal.changes, [](const auto& change) { return !change.second; });
  }
  TRY(CheckNoLinkIsInTheWay(base, proposal.changes));
  const git::Snapshot after{base.commit,
                            std::make_shared<MemoryFiles>(*base.files, proposal.changes),
                            std::make_shared<MemoryFiles>(*base.checkout, proposal.changes)};
  proposal.goal = TRY(FindGoal(task, repository, request.spec, after));

  const Goal& goal = proposal.goal;
  task.cluster().LearnKinds(goal.build.objects);
  if (goal.followed.is_our_branch) {
    proposal.before = TRY(IfItBuilds(BuildFlux(task.context, task.sources(), *base.files, former)));
  }
  proposal.path_objects =
      goal.followed.remote
          ? BuildPath(task, goal.followed.snapshot, goal.build.source(), goal.build.root())
          : Fail(ErrorCode::kUnavailable, "this machine cannot read {}", goal.followed.ToString());
  TRY(task.context.Check());
  return proposal;
}

ObjectRefs DroppedParts(const Request& request, const Installation& installation,
                        const Proposal& proposal) {
  ObjectRefs staying = RefsOf(proposal.goal.build.objects);
  if (proposal.path_objects) staying.merge(RefsOf(*proposal.path_objects));
  ObjectRefs dropped;
  const auto drop = [&](const Node& object) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (IsPartOfFlux(object) && ref.kind != "Namespace" && !staying.contains(ref) &&
        manifests::DirectivesOf(object).prune) {
      dropped.insert(ref);
    }
  };
  if (proposal.before) std::ranges::for_each(proposal.before->objects, drop);

  // After an interrupted run, or on another branch, only the cluster still shows a component.
  if (request.previous == nullptr || !proposal.path_objects) return dropped;
  const std::set<std::string> kept = request.spec.Components();
  for (const std::string& component : request.previous->spec.Components()) {
    if (kept.contains(component)) continue;
    // Even if Flux has pruned it, its pod may still run.
    const ObjectRef controller = ControllerRef(request.spec.namespace_name(), component);
    if (!staying.contains(controller)) dropped.insert(controller);
    for (const Node& crd : installation.crds) {
      if (AppLabel(crd, "component") == component) drop(crd);
    }
  }
  return dropped;
}

}  // namespace flux::bootstrap
