// One call of Remote::Commit(): its turns in the queue, its pushes and its retries.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "internal/git/commit_writer.h"
#include "internal/git/remote.h"
#include "internal/git/repository.h"

namespace flux::git {

struct CommitRequest {
  Remote& remote;           // only read from
  const std::string& name;  // the repository's, for messages
  const std::shared_ptr<Repository>& repository;
  const CommitWriter& writer;
  std::string_view branch;
  const ChangeFunction& decide;
};

Result<CommitOutcome> RunCommit(const Context& context, const CommitRequest& request);

// The files at `position`, which are none if it has no commit.
Result<BranchTip> ReadTip(const Context& context, Remote& remote, const BranchPosition& position);

}  // namespace flux::git
