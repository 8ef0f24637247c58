// What a workload's pods say about why it is not ready.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "internal/readiness/graph.h"

namespace flux::readiness {

Result<std::vector<document::Node>> ListPods(const Context& context, kube::Client& client,
                                             const document::Node& workload);

// Why it cannot be scheduled, or what each of its unready containers is doing. Empty if it is well.
std::vector<std::string> ProblemsOf(const document::Node& pod);

// Notices a workload whose present pods can never run, which its own status does not show.
class PodWatch {
 public:
  // More is known of Flux's controllers: their images are not still on their way from a build, and
  // their exit codes have a meaning.
  PodWatch(kube::Client& client, bool targets_are_flux)
      : client_(client), targets_are_flux_(targets_are_flux) {}

  struct Finding {
    size_t vertex = 0;
    std::string_view problem;  // follows the workload's name
  };
  // Costs one request at most.
  Result<std::optional<Finding>> Look(const Context& context, const Graph& graph);

 private:
  // Empty if the container may yet run.
  std::string_view LastingProblem(const document::Node& container, bool is_flux, TimePoint now);

  kube::Client& client_;
  bool targets_are_flux_;
  std::map<std::string, TimePoint> missing_since_;  // by image
};

}  // namespace flux::readiness
