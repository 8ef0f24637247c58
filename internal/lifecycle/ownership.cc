#include "internal/lifecycle/ownership.h"

#include <random>

#include "internal/checks/found_flux.h"
#include "internal/cluster/access.h"
#include "internal/cluster/claim.h"
#include "internal/cluster/identity.h"
#include "internal/lifecycle/render.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/flux_files.h"
#include "internal/manifests/record_recovery.h"
#include "internal/manifests/render.h"
#include "internal/source/git_settings.h"
#include "internal/source/ref_choice.h"

namespace flux::lifecycle {
namespace {

// Where the prior state's Flux may sync from. A patch can change the URL, the ref and the path, so
// the files are built where that is possible.
Result<std::vector<checks::SyncLocation>> ListFormerLocations(
    const Operation& operation, const PriorState& prior, const cluster::Installation& installation,
    const FileView* tip) {
  if (!prior.spec.is_self_managed()) {
    const forecast::FluxBuild build = TRY(BuildConfiguredState(operation, prior.spec.files)).build;
    return std::vector{checks::LocationOf(build.source(), build.root())};
  }
  const manifests::FileRecord recorded =
      TRY(manifests::WithLastAddress(prior.file_record(), installation.source));
  manifests::FilesSpec spec = recorded.spec;
  if (!recorded.url.empty()) {
    spec.sync.url = recorded.url;
    spec.sync.branch = recorded.branch;
  }
  const std::string path = TRY(CleanPath(spec.sync.path));
  std::vector<checks::SyncLocation> locations{
      {source::RepositoryKey(spec.sync.url),
       source::RefChoice{.value = spec.sync.branch}.ToString(), path}};
  const auto add_built = [&](const FileView& files) -> Status {
    const auto build =
        TRY(forecast::IfItBuilds(forecast::BuildFlux(operation.build_context(), files, spec)));
    if (build) locations.push_back(checks::LocationOf(build->source(), build->root()));
    return {};
  };
  if (tip != nullptr) TRY(add_built(*tip));
  if (!spec.kustomization_override.empty() || !spec.sync.source_spec.is_null() ||
      !spec.sync.kustomization_spec.is_null()) {
    Result<FileMap> rendered =
        manifests::RenderFiles(operation.context, operation.build_inputs(), spec, &recorded, tip);
    if (rendered) TRY(add_built(MemoryFiles(*std::move(rendered))));
  }
  return locations;
}

std::vector<checks::SyncLocation> ListWantedLocations(const Operation& operation, const Spec& spec,
                                                      const forecast::FluxBuild* wanted) {
  if (wanted == nullptr) return {};
  std::vector<checks::SyncLocation> locations{checks::LocationOf(wanted->source(), wanted->root())};
  // git.pull.url is another address of the repository that the provider pushes to.
  if (spec.is_self_managed() && wanted->source()["spec"]["url"].AsString() == spec.files.sync.url) {
    locations.push_back(locations.front());
    locations.back().repository =
        source::RepositoryKey(source::SyncUrl(operation.environment.git.push));
  }
  return locations;
}

Result<std::string> RecordedSyncDigest(const PriorState& prior) {
  if (!prior.spec.is_self_managed())
    return manifests::ShortFileDigest(TRY(manifests::RenderSync(prior.spec.files.sync)));
  const auto recorded = prior.files.find(TRY(manifests::PathsOf(prior.spec.files)).sync);
  return recorded == prior.files.end() ? "" : recorded->second.digest.substr(0, 32);
}

std::string DrawOwnerId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace

Result<Recognition> Recognize(const Operation& operation, const Spec& spec, const PriorState* prior,
                              const cluster::Installation& installation,
                              const forecast::FluxBuild* wanted, const FileView* tip) {
  const std::string& ns = spec.namespace_name();
  checks::FoundFlux found =
      checks::DescribeFoundFlux(installation, ns, operation.cluster().address(),
                                cluster::SecondsSinceEpoch(), /*is_new=*/prior == nullptr);
  std::vector<checks::SyncLocation> locations = ListWantedLocations(operation, spec, wanted);
  if (prior == nullptr)
    return Recognition{checks::OwnershipForCreate(found, locations), found, {found.cluster_id}};

  // That another cluster's Flux syncs nothing either is no sign that it is the same installation.
  if (!spec.files.has_sync()) locations.clear();
  const std::string sync_digest = TRY(RecordedSyncDigest(*prior));
  found.has_moved_from_recorded_location =
      !sync_digest.empty() && found.claim.moved_from == sync_digest;
  const checks::Identity& recorded = prior->record.identity;
  std::vector<checks::SyncLocation> former;
  if (!checks::IsRecordedCluster(recorded, found).has_value())
    former = TRY(ListFormerLocations(operation, *prior, installation, tip));
  checks::Ownership ownership = checks::OwnershipOf(recorded, found, locations, former);
  // A Flux in another namespace matters only if this one would serve the same objects.
  if (ownership == checks::Ownership::kNoFlux && !installation.crds.empty() &&
      spec.files.components.options.watch_all_namespaces) {
    for (const Node& controller : TRY(cluster::ListOtherControllers(operation, ns)))
      found.other_namespace = ObjectRef::Of(controller).ns;
    ownership = checks::OwnershipOf(recorded, found, locations, former);
  }
  return Recognition{ownership, found, checks::IdentityIn(found, recorded), sync_digest};
}

Result<InstallationRecord> CompleteRecord(const PriorState& prior,
                                          const cluster::Installation& installation) {
  const manifests::FileRecord recorded =
      TRY(manifests::WithLastAddress(prior.file_record(), installation.source));
  InstallationRecord record = prior.record;
  record.url = recorded.url;
  record.branch = recorded.branch;
  return record;
}

Result<checks::Identity> TakeClaim(const Operation& operation,
                                   const cluster::Installation& installation,
                                   const Recognition& recognition,
                                   const forecast::FluxBuild& build) {
  checks::Identity identity = recognition.identity;
  if (identity.owner.empty()) identity.owner = DrawOwnerId();
  const cluster::Claim& seen = recognition.found.claim;
  const bool is_new_owner = seen.owner != identity.owner;
  cluster::Claim wanted{
      .owner = identity.owner,
      .location_digest = checks::LocationOf(build.source(), build.root()).Digest(),
      .since = is_new_owner ? cluster::SecondsSinceEpoch() : seen.since};
  if (recognition.is_our_cluster()) {
    wanted.moved_from =
        wanted.location_digest == seen.location_digest ? seen.moved_from : recognition.sync_digest;
  }
  TRY(WithSummary("Cannot claim the installation",
                  cluster::SwapClaim(operation, build.namespace_name, installation.namespace_object,
                                     seen, wanted)));
  return identity;
}

void GiveClaimBack(const Operation& operation, const Recognition& recognition,
                   const checks::Identity& identity) {
  const checks::FoundFlux& found = recognition.found;
  const Status given = cluster::ReplaceOwnClaim(operation.ForCleanUp(), found.namespace_name,
                                                identity.owner, found.claim);
  if (!given) operation.warnings.Add("The claim on Flux was not given up", given.error().message);
}

}  // namespace flux::lifecycle
