#include "internal/git/commit_queue.h"

#include <algorithm>

namespace flux::git {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// These bound a pack's size, and how long a steady stream of callers can hold up the first.
constexpr size_t kMaxMembers = 64;
constexpr seconds kLongestOpen(10);
// Among many callers, a batch stays open this long even if nobody is waiting, since another is
// likely soon and hosts limit the rate of pushes. A caller that is alone never waits.
constexpr milliseconds kShortestOpenInCrowd(500);
constexpr seconds kCrowdMemory(3);
constexpr milliseconds kPollInterval(50);

}  // namespace

CommitQueue::Ticket::Ticket(CommitQueue& queue, const Context& context, Terms terms)
    : queue_(queue), context_(context), terms_(std::move(terms)) {
  const std::lock_guard lock(queue_.mutex_);
  if (!queue_.waiting_.empty() || queue_.in_turn_ != nullptr || !queue_.members_.empty())
    queue_.last_crowded_ = SystemClock().Now();
  queue_.waiting_.push_back(this);
}

CommitQueue::Ticket::~Ticket() {
  const std::lock_guard lock(queue_.mutex_);
  queue_.waiting_.remove(this);
  if (queue_.in_turn_ == this) queue_.in_turn_ = nullptr;
  if (queue_.pusher_ == this) {  // only if an exception ended the push
    queue_.EndPush(
        {queue_.members_.back()->batch_,
         {.status = Fail(ErrorCode::kUnavailable, "the push was abandoned"), .was_sent = true}});
  } else if (queue_.pusher_ != nullptr) {
    std::erase(queue_.members_, this);
  } else {
    queue_.Withdraw(this);
  }
  queue_.changed_.notify_all();
}

Result<std::optional<Batch>> CommitQueue::Ticket::AwaitTurn() {
  std::unique_lock lock(queue_.mutex_);
  TRY(Await(lock, [&] {
    queue_.Advance();
    // A turn that was taken back before it was noticed has not been used.
    if (std::exchange(must_start_again_, false)) queue_.waiting_.push_front(this);
    return queue_.in_turn_ == this;
  }));
  if (queue_.members_.empty()) return std::nullopt;
  return queue_.members_.back()->batch_;
}

void CommitQueue::Ticket::LimitTurn(Duration allowance) {
  const std::lock_guard lock(queue_.mutex_);
  turn_ends_ = SystemClock().Now() + allowance;
}

Result<std::optional<CommitQueue::Pushed>> CommitQueue::Ticket::Submit(Batch batch,
                                                                       const PushFunction& push) {
  std::unique_lock lock(queue_.mutex_);
  if (queue_.in_turn_ != this) return std::nullopt;
  queue_.in_turn_ = nullptr;
  if (queue_.members_.empty()) queue_.opened_ = SystemClock().Now();
  queue_.members_.push_back(this);
  batch_ = std::move(batch);
  TRY(Await(lock, [&] {
    const bool is_ready = !must_start_again_ && queue_.Advance();
    return is_ready || must_start_again_;
  }));
  if (must_start_again_) return std::nullopt;
  if (pushed_) return pushed_;

  queue_.pusher_ = this;
  Pushed pushed{queue_.members_.back()->batch_};
  lock.unlock();
  pushed.outcome = push(pushed.batch);
  lock.lock();
  Pushed for_others = pushed;
  if (const Status& status = pushed.outcome.status; !status && IsContextEnd(status.error())) {
    for_others.outcome.status =
        Fail(ErrorCode::kUnavailable, "the resource that made the shared push gave up: {}",
             status.error().message);
    for_others.outcome.outage = Outage::kBusy;  // it is their own deadlines that count
  }
  queue_.EndPush(for_others);
  return pushed;
}

Status CommitQueue::Ticket::Await(std::unique_lock<std::mutex>& lock,
                                  const std::function<bool()>& is_done) {
  while (!pushed_) {
    TRY(While(queue_.pusher_ != nullptr ? "waiting for another resource's push"
                                        : "waiting for other commits to the repository",
              context_.Check()));
    if (is_done()) break;
    queue_.changed_.wait_for(lock, kPollInterval);
  }
  return {};
}

bool CommitQueue::Advance() {
  if (pusher_ != nullptr) return false;
  const TimePoint now = SystemClock().Now();
  const auto ended = std::ranges::find_if(
      members_, [](const Ticket* member) { return !member->context_.Check(); });
  if (ended != members_.end()) Withdraw(*ended);
  if (in_turn_ != nullptr) {
    if (now < in_turn_->turn_ends_) return false;
    std::exchange(in_turn_, nullptr)->took_too_long_ = true;
  }
  const bool is_open = members_.empty() || now - opened_ < kLongestOpen;
  const auto next = std::ranges::find_if(waiting_, [&](const Ticket* each) { return Fits(*each); });
  if (is_open && next != waiting_.end()) {
    in_turn_ = *next;
    waiting_.erase(next);
    changed_.notify_all();
    return false;
  }
  if (members_.empty()) return false;
  const bool expects_more = waiting_.empty() && last_crowded_ &&
                            opened_ - *last_crowded_ < kCrowdMemory &&
                            now - opened_ < kShortestOpenInCrowd;
  return !expects_more;
}

bool CommitQueue::Fits(const Ticket& ticket) const {
  return members_.size() < std::min(kMaxMembers, ticket.terms_.company) &&
         std::ranges::all_of(
             members_,
             [&](const Ticket* member) {
               const Terms& terms = member->terms_;
               return terms.connection == ticket.terms_.connection &&
                      terms.ref == ticket.terms_.ref && members_.size() < terms.company;
             });
}

void CommitQueue::Withdraw(const Ticket* ticket) {
  const auto first = std::ranges::find(members_, ticket);
  if (first == members_.end()) return;
  for (auto member = first; member != members_.end(); ++member) (*member)->must_start_again_ = true;
  members_.erase(first, members_.end());
  if (in_turn_ != nullptr) std::exchange(in_turn_, nullptr)->must_start_again_ = true;
  changed_.notify_all();
}

void CommitQueue::EndPush(const Pushed& pushed) {
  if (members_.size() > 1 || !waiting_.empty()) last_crowded_ = SystemClock().Now();
  for (Ticket* member : members_) member->pushed_ = pushed;
  members_.clear();
  pusher_ = nullptr;
  changed_.notify_all();
}

}  // namespace flux::git
