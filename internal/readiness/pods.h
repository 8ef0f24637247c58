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

// Notices a workload whose present image can never be pulled, which its own status shows only after
// ten minutes, if at all.
class ImageWatch {
 public:
  // An image that the registry lacks may still be on its way from a build, unless it is `released`.
  ImageWatch(kube::Client& client, bool released) : client_(client), released_(released) {}

  // Costs one request at most. Returns the vertex of such a workload.
  Result<std::optional<size_t>> Look(const Context& context, const Graph& graph);

 private:
  bool IsUnpullable(const document::Node& container, TimePoint now);

  kube::Client& client_;
  bool released_;
  std::map<std::string, TimePoint> missing_since_;  // by image
};

}  // namespace flux::readiness
