#include "internal/bootstrap/advice.h"

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/checks/wording.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/objects.h"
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

bool TurnsOffStrictSubstitution(const FluxBuild& build) {
  const Node& controller = cluster::FindObject(
      build.objects, cluster::ControllerRef(build.namespace_name, cluster::kKustomizeController));
  return !manifests::ControllerOf(controller).empty() &&
         Join(manifests::FlagValues(controller, "--feature-gates"), ",")
             .contains("StrictPostBuildSubstitutions=false");
}

Status WarnOfUnsetVariables(const Task& task, const FluxBuild& build,
                            const forecast::Forecast& forecast) {
  if (TurnsOffStrictSubstitution(build)) return {};
  std::vector<std::string> uses;
  for (const auto& [ref, holding] : forecast.holdings) {
    uses.insert(uses.end(), holding.unset_variables.begin(), holding.unset_variables.end());
  }
  if (!uses.empty()) {
    task.Warn(
        "Variables with no value will stop the sync",
        fmt::format("From Flux 2.9, substitution fails on a variable that has neither a value "
                    "nor a default:{}\n\nGive each a value, or a default as in ${{name:=}}.",
                    checks::Bullets(uses)));
  }
  return {};
}

Status WarnOfStalls(const Task& task, const FluxBuild& build, const forecast::Forecast& forecast) {
  const auto children = [&](const Node& kustomization) -> Result<std::vector<Node>> {
    const forecast::Holding* holding = forecast.Find(ObjectRef::Of(kustomization));
    if (holding == nullptr) return {};
    if (holding->unknown) return Fail(ErrorCode::kFailed, "{}", holding->unknown->message);
    std::vector<Node> found;
    for (const ObjectRef& ref : holding->objects) {
      if (const forecast::Holding* child = forecast.Find(ref))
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
  for (const auto& [name, holding] : forecast.holdings) {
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
    task.Warn(
        "The repository uses API versions that this Flux lacks",
        "Flux will fail to apply these until they are changed in Git:" + checks::Bullets(unserved));
  }
  return {};
}

}  // namespace

Status Advise(const Task& task, const Request& request, const Installation& installation,
              const Proposal& proposal, const forecast::Forecast& forecast) {
  const FluxBuild& build = proposal.goal.build;
  TRY(WarnOfOverwrittenEdits(task, request, proposal));
  const std::optional<release::Version> target = FluxVersionOf(proposal.goal.build.objects);
  const bool version_changes = target && target != FluxVersionOf(installation.controllers);
  if (version_changes) TRY(WarnOfOldKubernetes(task, *target));
  if (version_changes && *target >= release::Version{2, 9, 0}) {
    TRY(WarnOfUnsetVariables(task, build, forecast));
  }
  TRY(WarnOfUnservedVersions(task, build, forecast));
  // The guard has said why the root does not build.
  if (forecast.Find(cluster::RootRef(build.namespace_name))->unknown) return {};
  return WarnOfStalls(task, build, forecast);
}

}  // namespace flux::bootstrap
