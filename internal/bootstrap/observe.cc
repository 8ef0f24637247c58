#include "internal/bootstrap/observe.h"

#include "internal/base/background.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/failed_update.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/kustomization_file.h"
#include "internal/bootstrap/pause_check.h"
#include "internal/bootstrap/proposal.h"
#include "internal/bootstrap/secrets.h"
#include "internal/bootstrap/standing.h"
#include "internal/checks/edit_summary.h"
#include "internal/cluster/identity.h"
#include "internal/cluster/prune_labels.h"
#include "internal/manifests/recover.h"
#include "internal/readiness/status.h"

namespace flux::bootstrap {
namespace {

Result<std::vector<std::string>> DescribeEdits(const Task& task, const Record& record,
                                               const git::BranchTip& tip,
                                               std::string_view disowned_file) {
  std::vector<std::string> edits;
  if (!tip.exists) {
    edits.push_back(fmt::format("Git has no branch {}", Quote(task.environment.git.branch)));
    return edits;
  }
  const FileView& files = *tip.snapshot.files;
  for (const auto& [path, recorded] : record.files) {
    if (path == disowned_file) continue;
    const std::optional<std::string> in_git = TRY(ReadIfPresent(files, path));
    if (!in_git) {
      edits.push_back(path + " is missing from Git");
    } else if (!TRY(IsAsRecorded(record, path, *in_git))) {
      edits.push_back(path + " was changed in Git");
      if (recorded.content && !recorded.content->empty() && recorded.digest != FileDigest(*in_git))
        edits.back() += ": it " + checks::SummarizeEdit(*recorded.content, *in_git);
    }
  }
  const std::string kustomization = TRY(PathsOf(record.spec.files)).kustomization;
  if (!record.files.contains(kustomization) && !TRY(ReadIfPresent(files, kustomization))) {
    edits.push_back(kustomization + " is missing from Git");
  }
  return edits;
}

void WarnOfFailures(const Task& task, const LiveObjects& live, const std::string& namespace_name) {
  std::vector<std::string> failures;
  for (const auto& [ref, object] : live) {
    if (!cluster::IsController(object) && ref != cluster::SourceRef(namespace_name) &&
        ref != cluster::RootRef(namespace_name)) {
      continue;
    }
    const readiness::ObjectStatus status = readiness::StatusOf(object);
    if (status.state == readiness::State::kFailing) {
      failures.push_back(fmt::format("{}: {}", ref.ToString(), status.message));
    }
  }
  if (!failures.empty()) task.Warn("Flux reports a failure", "In the cluster:" + Bullets(failures));
}

Result<std::string> FindDisownedFile(const Record& record, const Installation& installation,
                                     const FileView& tip) {
  const std::string path = TRY(PathsOf(record.spec.files)).kustomization;
  if (!record.spec.files.kustomization_override.empty() || !record.files.contains(path)) return "";
  const std::optional<std::string> in_git = TRY(ReadIfPresent(tip, path));
  return in_git && !WeWroteKustomization(*in_git, &record, installation) ? path : "";
}

Result<std::optional<CommittedUpgrade>> FindCommittedUpgrade(const Record& record,
                                                             const FileView& tip) {
  const ComponentsSpec& spec = record.spec.files.components;
  const std::string path = TRY(PathsOf(record.spec.files)).components;
  const Result<release::Version> recorded = release::ParseVersion(spec.version);
  std::optional<std::string> in_git = TRY(ReadIfPresent(tip, path));
  if (!recorded || !in_git || TRY(IsAsRecorded(record, path, *in_git))) return std::nullopt;
  const Result<manifests::RecoveredComponents> found = manifests::RecoverComponents(*in_git);
  if (!found || !found->version || *found->version <= *recorded) return std::nullopt;
  return CommittedUpgrade{found->version->ToString(), path,
                          found->options == spec.options ? *std::move(in_git) : ""};
}

// An installation from before there were marks has no claim, and no such drift.
Status DescribeMarks(const Task& task, const Record& record, const Goal& goal,
                     const LiveObjects& live, std::vector<std::string>& drift) {
  const FluxBuild& build = goal.build;
  const Node& root = cluster::FindObject(live, cluster::RootRef(build.namespace_name));
  const ObjectRefs owned = OwnedObjects(build, PathsIn(record.files));
  const ObjectRefs listed = cluster::ListedAsOwned(root);
  const Node& live_namespace =
      cluster::FindObject(live, cluster::NamespaceRef(build.namespace_name));
  if (listed.empty() && !root.is_null() && !cluster::Claim::Of(live_namespace).owner.empty()) {
    drift.emplace_back("Flux's objects have lost the marks that keep Flux from pruning them");
  }
  std::vector<ObjectRef> former;
  for (const ObjectRef& ref : listed) {
    const Node& found = cluster::FindObject(live, ref);
    const bool awaits_merge = goal.ours && !cluster::FindObject(build.objects, ref).is_null();
    if (!cluster::ContainsObject(owned, ref) && !awaits_merge) {
      if (goal.standing != Goal::Standing::kRedirected) former.push_back(ref);
    } else if (!found.is_null() && !cluster::IsProtected(found) &&
               IsOursToApply(cluster::FindObject(build.objects, ref), Node(), build.root())) {
      drift.push_back(ref.ToString() + " has lost the mark that keeps Flux from pruning it");
    }
  }
  for (const auto& [ref, found] : TRY(WithSummary(
           kCannotReadCluster, cluster::ReadLive(task, former, cluster::Detail::kMetadata))))
    drift.push_back(ref.ToString() + " is no longer among Flux's own objects");
  return {};
}

Status DescribeCluster(const Task& task, const Record& record, const Repository& repository,
                       const Goal& goal, const Installation& installation, LiveObjects known,
                       Observation& observation, std::vector<std::string>& secrets_drift) {
  const std::string& ns = record.spec.namespace_name();
  std::vector<std::string>& drift = observation.drift;
  task.cluster().LearnKinds(goal.build.objects);
  const LiveObjects live = TRY(ReadLiveCounterparts(task, goal.build, std::move(known)));
  if (live.empty()) {
    drift.push_back("Flux is not installed in the cluster at " + task.cluster().address());
    return {};
  }
  for (std::string& line : TRY(DescribeDrift(task, goal, live))) drift.push_back(std::move(line));
  TRY(DescribeMarks(task, record, goal, live, drift));
  bool& secret_is_foreign = observation.provenance.secret_is_foreign;
  const SecretChanges secrets = TRY(CompareSecrets(
      task, record.spec, repository, goal.build.source(), installation, secret_is_foreign));
  for (const SecretChange& secret : secrets.changes) secrets_drift.push_back(secret.Describe());
  if (secrets.changes.empty()) secret_is_foreign = secrets.keeps_found_login;
  if (IsHeld(cluster::FindObject(live, cluster::RootRef(ns)))) {
    drift.push_back(cluster::RootRef(ns).ToString() +
                    " is suspended for a move that did not finish");
  }
  WarnOfFailures(task, live, ns);
  return {};
}

// A role need not cover a kind that this Flux lacks.
Result<LiveObjects> ReadKnownParts(const Task& task, const std::string& namespace_name) {
  Result<LiveObjects> parts = ReadUsualParts(task, namespace_name);
  if (!FailedWith(parts, ErrorCode::kForbidden)) return parts;
  return TRY(ReadInstallation(task, namespace_name)).Objects();
}

}  // namespace

Result<Observation> Observe(const Task& task, Record record, bool may_follow_upgrade) {
  const Spec& spec = record.spec;
  const std::string& ns = spec.namespace_name();
  const Repository repository = TRY(OpenRepository(task, {spec, &record}));
  LearnSyncKinds(task);
  // The cluster answers while Git does.
  Background<LiveObjects> parts(task.context, [&](const Context& context) {
    return ReadKnownParts(task.Under(context), ns);
  });
  Background<std::string> cluster_id(task.context, [&](const Context& context) {
    return cluster::ReadClusterId(task.Under(context));
  });
  const Result<git::BranchTip> tip = repository.ReadTip(task);
  // Terraform refreshes before it destroys, and such a destroy must work with Git gone.
  if (!tip && ((!spec.read_only && spec.delete_git_manifests) || !task.context.Check()))
    return std::unexpected(tip.error());
  Result<Goal> goal =
      tip ? FindGoal(task, repository, spec, tip->snapshot) : std::unexpected(tip.error());
  if (!goal) TRY(task.context.Check());

  LiveObjects known = TRY(WithSummary(kCannotReadCluster, parts.Await()));
  Installation installation = Installation::Among(known, ns);
  installation.cluster_id = TRY(WithSummary(kCannotReadCluster, cluster_id.Await()));
  const FileView* files = tip ? tip->snapshot.files.get() : nullptr;
  const Recognition recognition =
      TRY(WithSummary(kCannotReadCluster, Recognize(task, spec, &record, installation,
                                                    goal ? &goal->build : nullptr, files)));

  Observation observation{.provenance = record.provenance,
                          .commit = tip ? tip->snapshot.commit : ""};
  if (recognition.is_our_cluster()) {
    observation.provenance = TRY(WithLastAddress(record, installation.source));
    observation.provenance.identity = recognition.identity;
    observation.provenance.secret_is_foreign = TRY(SecretIsForeign(task, record));
    observation.provenance.was_dropped = false;
  }
  if (recognition.standing != checks::Ownership::kOurs) {
    observation.drift = {checks::Describe(recognition.standing, recognition.found)};
    return observation;
  }
  if (tip) {
    observation.provenance.push_host_keys = TRY(repository.HostKeysToNote(task, spec));
    // On another branch it would be news of that branch, and not of the file that was applied.
    if (observation.provenance.url.empty() || observation.provenance.IsAt(spec.files.sync)) {
      observation.disowned_file = TRY(FindDisownedFile(record, installation, *files));
      if (may_follow_upgrade && tip->exists)
        observation.upgrade = TRY(FindCommittedUpgrade(record, *files));
    }
    if (const std::optional<CommittedUpgrade>& upgrade = observation.upgrade) {
      record.spec.files.components.version = upgrade->version;
      record.files[upgrade->path] = {FileDigest(upgrade->content), upgrade->content};
    }
    observation.drift = TRY(DescribeEdits(task, record, *tip, observation.disowned_file));
  }
  const bool must_revert =
      !observation.drift.empty() && TRY(HoldsFailedUpdate(*files, spec, installation));
  std::vector<std::string> secrets_drift;
  if (goal) {
    TRY(DescribeCluster(task, record, repository, *goal, installation, std::move(known),
                        observation, secrets_drift));
    observation.objects = std::move(goal->digests);
  } else if (observation.drift.empty()) {
    task.Warn("Drift was not checked", goal.error().message);
  }
  const std::vector<checks::Pause> pauses =
      TRY(FindPauses(task, record, installation, goal ? &goal->build : nullptr, files));
  observation.is_paused = checks::StopsRepairs(pauses);
  std::vector<std::string> left_alone;
  if (observation.is_paused && !must_revert) left_alone.swap(observation.drift);
  if (!pauses.empty()) task.Warn({checks::DescribePauses(pauses, left_alone)});
  observation.drift.insert(observation.drift.end(), secrets_drift.begin(), secrets_drift.end());
  Log(LogLevel::kInfo, "found {} differences in Git and the cluster", observation.drift.size());
  return observation;
}

}  // namespace flux::bootstrap
