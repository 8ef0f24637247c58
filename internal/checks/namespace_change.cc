#include "internal/checks/namespace_change.h"

#include <algorithm>

#include "internal/base/strings.h"

namespace flux::checks {

Status CheckMayLeaveNamespace(const FormerFlux& former, const forecast::Forecast& forecast,
                              const kube::ObjectRef& root, bool watches_all_namespaces) {
  const auto creates_namespace = [&](const auto& entry) {
    return entry.second.objects.contains(cluster::NamespaceRef(former.namespace_name));
  };
  const bool is_still_reconciled =
      watches_all_namespaces &&
      (former.namespace_stays || std::ranges::any_of(forecast.kustomizations, creates_namespace));
  std::vector<std::string> dependencies;
  for (const auto& [ref, predicted] : forecast.kustomizations) {
    const kube::ObjectRef& source = predicted.source->ref;
    if (cluster::IsRootSource(source, former.namespace_name) &&
        !forecast.declared.contains(source)) {
      dependencies.push_back(fmt::format("{} reads {}", ref.ToString(), source.ToString()));
    }
    for (const kube::ObjectRef& object : predicted.objects) {
      if (!is_still_reconciled && object.ns == former.namespace_name &&
          object.group().ends_with(".fluxcd.io")) {
        dependencies.push_back(object.ToString() + " is in that namespace");
      }
    }
  }
  const std::optional<Error>& build_error = forecast.Find(root)->unknown;
  if (build_error && former.files_stay) {
    dependencies.push_back(fmt::format("{} stays in Git, and the path then does not build: {}",
                                       former.directory, build_error->message));
  }
  if (dependencies.empty()) return {};
  return Refuse(
      "Flux could not sync from the new namespace",
      fmt::format("Changing the namespace uninstalls the Flux in {}, and the repository depends on "
                  "that namespace:{}\n\n"
                  "To move anyway, destroy the resource, which leaves the workloads running. Then "
                  "update these in the source for the new namespace, and apply.",
                  former.namespace_name, Bullets(dependencies)));
}

}  // namespace flux::checks
