#include "internal/lifecycle/render.h"

#include <set>

#include "internal/base/file_view.h"
#include "internal/checks/followed_ref.h"
#include "internal/cluster/installation.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/prune_labels.h"
#include "internal/delivery/owned_files.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/root_build.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/record_recovery.h"

namespace flux::lifecycle {
namespace {

forecast::FluxBuild NamedAsInCluster(const Operation& operation, forecast::FluxBuild build) {
  build.objects = cluster::WithoutStrayNamespaces(operation, std::move(build.objects));
  return build;
}

// `ours` is the resource's record of the files in `tip`. It is null if the resource has none there
// for this cluster, and whatever is at the configured path then counts as the former files.
Result<forecast::FormerFiles> FindFormerFiles(const Operation& operation,
                                              const manifests::FilesSpec& spec,
                                              const manifests::FilesSpec* last_applied,
                                              const manifests::FileRecord* ours,
                                              const FileView& tip, const ObjectRefs& listed) {
  const manifests::FilesSpec& in_git = ours != nullptr ? ours->spec : spec;
  forecast::FormerFiles former;
  former.move.from = TRY(CleanPath(in_git.sync.path));
  former.move.to = TRY(CleanPath(spec.sync.path));
  former.directory =
      TRY(manifests::PathsOf(last_applied != nullptr ? *last_applied : spec)).directory;
  std::optional<forecast::FluxBuild> build =
      TRY(forecast::IfItBuilds(forecast::BuildFlux(operation.build_context(), tip, in_git)));
  if (!build) return former;
  former.build = NamedAsInCluster(operation, *std::move(build));
  std::set<std::string> unedited;
  if (ours != nullptr) unedited = TRY(manifests::UneditedPaths(*ours, tip));
  former.owned = forecast::OwnedObjects(*former.build, unedited);
  former.owned.insert(listed.begin(), listed.end());
  return former;
}

// The commit is empty, and the root source has no say in what Flux's objects are.
Result<SharedChange> RenderWithoutGit(const Operation& operation, const Spec& spec,
                                      const Reading& reading, bool is_new_cluster) {
  RenderedChange change;
  change.is_new_cluster = is_new_cluster;
  change.commit = {.base = reading.branch, .after = reading.branch.tip};
  change.desired = TRY(BuildConfiguredState(operation, spec.files));
  change.owned = forecast::OwnedObjects(change.desired.build, {});
  change.root_source = source::NewUnreadableSource({}, "nothing");
  if (spec.files.has_sync()) {
    const source::Reader reader = ReaderFor(operation, spec, reading.repository);
    change.root_source = TRY(source::OpenRootSource(
        operation.context, {change.desired.build.source(), reader, reading.branch.tip},
        operation.warnings));
  }
  change.desired.followed = change.root_source->followed();
  return std::make_shared<const RenderedChange>(std::move(change));
}

}  // namespace

Result<SharedChange> Render(const Operation& operation, const Request& request,
                            const Reading& reading, bool is_new_cluster) {
  const manifests::FilesSpec& spec = request.spec.files;
  if (!spec.is_self_managed)
    return RenderWithoutGit(operation, request.spec, reading, is_new_cluster);
  const FileView& tip = *reading.branch.tip.files;
  const cluster::Installation& installation = reading.installation;
  // Another cluster's root Kustomization says nothing about this resource's files or objects.
  const Node own_root = is_new_cluster ? Node() : installation.root;
  const ObjectRefs listed = cluster::ReadOwnedList(own_root);

  std::optional<manifests::FileRecord> recorded;
  std::optional<manifests::FileRecord> located;
  if (request.prior != nullptr) {
    recorded = TRY(manifests::WithLastAddress(request.prior->file_record(), installation.source));
    located = TRY(delivery::LocateOwnedFiles(*recorded, own_root, tip));
  }
  const manifests::FileRecord* ours = located && !is_new_cluster ? &*located : nullptr;

  RenderedChange change;
  change.is_new_cluster = is_new_cluster;
  change.former = TRY(FindFormerFiles(
      operation, spec, is_new_cluster ? nullptr : request.prior_files_spec(), ours, tip, listed));
  change.commit = TRY(request.spec.delivery->PlanCommit(
      {.context = operation.context,
       .inputs = operation.build_inputs(),
       .repository = reading.repository,
       .base = reading.branch,
       .spec = spec,
       .recorded = recorded ? &*recorded : nullptr,
       .located = located ? &*located : nullptr,
       .former = change.former,
       .unfinished_override = installation.NamespaceLabel(cluster::kUnfinishedOverrideLabel),
       .is_new_cluster = is_new_cluster},
      operation.warnings));
  DesiredStateAndSource desired =
      TRY(FindDesiredState(operation, reading.repository, spec, change.commit.after));
  change.desired = std::move(desired.state);
  change.root_source = std::move(desired.root_source);
  change.owned = request.spec.git_owns_files()
                     ? forecast::FindEssentialObjects(change.desired.build)
                     : forecast::FindOwnedObjects(change.desired, change.commit.files, listed);
  if (ours != nullptr && change.former.build && change.commit.wrote_former_kustomization) {
    change.delisted = forecast::FindDelistedObjects(*change.former.build,
                                                    change.desired.of_our_branch(), ours->files);
  }
  return std::make_shared<const RenderedChange>(std::move(change));
}

Result<forecast::DesiredState> BuildConfiguredState(const Operation& operation,
                                                    const manifests::FilesSpec& spec) {
  const MemoryFiles files(TRY(
      manifests::RenderFiles(operation.context, operation.build_inputs(), spec, nullptr, nullptr)));
  forecast::FluxBuild build = TRY(forecast::BuildFlux(operation.build_context(), files, spec));
  forecast::DesiredState state{.digests = forecast::DigestObjects(build.objects)};
  state.build = NamedAsInCluster(operation, std::move(build));
  return state;
}

Result<DesiredStateAndSource> FindDesiredState(const Operation& operation,
                                               const source::Repository& repository,
                                               const manifests::FilesSpec& spec,
                                               const source::Revision& our_branch) {
  const std::string directory = TRY(manifests::PathsOf(spec)).directory;
  forecast::FluxBuild ours =
      TRY(forecast::BuildFluxAsRootDoes(operation.build_context(), our_branch, spec));
  forecast::DesiredState state{.digests = forecast::DigestObjects(ours.objects)};
  state.build = NamedAsInCluster(operation, std::move(ours));

  const std::shared_ptr<const source::RootSource> root_source = TRY(source::OpenRootSource(
      operation.context, {state.build.source(), {repository}, our_branch, directory},
      operation.warnings));
  const source::Followed& followed = root_source->followed();
  state.followed = followed;
  TRY(checks::CheckSparseCheckout(state.build.source(), followed));
  if (!followed.is_our_branch && followed.revision) {
    std::optional<forecast::FluxBuild> theirs = TRY(forecast::IfItBuilds(
        forecast::BuildFluxAsRootDoes(operation.build_context(), *followed.revision, spec)));
    if (theirs) theirs = NamedAsInCluster(operation, *std::move(theirs));
    state = forecast::DeferToFollowedRef(std::move(state), std::move(theirs));
    operation.warnings.Add(
        checks::WarnOfOtherFluxFiles(state, directory, operation.environment.git.branch));
  }
  return DesiredStateAndSource{std::move(state), root_source};
}

}  // namespace flux::lifecycle
