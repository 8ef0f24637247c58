#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/bootstrap/environment.h"
#include "internal/bootstrap/spec.h"

namespace flux::bootstrap {

// A newer release that someone else, such as a bot, has committed.
struct CommittedUpgrade {
  std::string version;
  std::string path;  // of gotk-components.yaml
  // Empty if it was not rendered with the record's settings, so that an apply must render it again.
  std::string content;
};

struct Observation {
  // What Converge() would repair, in words, with no secret material.
  std::vector<std::string> drift;
  // Of what the branch builds now, if it does.
  std::optional<ObjectDigests> objects;
  // The record's, with what it has learnt.
  Provenance provenance;
  // The path of a recorded kustomization.yaml that Git has come to own, or "".
  std::string disowned_file;
  // The rest describes the record as it is with this.
  std::optional<CommittedUpgrade> upgrade;
  std::string commit;  // the tip of our branch, if it could be read
  // See checks::StopsRepairs(). `drift` then has only Secrets, unless a failed update is to be
  // reverted.
  bool is_paused = false;
};

// Compares Git and the cluster with the record, and writes to neither. What no apply could repair,
// such as a failing application, is a warning.
// Unless `may_follow_upgrade`, a newer release in Git is drift like any other edit.
Result<Observation> Observe(const Task& task, Record record, bool may_follow_upgrade = false);

}  // namespace flux::bootstrap
