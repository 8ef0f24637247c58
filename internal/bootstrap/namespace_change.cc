#include "internal/bootstrap/namespace_change.h"

#include "internal/bootstrap/files.h"
#include "internal/bootstrap/outlook.h"
#include "internal/bootstrap/proposal.h"
#include "internal/checks/namespace_change.h"

namespace flux::bootstrap {

Status CheckNamespaceChange(const Task& task, const Spec& spec, const Record& previous) {
  const Repository repository = TRY(OpenRepository(task, {spec, &previous}));
  git::BranchTip tip = TRY(repository.ReadTip(task));
  const git::Snapshot present = tip.snapshot;
  if (previous.spec.delete_git_manifests && !previous.spec.read_only) {
    tip.snapshot = WithChanges(present, TRY(RemovalsOf(previous, *present.files)));
  }
  const Proposal proposal = TRY(Propose(task, repository, {spec, nullptr}, {}, std::move(tip)));
  const Goal& goal = proposal.goal;
  if (!goal.followed.remote) return {};

  const manifests::FilePaths paths = TRY(PathsOf(spec.files));
  const LiveObjects none;
  const forecast::Forecast forecast =
      TRY(Outlook(task, repository, none)
              .Forecast({goal.build.source(), goal.build.root(), paths.directory,
                         goal.followed.snapshot, &proposal.after}));
  checks::FormerFlux former{.namespace_name = previous.spec.namespace_name()};
  former.directory = TRY(PathsOf(previous.spec.files)).directory;
  former.files_stay = forecast::IsWithin(former.directory, paths.root) &&
                      TRY(proposal.after.files->Stat(former.directory)) != FileView::Kind::kMissing;
  former.namespace_stays = previous.spec.keep_namespace || previous.provenance.namespace_is_foreign;
  return checks::CheckMayLeaveNamespace(former, forecast, cluster::RootRef(spec.namespace_name()),
                                        spec.files.components.options.watch_all_namespaces);
}

}  // namespace flux::bootstrap
