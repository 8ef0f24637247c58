// Working out the one commit that takes the branch to the configuration's files. It touches only
// the resource's own files.
#pragma once

#include "internal/base/context.h"
#include "internal/base/warning.h"
#include "internal/forecast/planned_change.h"
#include "internal/manifests/file_record.h"
#include "internal/manifests/files_spec.h"
#include "internal/manifests/flux_files.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::delivery {

struct CommitRequest {
  const Context& context;
  const manifests::BuildInputs& inputs;
  const source::Repository& repository;
  const source::Branch& base;
  const manifests::FilesSpec& spec;
  // What the last apply wrote. Null for a create.
  const manifests::FileRecord* recorded;
  // That record, corrected by LocateOwnedFiles(). Null if `base` does not have those files.
  const manifests::FileRecord* located;
  const forecast::FormerFiles& former;
  // The value of cluster::kUnfinishedOverrideLabel.
  std::string_view unfinished_override;
  bool is_new_cluster = false;
};

// For a commit that the provider makes. It also removes the files that the resource no longer owns,
// unless that would make a Flux which still follows them prune something.
Result<forecast::PlannedCommit> PlanOwnCommit(const CommitRequest& request, WarningLog& warnings);

// For a commit that someone else must make. Removing former files is left to them too.
Result<forecast::PlannedCommit> PlanCommitByOthers(const CommitRequest& request);

}  // namespace flux::delivery
