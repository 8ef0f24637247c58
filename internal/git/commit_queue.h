// Lets the commits that threads make at about the same time go out in one push.
//
// Callers take turns. In its turn, a caller makes its commit on top of the earlier callers', and
// adds it to the batch. When nobody else is waiting, one of them pushes the batch, and all get the
// outcome. The queue has no thread of its own and does no I/O.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/git/objects.h"
#include "internal/git/receive_pack.h"

namespace flux::git {

// As BranchTip, without the files.
struct BranchPosition {
  std::string commit;
  bool exists = false;

  // What a push must find the branch at.
  std::string old_commit() const { return exists ? commit : ""; }
  bool operator==(const BranchPosition&) const = default;
};

// Commits for one push.
struct Batch {
  BranchPosition base;               // where the server is thought to have the branch
  BranchPosition tip;                // where the push will put it
  std::shared_ptr<const Draft> top;  // the last commit; null if the push only makes the branch
  size_t commits = 0;                // how many callers have moved `tip`
};

// Safe to share between threads.
class CommitQueue {
 public:
  struct Terms {
    // Callers share a push only if these two are equal.
    const void* connection = nullptr;
    std::string ref;
    size_t company = SIZE_MAX;  // the most callers that a push with this one may have
  };
  struct Pushed {
    Batch batch;
    PushOutcome outcome;
  };
  using PushFunction = std::function<PushOutcome(const Batch&)>;

  // One caller's place, from waiting for its turn to the push. For one thread, and for one use.
  class Ticket {
   public:
    // `queue` and `context` must outlive the ticket.
    Ticket(CommitQueue& queue, const Context& context, Terms terms);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    // Withdraws the caller's commit, unless its push has begun.
    ~Ticket();

    // The batch so far, or nothing if this caller is the first.
    Result<std::optional<Batch>> AwaitTurn();
    // From now on, the others wait no longer than this for Submit().
    void LimitTurn(Duration allowance);
    // Ends the turn with `batch`, which may be unchanged, and waits for its push. That may be made
    // by this caller's `push`. Nothing if the caller must start again: it took too long, or a
    // commit below its own was withdrawn.
    Result<std::optional<Pushed>> Submit(Batch batch, const PushFunction& push);
    // After a Submit() that gave nothing.
    bool took_too_long() const { return took_too_long_; }

   private:
    friend class CommitQueue;

    // Waits until `is_done`, and keeps the queue moving meanwhile.
    Status Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_done);

    CommitQueue& queue_;
    const Context& context_;
    const Terms terms_;
    // The queue's mutex guards the rest.
    TimePoint turn_ends_ = TimePoint::max();
    Batch batch_;  // up to and including this caller's commit
    bool took_too_long_ = false;
    bool must_start_again_ = false;
    std::optional<Pushed> pushed_;
  };

 private:
  // The caller of these holds `mutex_`.
  // Gives out the next turn, if it is time to. Returns whether it is time to push instead.
  bool Advance();
  bool Fits(const Ticket& ticket) const;
  // Sends back `ticket` and all that have built on it.
  void Withdraw(const Ticket* ticket);
  void EndPush(const Pushed& pushed);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Ticket*> waiting_;
  Ticket* in_turn_ = nullptr;
  std::vector<Ticket*> members_;  // of the batch, in the order of their commits
  TimePoint opened_;              // when the batch got its first member
  const Ticket* pusher_ = nullptr;
  std::optional<TimePoint> last_crowded_;  // when two callers were last here together
};

}  // namespace flux::git
