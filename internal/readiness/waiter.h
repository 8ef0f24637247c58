// The wait that every public one is made of.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "internal/readiness/attempts.h"
#include "internal/readiness/survey.h"
#include "internal/readiness/wait.h"

namespace flux::readiness {

struct Goal {
  std::vector<kube::ObjectRef> targets;
  Reach reach = Reach::kTargets;
  Demand demand = Demand::kReadiness;
  // As a Judge, and told whether Flux has answered a request of this wait. May be empty.
  std::function<Result<ObjectStatus>(const Context&, const Vertex&, bool answered)> judge;
  bool reachable_from_here = false;  // of the targets that are sources
  std::string headline;              // of the error
  PollSettings polling;
  ProgressCallback progress;
};

// Polls until all that the goal requires is ready or suspended, adding to `warnings`. Returns the
// last round's graph.
Result<Graph> Await(const Context& context, kube::Client& client, const Goal& goal,
                    Warnings& warnings);

}  // namespace flux::readiness
