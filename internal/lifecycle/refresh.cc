#include "internal/lifecycle/refresh.h"

#include "internal/base/background.h"
#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/checks/drift.h"
#include "internal/checks/found_flux.h"
#include "internal/checks/identity.h"
#include "internal/checks/pauses.h"
#include "internal/cluster/access.h"
#include "internal/cluster/comparison.h"
#include "internal/cluster/dry_runs.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/installation.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/secret_change.h"
#include "internal/cluster/suspension.h"
#include "internal/delivery/kustomization_file.h"
#include "internal/forecast/desired_state.h"
#include "internal/lifecycle/open_request.h"
#include "internal/lifecycle/ownership.h"
#include "internal/lifecycle/pauses.h"
#include "internal/lifecycle/read.h"
#include "internal/lifecycle/read_ahead.h"
#include "internal/lifecycle/render.h"
#include "internal/lifecycle/secrets.h"
#include "internal/lifecycle/setup.h"
#include "internal/manifests/file_record.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::lifecycle {
namespace {

// All that a refresh reads before it knows whose Flux this is.
struct GitAndCluster {
  source::Repository repository;
  // Absent if there is no repository, or if it cannot be read and a destroy would not need it.
  std::optional<source::Branch> branch;
  Result<forecast::DesiredState> desired;
  LiveObjects parts;
  cluster::Installation installation;

  const FileView* tip() const { return branch ? branch->tip.files.get() : nullptr; }
  const forecast::FluxBuild* build() const { return desired ? &desired->build : nullptr; }
};

Result<forecast::DesiredState> FindDesired(const Operation& operation,
                                           const source::Repository& repository, const Spec& spec,
                                           const Result<source::Branch>& branch) {
  if (!spec.is_self_managed()) return BuildConfiguredState(operation, spec.files);
  return TRY(FindDesiredState(operation, repository, spec.files, TRY(branch).tip)).state;
}

Result<GitAndCluster> ReadGitAndCluster(const Operation& operation, const PriorState& prior) {
  const std::string& ns = prior.spec.namespace_name();
  GitAndCluster seen;
  seen.repository = TRY(OpenRepository(operation, {prior.spec, &prior}));
  cluster::LearnSyncKinds(operation, prior.spec.source_kind());
  Background<LiveObjects> parts(operation.context, [&](const Context& context) {
    return ReadParts(operation.Under(context), prior.spec);
  });
  Background<std::string> cluster_id(operation.context, [&](const Context& context) {
    return cluster::ReadClusterId(operation.Under(context));
  });

  const Result<source::Branch> branch = seen.repository.ReadBranch(operation.context);
  // Terraform refreshes before it destroys, and a destroy that leaves Git alone must work without
  // Git.
  if (seen.repository.is_configured() &&
      (branch || prior.spec.destroy_removes_files() || !operation.context.Check()))
    seen.branch = TRY(branch);
  seen.desired = FindDesired(operation, seen.repository, prior.spec, branch);
  if (!seen.desired) TRY(operation.context.Check());

  seen.parts = TRY(WithSummary(cluster::kCannotReadCluster, parts.Await()));
  seen.installation = cluster::Installation::Among(seen.parts, ns);
  seen.installation.cluster_id = TRY(WithSummary(cluster::kCannotReadCluster, cluster_id.Await()));
  return seen;
}

Result<std::vector<std::string>> DescribePruneLabelDrift(const Operation& operation,
                                                         const PriorState& prior,
                                                         const forecast::DesiredState& desired,
                                                         const LiveObjects& live) {
  checks::PruneLabelDrift labels = checks::FindPruneLabelDrift(desired, prior.files, live);
  std::vector<std::string> drift = std::move(labels.lost);
  for (const auto& [ref, object] :
       TRY(WithSummary(cluster::kCannotReadCluster,
                       cluster::ReadLive(operation, labels.former, cluster::Detail::kMetadata)))) {
    drift.push_back(ref.ToString() + " is no longer among Flux's own objects");
  }
  return drift;
}

// `live` has the desired objects that exist.
Result<std::vector<std::string>> DescribeObjectDrift(const Operation& operation,
                                                     const PriorState& prior,
                                                     const GitAndCluster& seen,
                                                     const LiveObjects& live) {
  const forecast::DesiredState& desired = *seen.desired;
  if (prior.spec.git_owns_files()) return checks::DescribeMissingEssentials(desired.build, live);
  checks::ObjectDrift objects = checks::FindObjectDrift(desired, live);
  std::vector<std::string> drift = std::move(objects.absent);
  const std::vector<cluster::Comparison> compared =
      TRY(cluster::CompareAll(operation, objects.to_compare, desired.build.applier()));
  for (size_t i = 0; i < compared.size(); ++i) {
    if (compared[i].fields.empty()) continue;
    drift.push_back(fmt::format("{} differs in {}",
                                ObjectRef::Of(*objects.to_compare[i].built).ToString(),
                                Join(compared[i].fields, ", ")));
  }

  const std::vector<std::string> ownership =
      desired.build.is_self_managed ? TRY(DescribePruneLabelDrift(operation, prior, desired, live))
                                    : checks::DescribeOwnershipDrift(desired.build, seen.parts,
                                                                     prior.record.has_prune_labels);
  drift.insert(drift.end(), ownership.begin(), ownership.end());
  return drift;
}

struct ClusterDrift {
  std::vector<std::string> objects;
  std::optional<cluster::SecretChanges> secrets;  // absent if they were not compared
};

ClusterDrift NotInstalled(const Operation& operation) {
  return {{"Flux is not installed in the cluster at " + operation.cluster().address()}};
}

// If Git owns Flux's files and they do not build, the Secrets are still the provider's.
Result<ClusterDrift> FindDriftWithoutFiles(const Operation& operation, const PriorState& prior,
                                           const GitAndCluster& seen) {
  if (seen.installation.controllers.empty()) return NotInstalled(operation);
  ClusterDrift drift;
  drift.secrets =
      TRY(CompareSecrets(operation, prior.spec, seen.repository, seen.installation.source,
                         seen.installation, prior.record.secret_is_foreign));
  return drift;
}

Result<ClusterDrift> FindClusterDrift(const Operation& operation, const PriorState& prior,
                                      const GitAndCluster& seen) {
  const forecast::DesiredState& desired = *seen.desired;
  const LiveObjects live =
      TRY(cluster::ReadLiveCounterparts(operation, desired.build.objects, seen.parts));
  if (live.empty()) return NotInstalled(operation);
  ClusterDrift drift;
  drift.objects = TRY(DescribeObjectDrift(operation, prior, seen, live));
  const ObjectRef root = cluster::RootRef(desired.build.namespace_name);
  if (cluster::IsSuspendedByProvider(cluster::FindObject(live, root)))
    drift.objects.push_back(root.ToString() + " is suspended for a move that did not finish");
  drift.secrets = TRY(CompareSecrets(operation, prior.spec, seen.repository, desired.build.source(),
                                     seen.installation, prior.record.secret_is_foreign));
  operation.warnings.Add(checks::WarnOfFailures(live, desired.build.namespace_name));
  return drift;
}

// Fills in the members that say what others have done to the resource's files.
Result<Observation> ObserveTakeovers(const PriorState& prior, const GitAndCluster& seen,
                                     bool may_follow_upgrade) {
  Observation observation;
  if (prior.spec.git_owns_files()) return observation;
  // After a change of branch or URL, the files that were read are not the ones that were applied.
  if (!seen.branch || (!prior.record.url.empty() && !prior.record.IsAt(prior.spec.files.sync)))
    return observation;
  const manifests::FileRecord recorded = prior.file_record();
  observation.disowned_file = TRY(delivery::FindTakenOverKustomization(
      recorded, seen.installation.NamespaceLabel(cluster::kUnfinishedOverrideLabel), *seen.tip()));
  if (may_follow_upgrade && seen.branch->exists)
    observation.upgrade = TRY(manifests::FindCommittedUpgrade(recorded, *seen.tip()));
  return observation;
}

Result<Observation> ObserveOwnFlux(const Operation& operation, PriorState prior,
                                   const GitAndCluster& seen, bool may_follow_upgrade) {
  Observation observation = TRY(ObserveTakeovers(prior, seen, may_follow_upgrade));
  if (const std::optional<manifests::CommittedUpgrade>& upgrade = observation.upgrade) {
    prior.spec.files.components.version = upgrade->version;
    prior.files[upgrade->path] = {manifests::FileDigest(upgrade->content), upgrade->content};
  }
  observation.record = prior.record;
  std::vector<std::string> drift;
  if (seen.branch) {
    observation.commit = seen.branch->tip.id;
    observation.record.push_host_keys =
        TRY(seen.repository.HostKeysToRecord(operation.context, prior.spec.manage_source_secret));
    if (!prior.spec.git_owns_files())
      drift = TRY(
          checks::DescribeEditsInGit(prior.file_record(), *seen.branch, observation.disowned_file));
  }
  const bool must_revert =
      !drift.empty() && TRY(HasFailedUpdate(*seen.tip(), prior.spec.files, seen.installation));

  ClusterDrift in_cluster;
  if (seen.desired) {
    in_cluster = TRY(FindClusterDrift(operation, prior, seen));
    if (!prior.spec.git_owns_files()) observation.objects = seen.desired->digests;
  } else if (drift.empty()) {
    operation.warnings.Add("Drift was not checked", seen.desired.error().message);
    if (prior.spec.git_owns_files() && seen.branch)
      in_cluster = TRY(FindDriftWithoutFiles(operation, prior, seen));
  }
  drift.insert(drift.end(), in_cluster.objects.begin(), in_cluster.objects.end());

  const std::vector<checks::Pause> pauses =
      TRY(FindPausesOf(operation, prior, seen.installation, seen.build(), seen.tip()));
  observation.is_paused = checks::StopsRepairs(pauses);
  std::vector<std::string> left_alone;
  (observation.is_paused && !must_revert ? left_alone : observation.drift) = std::move(drift);
  if (!pauses.empty()) operation.warnings.Add({checks::DescribePauses(pauses, left_alone)});
  if (const std::optional<cluster::SecretChanges>& secrets = in_cluster.secrets) {
    for (const cluster::SecretChange& secret : secrets->changes)
      observation.drift.push_back(secret.Describe());
    if (secrets->changes.empty()) observation.record.secret_is_foreign = secrets->keeps_found_login;
  }
  for (std::string& entry : TRY(DescribeSuppliedDrift(operation, prior.spec.supplied)))
    observation.drift.push_back(std::move(entry));
  // An open request is drift, so that there is an apply to close it if its change is reverted.
  if (seen.branch) {
    std::string unmerged =
        TRY(DescribeUnmerged(operation, prior, seen.repository, seen.installation));
    if (!unmerged.empty()) observation.drift.push_back(std::move(unmerged));
  }
  Log(LogLevel::kInfo, "found {} differences in Git and the cluster", observation.drift.size());
  return observation;
}

Result<Observation> Observe(const Operation& operation, PriorState prior, bool may_follow_upgrade) {
  const GitAndCluster seen = TRY(ReadGitAndCluster(operation, prior));
  const Recognition recognition = TRY(WithSummary(
      cluster::kCannotReadCluster,
      Recognize(operation, prior.spec, &prior, seen.installation, seen.build(), seen.tip())));
  if (recognition.is_our_cluster()) {
    InstallationRecord record = TRY(CompleteRecord(prior, seen.installation));
    record.identity = recognition.identity;
    record.secret_is_foreign = TRY(SecretIsForeign(operation, prior));
    record.was_dropped = false;
    prior.record = std::move(record);
  }
  if (recognition.ownership == checks::Ownership::kOurs)
    return ObserveOwnFlux(operation, std::move(prior), seen, may_follow_upgrade);
  return Observation{.drift = {checks::DriftEntryFor(recognition.ownership, recognition.found)},
                     .record = prior.record,
                     .commit = seen.branch ? seen.branch->tip.id : ""};
}

}  // namespace

Result<Observation> Refresh(const Operation& operation, const PriorState& prior,
                            bool may_follow_upgrade) {
  ReadAhead reads(operation);
  reads.StartForRefresh(prior.spec);
  return Observe(reads.operation(), prior, may_follow_upgrade);
}

}  // namespace flux::lifecycle
