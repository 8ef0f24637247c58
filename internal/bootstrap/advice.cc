#include "internal/bootstrap/advice.h"

#include <set>

#include "internal/base/strings.h"
#include "internal/bootstrap/files.h"
#include "internal/bootstrap/path_build.h"
#include "internal/bootstrap/upgrade.h"
#include "internal/bootstrap/wording.h"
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
                    path, SummarizeEdit(written, *in_git)));
  }
  return {};
}

// Where Git owns kustomization.yaml, its patches are in no configuration to restore them from.
Status WarnOfLostPatches(const Task& task, const Request& request, const Proposal& proposal) {
  const FilesSpec& files = request.spec.files;
  if (request.spec.read_only || request.previous == nullptr ||
      !request.previous->spec.files.keep_kustomization || !files.keep_kustomization) {
    return {};
  }
  const auto seeded = proposal.changes.find(TRY(PathsOf(files)).kustomization);
  const bool is_carried_over = proposal.route.from != proposal.route.to;
  if (seeded != proposal.changes.end() && !is_carried_over) {
    task.Warn("kustomization.yaml starts afresh",
              fmt::format("Branch {} has no {}, so the configured one is written. If the file that "
                          "Git owned had patches, commit it there first.",
                          Quote(task.environment.git.branch), seeded->first));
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

// A source that is in neither Git nor the cluster gives none.
Result<std::set<std::string>> DefinedVariables(const Task& task, const Proposal& proposal) {
  const FluxBuild& build = proposal.goal.build;
  const Node& post_build = build.root()["spec"]["postBuild"];
  std::set<std::string> names;
  const auto add_keys = [&](const Node& map) {
    for (const Node::Member& member : map.members()) names.insert(member.key);
  };
  add_keys(post_build["substitute"]);
  for (const Node& from : post_build["substituteFrom"].items()) {
    const ObjectRef ref{"v1", from["kind"].AsString(), build.namespace_name,
                        from["name"].AsString()};
    const Node& in_git = FindObject(*proposal.path_objects, ref);
    const Node holder = in_git.is_null() ? TRY(GetOrNull(task, ref)) : in_git;
    add_keys(holder["data"]);
    add_keys(holder["stringData"]);
  }
  return names;
}

bool TurnsOffStrictSubstitution(const FluxBuild& build) {
  const Node& controller =
      FindObject(build.objects, ControllerRef(build.namespace_name, kKustomizeController));
  return !manifests::ControllerOf(controller).empty() &&
         Join(manifests::FlagValues(controller, "--feature-gates"), ",")
             .contains("StrictPostBuildSubstitutions=false");
}

Status WarnOfUnsetVariables(const Task& task, const Proposal& proposal) {
  const FluxBuild& build = proposal.goal.build;
  if (!manifests::SubstitutesVariables(build.root()) || TurnsOffStrictSubstitution(build))
    return {};
  const std::set<std::string> defined = TRY(DefinedVariables(task, proposal));
  std::vector<std::string> uses;
  for (const Node& object : *proposal.path_objects) {
    for (const std::string& name : manifests::RequiredVariables(object)) {
      if (defined.contains(name)) continue;
      uses.push_back(fmt::format("${{{}}} in {}", name, ObjectRef::Of(object).ToString()));
    }
  }
  if (!uses.empty()) {
    task.Warn(
        "Variables with no value will stop the sync",
        fmt::format("From Flux 2.9, substitution fails on a variable that has neither a value "
                    "nor a default:{}\n\nGive each a value, or a default as in ${{name:=}}.",
                    Bullets(uses)));
  }
  return {};
}

// One walk of the tree of Kustomizations serves both the prediction and the check of API versions.
Status WarnOfTree(const Task& task, const Proposal& proposal) {
  const Goal& goal = proposal.goal;
  std::vector<std::string> unserved;
  const auto build = [&](const Node& kustomization) {
    const bool is_root = ObjectRef::Of(kustomization) == RootRef(goal.build.namespace_name);
    Result<std::vector<Node>> objects =
        is_root ? proposal.path_objects
                : BuildPath(task, goal.followed.snapshot, goal.build.source(), kustomization);
    if (!objects) return objects;
    for (const auto& [index, served] : manifests::FindUnserved(*objects, goal.build.objects)) {
      const ObjectRef ref = ObjectRef::Of((*objects)[index]);
      unserved.push_back(fmt::format("{} under {} is {}; write {}", ref.ToString(),
                                     kustomization["spec"]["path"].AsString(), ref.api_version,
                                     served));
    }
    return objects;
  };
  std::vector<Node> controllers;
  for (const Node& object : *proposal.path_objects) {
    if (IsController(object)) controllers.push_back(object);
  }
  task.Warn(TRY(readiness::Predict(goal.build.root(), controllers, build)));
  if (!unserved.empty()) {
    task.Warn("The repository uses API versions that this Flux lacks",
              "Flux will fail to apply these until they are changed in Git:" + Bullets(unserved));
  }
  return {};
}

}  // namespace

Status Advise(const Task& task, const Request& request, const Installation& installation,
              const Proposal& proposal) {
  TRY(WarnOfOverwrittenEdits(task, request, proposal));
  TRY(WarnOfLostPatches(task, request, proposal));
  const std::optional<release::Version> target = FluxVersionOf(proposal.goal.build.objects);
  const bool version_changes = target && target != FluxVersionOf(installation.controllers);
  if (version_changes) TRY(WarnOfOldKubernetes(task, *target));
  if (!proposal.path_objects) return {};
  if (version_changes && *target >= release::Version{2, 9, 0}) {
    TRY(WarnOfUnsetVariables(task, proposal));
  }
  return WarnOfTree(task, proposal);
}

}  // namespace flux::bootstrap
