#pragma once

#include <string>

#include "internal/forecast/forecast.h"

namespace flux::checks {

// The Flux that a change of namespace uninstalls.
struct FormerFlux {
  std::string namespace_name;
  std::string directory;  // of its files
  // Some of them outlast the destroy, inside the path of the new Flux.
  bool files_stay = false;
  // The namespace outlasts the destroy, whatever Git holds.
  bool namespace_stays = false;
};

// Refuses a new namespace if the repository depends on the former one. `forecast` is for the new
// Flux, whose root is `root`, in a cluster that has nothing else.
Status CheckMayLeaveNamespace(const FormerFlux& former, const forecast::Forecast& forecast,
                              const kube::ObjectRef& root, bool watches_all_namespaces);

}  // namespace flux::checks
