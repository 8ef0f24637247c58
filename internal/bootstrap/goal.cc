#include "internal/bootstrap/goal.h"

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/path_build.h"

namespace flux::bootstrap {
namespace {

Result<FluxBuild> BuildAsFluxDoes(const Task& task, const git::Snapshot& commit,
                                  const FilesSpec& spec) {
  FluxBuild build = TRY(BuildFlux(task.context, task.sources(), *commit.files, spec));
  TRY(AdoptChangesFromPath(task, commit, build));
  return build;
}

// Applying our own objects would only start a tug of war, and across Flux versions could leave
// CRDs that the older one cannot take back. So the followed ref's objects become the goal.
void YieldTo(FluxBuild theirs, Goal& goal) {
  goal.standing = Goal::Standing::kDifferent;
  if (!FollowSameRef(theirs.source(), goal.build.source())) {
    goal.standing = Goal::Standing::kRedirected;
    for (Node& object : theirs.objects) {
      if (ObjectRef::Of(object) == cluster::SourceRef(theirs.namespace_name))
        object = goal.build.source();
    }
  }
  theirs.warnings = std::move(goal.build.warnings);
  goal.ours = std::exchange(goal.build, std::move(theirs));
}

// source-controller fails the whole fetch for one directory that is missing.
Status CheckSparseDirectories(const Goal& goal) {
  if (!goal.followed.remote) return {};
  for (const Node& entry : goal.build.source()["spec"]["sparseCheckout"].items()) {
    const std::string directory = TRY(CleanPath(entry.AsString()));
    if (TRY(goal.followed.snapshot.files->Stat(directory)) != FileView::Kind::kMissing) continue;
    return Refuse("Flux cannot fetch the repository",
                  fmt::format("sparseCheckout lists \"{}\", which {} does not hold. Commit a file "
                              "there first, or take it off the list.",
                              directory, goal.followed.ToString()));
  }
  return {};
}

std::string Consequence(Goal::Standing standing) {
  if (standing == Goal::Standing::kAbsent) {
    return "holds no Flux files that build. Flux will not manage itself";
  }
  return standing == Goal::Standing::kDifferent
             ? "holds different Flux files. Flux will apply those"
             : "holds different Flux files, whose GitRepository follows something else again. Flux "
               "will apply those, and so switch away from this ref,";
}

}  // namespace

Result<Goal> FindGoal(const Task& task, const Repository& repository, const Spec& spec,
                      const git::Snapshot& ours) {
  Goal goal;
  goal.build = TRY(BuildAsFluxDoes(task, ours, spec.files));
  goal.digests = DigestObjects(goal.build.objects);
  DropStrayNamespaces(task, goal.build);
  goal.followed = TRY(FindFollowedRef(task, repository, spec, goal.build.source(), ours));
  TRY(CheckSparseDirectories(goal));
  if (goal.followed.is_our_branch || !goal.followed.remote) return goal;

  std::optional<FluxBuild> theirs =
      TRY(IfItBuilds(BuildAsFluxDoes(task, goal.followed.snapshot, spec.files)));
  if (theirs) DropStrayNamespaces(task, *theirs);
  if (theirs && theirs->objects == goal.build.objects) return goal;
  goal.standing = Goal::Standing::kAbsent;
  if (theirs) YieldTo(*std::move(theirs), goal);
  task.Warn("Flux follows a ref with other Flux files",
            fmt::format("{} is kept on branch \"{}\", but Flux follows {}, which {} until that "
                        "branch is merged into it.",
                        TRY(PathsOf(spec.files)).directory, task.environment.git.branch,
                        goal.followed.ToString(), Consequence(goal.standing)));
  return goal;
}

}  // namespace flux::bootstrap
