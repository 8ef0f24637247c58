#include "internal/manifests/checks.h"

#include <algorithm>

#include "internal/base/file_view.h"
#include "internal/base/strings.h"
#include "internal/manifests/behaviour.h"
#include "internal/manifests/check_parts.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/options.h"
#include "internal/manifests/sync.h"

namespace flux::manifests {

using document::Node;

namespace {

// Flux's API says that semver wins, and its code that the tag does.
void CheckRef(const Node& repository, std::vector<Finding>& findings) {
  const Node& ref = repository["spec"]["ref"];
  if (ref["tag"].text().empty() || ref["semver"].text().empty()) return;
  findings.push_back(
      {.summary = "The root GitRepository is not valid",
       .detail = fmt::format("{}: spec.ref has both a tag and a semver range. Keep one of them.",
                             Describe(repository))});
}

void CheckVariableNames(const Node& kustomization, std::vector<Finding>& findings) {
  for (const auto& [name, value] : kustomization["spec"]["postBuild"]["substitute"].members()) {
    if (IsVariableName(name)) continue;
    findings.push_back(
        {.summary = "A variable's name is not valid",
         .detail = fmt::format(
             "{}: spec.postBuild.substitute defines the variable {}, so every sync would fail. {}",
             Describe(kustomization), Quote(name), kVariableNameRule)});
  }
}

void CheckSparseCheckout(const Node& repository, const Node& kustomization,
                         std::vector<Finding>& findings) {
  const std::vector<Node>& directories = repository["spec"]["sparseCheckout"].items();
  const Node& source = kustomization["spec"]["sourceRef"];
  const Result<std::string> path = CleanPath(kustomization["spec"]["path"].text());
  if (directories.empty() || !path || KindOf(source) != KindOf(repository) ||
      source["name"].text() != NameOf(repository)) {
    return;
  }
  const auto covers = [&](const Node& entry) {
    const Result<std::string> directory = CleanPath(entry.text());
    return directory && (directory->empty() || (*path + "/").starts_with(*directory + "/"));
  };
  if (std::ranges::any_of(directories, covers)) return;
  findings.push_back(
      {.summary = "The sparse checkout leaves out Flux's own path",
       .detail = fmt::format("{}: spec.sparseCheckout does not cover {}, which Flux syncs, so Flux "
                             "would lose its own manifests. Add that directory to the list.",
                             Describe(repository), Quote("./" + *path))});
}

}  // namespace

std::vector<Finding> CheckBuild(std::span<const Node> objects, std::string_view namespace_name,
                                const release::Version& version) {
  std::vector<Finding> findings;
  const Node* repository = nullptr;
  const Node* kustomization = nullptr;
  for (const Node& object : objects) {
    if (!ControllerOf(object).empty()) CheckFeatureGates(object, version, findings);
    if (NameOf(object) != namespace_name ||
        object["metadata"]["namespace"].text() != namespace_name) {
      continue;
    }
    if (IsGitRepository(object)) repository = &object;
    if (KindOf(object) == kOciRepository || KindOf(object) == kBucket)
      CheckSchema(object, objects, version, findings);
    if (IsKustomization(object)) kustomization = &object;
  }
  if (repository != nullptr) {
    CheckSchema(*repository, objects, version, findings);
    CheckRef(*repository, findings);
  }
  if (kustomization != nullptr) {
    CheckSchema(*kustomization, objects, version, findings);
    CheckVariableNames(*kustomization, findings);
  }
  if (repository != nullptr && kustomization != nullptr) {
    CheckSparseCheckout(*repository, *kustomization, findings);
  }
  CheckProxies(objects, findings);
  return findings;
}

}  // namespace flux::manifests
