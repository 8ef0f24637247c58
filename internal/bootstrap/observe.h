#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

struct Observation {
  // What Converge() would repair, in words, with no secret material.
  std::vector<std::string> drift;
  // Of what the branch builds now, if it does.
  std::optional<ObjectDigests> objects;
  // The record's, with what it has learnt.
  Provenance provenance;
  // The path of a recorded kustomization.yaml that Git has come to own, or "".
  std::string disowned_file;
};

// Compares Git and the cluster with the record, and writes to neither. What no apply could repair,
// such as a failing application, is a warning.
Result<Observation> Observe(const Task& task, const Record& record);

}  // namespace flux::bootstrap
