#include "internal/git/push_failures.h"

#include <algorithm>
#include <random>

namespace flux::git {
namespace {

constexpr int kMaxStalled = 9;
// On a busy branch, every refusal by a hook would otherwise pass for a lost race.
constexpr int kMaxDeclined = 3;
constexpr int kMaxRivals = 16;
constexpr Duration kLongestPause = std::chrono::seconds(30);

bool Satisfies(const FileView& view, const FileChanges& changes) {
  return std::ranges::all_of(changes, [&](const auto& change) {
    const Result<std::string> content = view.Read(change.first);
    return change.second ? content && *content == *change.second : !content;
  });
}

}  // namespace

bool PushFailures::Record(const RefUpdate& update, const FileChanges& files,
                          const PushOutcome& outcome) {
  const Error& error = outcome.status.error();
  ++count_;
  last_ = {update.old_commit, update.new_commit, files, error, outcome.ref_locked};
  if (error.code == ErrorCode::kUnavailable) unanswered_.push_back(update.new_commit);
  if (outcome.hook_declined) ++declined_;
  return error.code == ErrorCode::kConflict || error.code == ErrorCode::kForbidden ||
         error.code == ErrorCode::kUnavailable;
}

std::vector<std::string> PushFailures::MayHaveLanded(const BranchTip& tip) const {
  if (!last_ || !tip.exists) return {};
  std::vector<std::string> commits = unanswered_;
  // When a connection drops, a proxy may send the push again, and we see only that the
  // second was refused. The files tell this from an ordinary lost race, with no need for history.
  if (last_->error.code == ErrorCode::kForbidden && tip.snapshot.commit != last_->old_commit &&
      Satisfies(*tip.snapshot.files, last_->files)) {
    commits.push_back(last_->new_commit);
  }
  return commits;
}

Status PushFailures::AllowAnother(const std::string& tip) {
  if (!last_) return {};
  stalled_ = tip == last_->old_commit ? stalled_ + 1 : 0;
  // Another push may hold the ref's lock, and not have moved the ref yet.
  const bool may_clear = last_->error.code != ErrorCode::kForbidden || last_->ref_locked;
  if (stalled_ > (may_clear ? kMaxStalled : 0) || declined_ > kMaxDeclined) {
    return std::unexpected(last_->error);
  }
  return {};
}

// Rivals must spread out over as many attempts' time as there are of them, or their attempts slow
// each other until none can beat the branch's other users. Each loss suggests more rivals.
Duration PushFailures::Pause(Duration attempt) const {
  if (!last_ || last_->error.code == ErrorCode::kUnavailable || stalled_ > 0) return {};
  const Duration spread = std::min(attempt * std::min(2 * (count_ - 1), kMaxRivals), kLongestPause);
  std::random_device random;
  return Duration(std::uniform_int_distribution<Duration::rep>(0, spread.count())(random));
}

}  // namespace flux::git
