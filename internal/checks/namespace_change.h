// Checks a change of the `namespace` attribute, which uninstalls Flux from the former namespace and
// installs it in the new one.
#pragma once

#include <string>

#include "internal/forecast/forecast.h"

namespace flux::checks {

// The Flux that a change of namespace uninstalls.
struct FormerFlux {
  std::string namespace_name;
  std::string directory;  // of its files
  // Whether some of those files stay in Git after the uninstall, inside the path of the new Flux.
  bool files_stay = false;
  // Whether the uninstall leaves the former Namespace in the cluster.
  bool namespace_stays = false;
};

// Refuses the change if the repository depends on the former namespace. `forecast` is for the new
// Flux alone in an empty cluster, and must contain its root Kustomization, `root`.
Status CheckMayLeaveNamespace(const FormerFlux& former, const forecast::Forecast& forecast,
                              const kube::ObjectRef& root, bool watches_all_namespaces);

}  // namespace flux::checks
