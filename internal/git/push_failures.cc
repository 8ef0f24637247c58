#include "internal/git/push_failures.h"

#include <algorithm>
#include <random>

namespace flux::git {
namespace {

// On a busy branch, every refusal by a hook would otherwise pass for a lost race.
constexpr int kMaxDeclined = 3;
constexpr int kMaxRivals = 16;
constexpr Duration kLongestPause = std::chrono::seconds(30);
constexpr Duration kStalledPauseStep = std::chrono::milliseconds(100);
constexpr Duration kLongestStalledPause = std::chrono::seconds(3);

bool Satisfies(const FileView& view, const FileChanges& changes) {
  return std::ranges::all_of(changes, [&](const auto& change) {
    const Result<std::string> content = view.Read(change.first);
    return change.second ? content && *content == *change.second : !content;
  });
}

bool MayClear(const PushOutcome& outcome) {
  const ErrorCode code = outcome.status.error().code;
  return code == ErrorCode::kConflict || code == ErrorCode::kUnavailable || outcome.ref_locked;
}

// Whether another caller's commit may be the cause.
bool MayBeOthersFault(const PushAttempt& attempt) {
  return attempt.commits > 1 && attempt.outcome.was_sent && !MayClear(attempt.outcome);
}

}  // namespace

bool PushFailures::Record(PushAttempt attempt) {
  const ErrorCode code = attempt.outcome.status.error().code;
  const PushAttempt& last = last_.emplace(std::move(attempt));
  if (code == ErrorCode::kUnavailable && last.outcome.was_sent)
    unanswered_.push_back(last.own_commit);
  is_judged_ = MayBeOthersFault(last);
  // One commit can also make a server fail or hang, each time that it is sent.
  const bool keeps_failing = code == ErrorCode::kUnavailable && unanswered_.size() > 1 &&
                             last.outcome.outage != Outage::kBusy;
  if (is_judged_ || keeps_failing) company_ = (last.commits + 1) / 2;
  if (is_judged_) return true;
  if (last.outcome.hook_declined) ++declined_;
  return MayClear(last.outcome) || (code == ErrorCode::kForbidden && last.outcome.was_sent);
}

std::vector<std::string> PushFailures::MayHaveLanded(const BranchTip& tip) const {
  if (!last_ || !tip.exists || tip.snapshot.commit == last_->old_commit) return {};
  std::vector<std::string> commits = unanswered_;
  // When a connection drops, a proxy may send the push again, and we see only that the
  // second was refused. The files tell this from an ordinary lost race, with no need for history.
  if (FailedWith(last_->outcome.status, ErrorCode::kForbidden) &&
      Satisfies(*tip.snapshot.files, last_->files)) {
    commits.push_back(last_->own_commit);
  }
  return commits;
}

Status PushFailures::AllowAnother(const std::string& tip, TimePoint now) {
  if (!last_ || std::exchange(is_judged_, true)) return {};
  const PushOutcome& outcome = last_->outcome;
  if (declined_ > kMaxDeclined) return outcome.status;
  // A branch that others keep moving does not make a server that fails us any better.
  const bool is_unavailable = FailedWith(outcome.status, ErrorCode::kUnavailable);
  if (tip != last_->old_commit && !is_unavailable) {
    ++races_;
    stalled_ = {};
    return {};
  }
  const Outage outage = is_unavailable ? outcome.outage : Outage::kFaltering;
  return MayClear(outcome) && stalled_.AllowsAnother(outage, now) ? Status() : outcome.status;
}

// Rivals must spread out over as many attempts' time as there are of them, or their attempts slow
// each other until none can beat the branch's other users. Each loss suggests more rivals.
Duration PushFailures::Pause(Duration attempt) const {
  if (is_judged_) return {};
  if (const int stalls = stalled_.failures(); stalls > 0)
    return std::min(kStalledPauseStep * stalls, kLongestStalledPause);
  const Duration spread = std::min(attempt * std::min(2 * races_, kMaxRivals), kLongestPause);
  std::random_device random;
  return Duration(std::uniform_int_distribution<Duration::rep>(0, spread.count())(random));
}

}  // namespace flux::git
