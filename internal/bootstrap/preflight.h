// Everything that can be refused, before anything is written.
#pragma once

#include <vector>

#include "internal/bootstrap/prune_check.h"
#include "internal/bootstrap/standing.h"
#include "internal/checks/pauses.h"

namespace flux::bootstrap {

// What a change will come to.
struct Outcome {
  FileMap files;
  ObjectDigests objects;
  Provenance provenance;  // a preflight leaves it empty
  // The commit of our branch that these were worked out from, or that an apply left it at.
  std::string commit;
  // The objects also depend on something that may change by itself, such as a remote base.
  bool objects_may_change = false;
  std::vector<checks::Pause> ended_pauses;  // only a preflight fills it in
};

// For a plan. It only reads, so it needs no right to write to Git or to the cluster. If the request
// may precede a destroy, a refusal is a warning, and there is then no outcome.
Result<std::optional<Outcome>> Preflight(const Task& task, Request request);

// What a preflight would have come to when our branch was at `commit`, with no checks. Nothing if
// Flux's directory would not build. kNotFound if the commit is gone.
Result<std::optional<Outcome>> OutcomeAt(const Task& task, const Request& request,
                                         const std::string& commit);

// A change that has passed the checks that need only reading.
struct CheckedChange {
  Repository repository;
  Proposal proposal;
  Installation installation;
  Recognition recognition;
  Prospect prospect;
  std::vector<Node> crds_to_migrate;
  // Flux is paused, and the change leaves its files as they were. Nothing more has been checked.
  bool keeps_pause = false;
  std::vector<checks::Pause> ended_pauses;
};

Result<CheckedChange> CheckChange(const Task& task, const Request& request);

// Refuses a build that contradicts the release's own schemas and feature gates.
Status CheckBuild(const FluxBuild& build, Warnings& warnings);

// With git_mode = "read_only", refuses unless Git already holds the files.
Status CheckGitHoldsFiles(const Task& task, const Request& request, const Proposal& proposal);

}  // namespace flux::bootstrap
