#pragma once

#include <optional>
#include <string>
#include <vector>

#include "internal/git/receive_pack.h"
#include "internal/git/remote.h"

namespace flux::git {

// Judges the failed pushes of one change. Servers word a lost race in many ways, so what counts is
// whether the branch has moved.
class PushFailures {
 public:
  // Records a push that failed. Returns whether to read the branch again, and perhaps retry.
  bool Record(const RefUpdate& update, const FileChanges& files, const PushOutcome& outcome);

  // The commits that may be on the branch, though their push seemed to fail.
  std::vector<std::string> MayHaveLanded(const BranchTip& tip) const;
  // The last failure, unless another push is worthwhile now that the branch is seen at `tip`.
  Status AllowAnother(const std::string& tip);
  // How long to keep out of the way after an attempt that took `attempt`.
  Duration Pause(Duration attempt) const;

 private:
  struct Failure {
    std::string old_commit;
    std::string new_commit;
    FileChanges files;
    Error error;
    bool ref_locked = false;
  };

  std::optional<Failure> last_;
  std::vector<std::string> unanswered_;
  int count_ = 0;
  int stalled_ = 0;   // failures in a row that left the branch where it was
  int declined_ = 0;  // refusals by a hook
};

}  // namespace flux::git
