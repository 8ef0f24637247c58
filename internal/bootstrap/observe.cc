#include "internal/bootstrap/observe.h"

#include "internal/base/background.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/bootstrap/compare.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/hold.h"
#include "internal/bootstrap/installation.h"
#include "internal/bootstrap/proposal.h"
#include "internal/bootstrap/secrets.h"
#include "internal/bootstrap/wording.h"
#include "internal/readiness/status.h"

namespace flux::bootstrap {
namespace {

Result<std::vector<std::string>> DescribeEdits(const Task& task, const Record& record,
                                               const git::BranchTip& tip) {
  std::vector<std::string> edits;
  if (!tip.exists) {
    edits.push_back(fmt::format("Git has no branch {}", Quote(task.environment.git.branch)));
    return edits;
  }
  const FileView& files = *tip.snapshot.files;
  for (const auto& [path, recorded] : record.files) {
    const std::optional<std::string> in_git = TRY(ReadIfPresent(files, path));
    if (!in_git) {
      edits.push_back(path + " is missing from Git");
    } else if (FileDigest(*in_git) != recorded.digest) {
      edits.push_back(path + " was changed in Git");
      if (recorded.content) edits.back() += ": it " + SummarizeEdit(*recorded.content, *in_git);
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
    if (!IsController(object) && ref != SourceRef(namespace_name) &&
        ref != RootRef(namespace_name)) {
      continue;
    }
    const readiness::ObjectStatus status = readiness::StatusOf(object);
    if (status.state == readiness::State::kFailing) {
      failures.push_back(fmt::format("{}: {}", ref.ToString(), status.message));
    }
  }
  if (!failures.empty()) task.Warn("Flux reports a failure", "In the cluster:" + Bullets(failures));
}

Result<std::vector<std::string>> DescribeCluster(const Task& task, const Spec& spec,
                                                 const Repository& repository, const Goal& goal,
                                                 Result<LiveObjects> usual_parts) {
  const std::string& ns = spec.namespace_name();
  task.cluster().LearnKinds(goal.build.objects);
  // A role need not cover a kind that this Flux lacks.
  if (FailedWith(usual_parts, ErrorCode::kForbidden)) usual_parts.emplace();
  LiveObjects known = TRY(Titled(kCannotReadCluster, std::move(usual_parts)));
  const LiveObjects live = TRY(ReadLiveCounterparts(task, goal.build, std::move(known)));
  if (live.empty()) {
    return std::vector{fmt::format("Flux is not installed in the cluster at {}; was it rebuilt?",
                                   task.cluster().address())};
  }
  std::vector<std::string> drift = DescribeDrift(goal, live);
  for (const SecretChange& secret :
       TRY(CompareSecrets(task, spec, repository, goal.build.source()))) {
    drift.push_back(secret.Describe());
  }
  if (IsHeld(LiveOrNull(live, RootRef(ns)))) {
    drift.push_back(RootRef(ns).ToString() + " is suspended for a move that did not finish");
  }
  WarnOfFailures(task, live, ns);
  return drift;
}

// With nothing to compare the cluster with, broken access to it must still not go unnoticed.
Result<Observation> WithoutComparing(const Task& task, const Spec& spec, Observation observation) {
  TRY(Titled(kCannotReadCluster, GetOrNull(task, NamespaceRef(spec.namespace_name()))));
  return observation;
}

}  // namespace

Result<Observation> Observe(const Task& task, const Record& record) {
  const Spec& spec = record.spec;
  const Repository repository = TRY(OpenRepository(task, {spec, &record}));
  LearnSyncKinds(task);
  // The cluster answers while Git does.
  Background<LiveObjects> usual_parts(task.context, [&](const Context& context) {
    return ReadUsualParts(task.Under(context), spec.namespace_name());
  });
  const Result<git::BranchTip> tip = repository.ReadTip(task);
  // Terraform refreshes before it destroys, and such a destroy must work with Git gone.
  if (!tip && (spec.read_only || !spec.delete_git_manifests) && task.context.Check()) {
    task.Warn("Drift was not checked", tip.error().message);
    return WithoutComparing(task, spec, {});
  }
  if (!tip) return std::unexpected(tip.error());

  Observation observation;
  observation.drift = TRY(DescribeEdits(task, record, *tip));
  Result<Goal> goal = FindGoal(task, repository, spec, tip->snapshot);
  if (!goal) {
    if (IsContextEnd(goal.error())) return std::unexpected(goal.error());
    if (observation.drift.empty()) task.Warn("Drift was not checked", goal.error().message);
    return WithoutComparing(task, spec, std::move(observation));
  }
  for (std::string& line :
       TRY(DescribeCluster(task, spec, repository, *goal, usual_parts.Await()))) {
    observation.drift.push_back(std::move(line));
  }
  observation.objects = std::move(goal->digests);
  Log(LogLevel::kInfo, "found {} differences in Git and the cluster", observation.drift.size());
  return observation;
}

}  // namespace flux::bootstrap
