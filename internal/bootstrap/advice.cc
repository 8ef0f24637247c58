#include "internal/bootstrap/advice.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/bootstrap/failed_update.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/checks/destination.h"
#include "internal/checks/edit_summary.h"
#include "internal/checks/missing_controllers.h"
#include "internal/checks/unlisted_files.h"
#include "internal/checks/variables.h"
#include "internal/forecast/read_log.h"
#include "internal/git/address.h"
#include "internal/manifests/upgrade.h"
#include "internal/readiness/predict.h"

namespace flux::bootstrap {
namespace {

Status WarnOfOverwrittenEdits(const Task& task, const Request& request, const Proposal& proposal) {
  if (request.spec.read_only) return {};
  const manifests::FilePaths paths = TRY(PathsOf(request.spec.files));
  for (const auto& [path, content] : proposal.changes) {
    const std::optional<std::string> in_git =
        TRY(ReadIfPresent(*proposal.tip.snapshot.files, path));
    if (!in_git || !content) continue;
    std::string written = *content;
    if (path == paths.kustomization && proposal.wrote_former_kustomization) continue;
    if (request.previous != nullptr && request.previous->files.contains(path)) {
      const RecordedFile& recorded = request.previous->files.at(path);
      if (recorded.digest == FileDigest(*in_git)) continue;
      written = recorded.content.value_or(written);
    } else if (path == paths.components || path == paths.sync) {
      continue;  // another tool's rendering of the same thing, rather than someone's work
    }
    task.Warn(
        "An edit in Git will be overwritten",
        fmt::format("{} has an edit that {}.\n\nTo keep it, put it in the configuration, or "
                    "make it a patch in kustomization.yaml and set keep_kustomization = true.",
                    path, checks::SummarizeEdit(written, *in_git)));
  }
  return {};
}

Status WarnOfOldKubernetes(const Task& task, const release::Version& flux) {
  const kube::ServerVersion server = TRY(task.cluster().Version(task.context));
  const release::Version minimum = manifests::MinimumKubernetes(flux);
  if (std::pair(server.major, server.minor) < std::pair(minimum.major, minimum.minor)) {
    task.Warn("Kubernetes is older than Flux supports",
              fmt::format("Flux {} needs Kubernetes {}.{} or later, and the cluster runs {}.",
                          flux.ToString(), minimum.major, minimum.minor, server.text));
  }
  return {};
}

// Only a commit that writes the file, or the kustomization.yaml that should list it, warns of it.
Status WarnOfUnlistedFiles(const Task& task, const Request& request, const Proposal& proposal,
                           const forecast::Forecast& forecast) {
  const manifests::FilePaths paths = TRY(PathsOf(request.spec.files));
  std::set<std::string> written;
  for (const auto& [name, content] : request.spec.files.additional_files) {
    std::string path = JoinPath(paths.directory, name);
    if (proposal.changes.contains(path) || proposal.changes.contains(paths.kustomization)) {
      written.insert(std::move(path));
    }
  }
  std::set<std::string> unread = checks::FindUnreadManifests(forecast, std::move(written));
  if (unread.empty()) return {};
  // The forecast is of the ref that Flux follows, which may not have this commit yet.
  const forecast::ReadLog log(*proposal.after.files);
  if (!TRY(IfItBuilds(BuildFlux(task.context, task.sources(), log, request.spec.files)))) return {};
  for (const std::string& path : log.paths()) unread.erase(path);
  task.Warn(checks::WarnOfUnlistedFiles(unread));
  return {};
}

Status WarnOfNewBranch(const Task& task, const Repository& repository, const git::BranchTip& tip) {
  const std::string prefix = git::BranchRef("");
  std::vector<std::string> branches;
  for (const auto& [ref, commit] : TRY(repository.remote()->ListRefs(task.context, {prefix}))) {
    branches.push_back(ref.substr(prefix.size()));
  }
  const std::string& branch = task.environment.git.branch;
  if (std::ranges::count(branches, branch) > 0) return {};  // someone has just made it
  task.Warn(checks::CheckNewBranch(branch, branches, !tip.snapshot.commit.empty()));
  return {};
}

Status WarnOfNewPath(const Task& task, const Request& request, const git::BranchTip& tip) {
  const std::string path = TRY(CleanPath(request.spec.files.sync.path));
  const bool is_update = request.previous != nullptr;
  if (is_update && path == TRY(CleanPath(request.previous->spec.files.sync.path))) return {};
  task.Warn(TRY(checks::CheckNewPath(*tip.snapshot.files, path, request.spec.namespace_name(),
                                     /*moves=*/is_update)));
  return {};
}

Status WarnOfStalls(const Task& task, const FluxBuild& build, const forecast::Forecast& forecast) {
  const auto children = [&](const Node& kustomization) -> Result<std::vector<Node>> {
    const forecast::KustomizationForecast* holding = forecast.Find(ObjectRef::Of(kustomization));
    if (holding == nullptr) return {};
    if (holding->unknown) return Fail(ErrorCode::kFailed, "{}", holding->unknown->message);
    std::vector<Node> found;
    for (const ObjectRef& ref : holding->objects) {
      if (const forecast::KustomizationForecast* child = forecast.Find(ref))
        found.push_back(child->kustomization);
    }
    return found;
  };
  std::vector<Node> controllers;
  for (const auto& [ref, object] : forecast.declared) {
    if (cluster::IsController(object)) controllers.push_back(object);
  }
  task.Warn(TRY(readiness::Predict(build.root(), controllers, children)));
  return {};
}

Status WarnOfUnservedVersions(const Task& task, const FluxBuild& build,
                              const forecast::Forecast& forecast) {
  std::vector<Node> objects;
  std::vector<const Node*> paths;
  for (const auto& [name, holding] : forecast.kustomizations) {
    if (!holding.kustomization["spec"]["kubeConfig"].is_null()) continue;
    for (const ObjectRef& ref : holding.objects) {
      if (!ref.group().ends_with(".fluxcd.io")) continue;
      objects.push_back(cluster::StubOf(ref));
      paths.push_back(&holding.kustomization["spec"]["path"]);
    }
  }
  std::vector<std::string> unserved;
  for (const auto& [index, served] : manifests::FindUnserved(objects, build.objects)) {
    const ObjectRef ref = ObjectRef::Of(objects[index]);
    unserved.push_back(fmt::format("{} under {} is {}; write {}", ref.ToString(),
                                   paths[index]->AsString(), ref.api_version, served));
  }
  if (!unserved.empty()) {
    task.Warn("The repository uses API versions that this Flux lacks",
              "Flux will fail to apply these until they are changed in Git:" + Bullets(unserved));
  }
  return {};
}

}  // namespace

Status Advise(const Task& task, const Request& request, const Installation& installation,
              const Proposal& proposal, const forecast::Forecast& forecast) {
  const FluxBuild& build = proposal.goal.build;
  if (!TRY(HoldsFailedUpdate(*proposal.tip.snapshot.files, request.spec, installation)))
    TRY(WarnOfOverwrittenEdits(task, request, proposal));
  TRY(WarnOfUnlistedFiles(task, request, proposal, forecast));
  const std::optional<release::Version> target = FluxVersionOf(proposal.goal.build.objects);
  const bool version_changes = target && target != FluxVersionOf(installation.controllers);
  if (version_changes) TRY(WarnOfOldKubernetes(task, *target));
  task.Warn(checks::CheckVariables(forecast, installation.controllers, build.objects));
  task.Warn(checks::CheckKindsHaveControllers(forecast, build.objects, installation.crds,
                                              build.namespace_name));
  TRY(WarnOfUnservedVersions(task, build, forecast));
  // The guard has said why the root does not build.
  if (forecast.Find(cluster::RootRef(build.namespace_name))->unknown) return {};
  return WarnOfStalls(task, build, forecast);
}

Status WarnOfNewDestination(const Task& task, const Request& request, const Repository& repository,
                            const git::BranchTip& tip) {
  if (!request.is_plan || request.spec.read_only) return {};
  for (const Status& looked : {tip.exists ? Status() : WarnOfNewBranch(task, repository, tip),
                               WarnOfNewPath(task, request, tip)}) {
    if (!looked && IsContextEnd(looked.error())) return looked;
  }
  return {};
}

}  // namespace flux::bootstrap
