// Everything that can be refused, before anything is written.
#pragma once

#include <vector>

#include "internal/bootstrap/proposal.h"

namespace flux::bootstrap {

// What a change will come to.
struct Outcome {
  FileMap files;
  ObjectDigests objects;
  // See Record. Converge() finds this out; a preflight leaves it false.
  bool namespace_is_foreign = false;
};

// For a plan. It only reads, so it needs no right to write to Git or to the cluster.
Result<Outcome> Preflight(const Task& task, const Request& request);

// A change that has passed the checks that need only reading.
struct CheckedChange {
  Repository repository;
  FileMap files;
  Proposal proposal;
  Installation installation;
  std::vector<Node> crds_to_migrate;
};

Result<CheckedChange> CheckChange(const Task& task, const Request& request);

// Refuses a Flux that Helm or Flux Operator manages.
Status CheckNoOtherManager(const Installation& installation);

// Refuses a build that contradicts the release's own schemas and feature gates.
Status CheckBuild(const FluxBuild& build, Warnings& warnings);

// With git_mode = "read_only", refuses unless Git already holds the files.
Status CheckGitHoldsFiles(const Task& task, const Request& request, const Proposal& proposal);

}  // namespace flux::bootstrap
