// Everything that can be refused, before anything is written.
#pragma once

#include <vector>

#include "internal/bootstrap/prune_check.h"
#include "internal/bootstrap/standing.h"

namespace flux::bootstrap {

// What a change will come to.
struct Outcome {
  FileMap files;
  ObjectDigests objects;
  Provenance provenance;  // a preflight leaves it empty
};

// For a plan. It only reads, so it needs no right to write to Git or to the cluster.
Result<Outcome> Preflight(const Task& task, Request request);

// A change that has passed the checks that need only reading.
struct CheckedChange {
  Repository repository;
  Proposal proposal;
  Installation installation;
  Recognition recognition;
  Prospect prospect;
  std::vector<Node> crds_to_migrate;
};

Result<CheckedChange> CheckChange(const Task& task, const Request& request);

// Refuses a build that contradicts the release's own schemas and feature gates.
Status CheckBuild(const FluxBuild& build, Warnings& warnings);

// With git_mode = "read_only", refuses unless Git already holds the files.
Status CheckGitHoldsFiles(const Task& task, const Request& request, const Proposal& proposal);

}  // namespace flux::bootstrap
