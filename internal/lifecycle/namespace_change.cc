#include "internal/lifecycle/namespace_change.h"

#include "internal/base/file_view.h"
#include "internal/checks/namespace_change.h"
#include "internal/cluster/objects.h"
#include "internal/delivery/owned_files.h"
#include "internal/forecast/artifact.h"
#include "internal/forecast/desired_state.h"
#include "internal/forecast/forecast.h"
#include "internal/lifecycle/forecaster.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/render.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/paths.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::lifecycle {

Status CheckNamespaceChange(const Operation& operation, const Spec& spec, const PriorState& prior) {
  const source::Repository repository = TRY(OpenRepository(operation, {spec, &prior}));
  const source::Branch present = TRY(repository.ReadBranch(operation.context));
  source::Branch after_destroy = present;
  // A destroy does not wait long for a merge, so the create may still find the files.
  const bool needs_merge = prior.spec.delivery->needs_merge();
  if (prior.spec.destroy_removes_files() && !needs_merge)
    after_destroy.tip =
        present.tip.WithChanges(TRY(delivery::RemovalsOf(prior.file_record(), *present.tip.files)));

  const SharedChange change = TRY(Render(operation, {spec, nullptr}, {repository, after_destroy}));
  const forecast::DesiredState& desired = change->desired;
  if (!desired.followed.revision) return {};
  const manifests::FilePaths paths = TRY(manifests::PathsOf(spec.files));
  const LiveObjects no_kustomizations;
  const forecast::Forecast forecast =
      TRY(Forecaster(operation, ReaderFor(operation, spec, repository), no_kustomizations)
              .Run({desired.build.source(), desired.build.root(),
                    spec.is_self_managed() ? paths.directory : "", *desired.followed.revision,
                    &change->commit.after}));

  checks::FormerFlux former{.namespace_name = prior.spec.namespace_name()};
  former.directory = TRY(manifests::PathsOf(prior.spec.files)).directory;
  former.files_stay =
      IsWithin(former.directory, paths.root) &&
      TRY(change->commit.after.files->Stat(former.directory)) != FileView::Kind::kMissing;
  former.namespace_stays = prior.spec.keep_namespace || prior.record.namespace_is_foreign;
  Status checked =
      checks::CheckMayLeaveNamespace(former, forecast, cluster::RootRef(spec.namespace_name()),
                                     spec.files.components.options.watch_all_namespaces);
  if (!needs_merge) return checked;
  return AppendNote("Merge the destroy's pull request before that apply.", std::move(checked));
}

}  // namespace flux::lifecycle
