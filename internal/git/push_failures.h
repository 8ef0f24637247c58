#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "internal/git/patience.h"
#include "internal/git/receive_pack.h"
#include "internal/git/remote.h"

namespace flux::git {

// A push, as one of the callers that shared it sees it.
struct PushAttempt {
  std::string old_commit;  // where the branch was to be; empty if it was to be made
  std::string own_commit;
  FileChanges files;
  size_t commits = 1;  // how many callers had a commit in it
  PushOutcome outcome;
};

// Judges the failed pushes of one change. Servers word a lost race in many ways, so what counts is
// whether the branch has moved.
class PushFailures {
 public:
  // Records a push that failed. Returns whether to read the branch again, and perhaps retry.
  bool Record(PushAttempt attempt);

  // The commits that may be on the branch, though their push seemed to fail.
  std::vector<std::string> MayHaveLanded(const BranchTip& tip) const;
  // The last failure, unless another push is worthwhile now that the branch is seen at `tip`. Each
  // failure is judged once.
  Status AllowAnother(const std::string& tip, TimePoint now);
  // How long to keep out of the way after an attempt that took `attempt`.
  Duration Pause(Duration attempt) const;
  // How many commits the next push may have. It halves with each refusal that any of them may have
  // caused, until the one at fault is pushed alone.
  size_t company() const { return company_; }

 private:
  std::optional<PushAttempt> last_;
  bool is_judged_ = true;
  std::vector<std::string> unanswered_;
  int races_ = 0;
  Patience stalled_;  // over the failures in a row that left the branch where it was
  int declined_ = 0;  // refusals by a hook
  size_t company_ = SIZE_MAX;
};

}  // namespace flux::git
