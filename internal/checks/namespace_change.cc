#include "internal/checks/namespace_change.h"

#include <algorithm>

#include "internal/base/strings.h"

namespace flux::checks {

Status CheckMayLeaveNamespace(const FormerFlux& former, const forecast::Forecast& forecast,
                              const kube::ObjectRef& root, bool watches_all_namespaces) {
  const auto makes_namespace = [&](const auto& entry) {
    return entry.second.objects.contains(cluster::NamespaceRef(former.namespace_name));
  };
  const bool is_served =
      watches_all_namespaces &&
      (former.namespace_stays || std::ranges::any_of(forecast.kustomizations, makes_namespace));
  const kube::ObjectRef old_source = cluster::SourceRef(former.namespace_name);
  std::vector<std::string> faults;
  for (const auto& [ref, holding] : forecast.kustomizations) {
    if (holding.source->ref == old_source && !forecast.declared.contains(old_source)) {
      faults.push_back(fmt::format("{} reads {}", ref.ToString(), old_source.ToString()));
    }
    for (const kube::ObjectRef& object : holding.objects) {
      if (!is_served && object.ns == former.namespace_name &&
          object.group().ends_with(".fluxcd.io")) {
        faults.push_back(object.ToString() + " is in that namespace");
      }
    }
  }
  const std::optional<Error>& fault = forecast.Find(root)->unknown;
  if (fault && former.files_stay) {
    faults.push_back(fmt::format("{} stays in Git, and the path then does not build: {}",
                                 former.directory, fault->message));
  }
  if (faults.empty()) return {};
  return Refuse(
      "Flux could not sync from the new namespace",
      fmt::format(
          "A new namespace uninstalls the Flux in {}, and the repository depends on it:{}\n\n"
          "To move anyway, destroy the resource, which leaves the workloads running. Then "
          "change these in Git, and apply with the new namespace.",
          former.namespace_name, Bullets(faults)));
}

}  // namespace flux::checks
