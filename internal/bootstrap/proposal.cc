#include "internal/bootstrap/proposal.h"

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/manifests/objects.h"

namespace flux::bootstrap {

std::vector<Node> Proposal::DroppedComponents() const {
  if (!before) return {};
  ObjectRefs staying = RefsOf(goal.build.objects);
  if (path_objects) staying.merge(RefsOf(*path_objects));
  std::vector<Node> dropped;
  for (const Node& object : before->objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (IsPartOfFlux(object) && ref.kind != "Namespace" && !staying.contains(ref) &&
        manifests::DirectivesOf(object).prune) {
      dropped.push_back(object);
    }
  }
  return dropped;
}

Result<Repository> OpenRepository(const Task& task, const Request& request) {
  const Spec& current = request.previous != nullptr ? request.previous->spec : request.spec;
  return Repository::Open(task, current.namespace_name(), current.files.sync.secret_name);
}

Result<Proposal> Propose(const Task& task, const Repository& repository, const Request& request,
                         const FileMap& files, git::BranchTip tip) {
  Proposal proposal{.tip = std::move(tip)};
  const git::Snapshot& base = proposal.tip.snapshot;
  proposal.changes = TRY(ChangesTo(*base.files, files, request.spec.files, request.previous));
  if (request.spec.read_only) {
    // Files that we no longer own are for whoever writes the repository to remove.
    std::erase_if(proposal.changes, [](const auto& change) { return !change.second; });
  }
  const git::Snapshot after{base.commit,
                            std::make_shared<MemoryFiles>(*base.files, proposal.changes)};
  proposal.goal = TRY(FindGoal(task, repository, request.spec, after));

  const Goal& goal = proposal.goal;
  task.cluster().LearnKinds(goal.build.objects);
  if (goal.followed.is_our_branch) {
    const Spec& former = request.previous != nullptr ? request.previous->spec : request.spec;
    proposal.before =
        TRY(IfItBuilds(BuildFlux(task.context, task.sources(), *base.files, former.files)));
  }
  proposal.path_objects =
      goal.followed.remote
          ? BuildPath(task, *goal.followed.snapshot.files, goal.build.source(), goal.build.root())
          : Fail(ErrorCode::kUnavailable, "this machine cannot read {}", goal.followed.ToString());
  TRY(task.context.Check());
  return proposal;
}

bool IsMove(const Installation& installation, const Goal& goal) {
  if (installation.root.is_null()) return false;
  const Node& source = goal.build.source();
  const Node& root = goal.build.root();
  const auto path = [](const Node& object) {
    return CleanPath(object["spec"]["path"].AsString()).value_or("");
  };
  // A value that only the controller can fill in cannot be compared.
  const auto is_final = [&](const Node& object) {
    return !manifests::SubstitutesVariables(root) || !manifests::NeedsSubstitution(object);
  };
  const bool source_moves =
      !installation.source.is_null() && is_final(source) &&
      (!FollowSameRef(installation.source, source) ||
       installation.source["spec"]["secretRef"] != source["spec"]["secretRef"]);
  const Node& live_root = installation.root;
  return IsHeld(live_root) || source_moves || path(live_root) != path(root) ||
         live_root["spec"]["sourceRef"]["name"] != root["spec"]["sourceRef"]["name"];
}

}  // namespace flux::bootstrap
