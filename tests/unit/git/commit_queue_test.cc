#include "internal/git/commit_queue.h"

#include <gtest/gtest.h>

#include <future>

#include "tests/support/result_matchers.h"

namespace flux::git {
namespace {

using test::Must;
using Ticket = CommitQueue::Ticket;

// A batch's tip spells out the names of its commits.
class CommitQueueTest : public testing::Test {
 protected:
  // Takes the ticket's turn now, and submits a commit on another thread.
  auto Commit(Ticket& ticket, const std::string& name) {
    Batch batch = Must(ticket.AwaitTurn()).value_or(Batch());
    batch.tip.commit += name;
    return std::async(std::launch::async, [this, &ticket, batch] {
      return ticket.Submit(batch, [this](const Batch& whole) {
        pushes_.push_back(whole.tip.commit);
        return PushOutcome();
      });
    });
  }

  CommitQueue queue_;
  const Context context_;
  std::vector<std::string> pushes_;
};

TEST_F(CommitQueueTest, SharesAPushOnlyWithinEachCallersTerms) {
  Ticket a(queue_, context_, {.ref = "main", .company = 2});
  Ticket other(queue_, context_, {.ref = "other"});
  Ticket b(queue_, context_, {.ref = "main"});
  Ticket c(queue_, context_, {.ref = "main"});
  auto first = Commit(a, "a");
  auto second = Commit(b, "b");
  auto third = Commit(other, "o");
  auto fourth = Commit(c, "c");
  for (auto* each : {&first, &second, &third, &fourth}) EXPECT_TRUE(Must(each->get()));
  EXPECT_EQ(pushes_, (std::vector<std::string>{"ab", "o", "c"}));
}

TEST_F(CommitQueueTest, ACancelledCallerTakesBackItsCommitAndThoseOnTopOfIt) {
  std::stop_source stop;
  const Context cancellable(stop.get_token());
  Ticket a(queue_, context_, {});
  Ticket b(queue_, cancellable, {});
  Ticket c(queue_, context_, {});
  Ticket d(queue_, context_, {});
  auto first = Commit(a, "a");
  auto second = Commit(b, "b");
  auto third = Commit(c, "c");
  Must(d.AwaitTurn());
  stop.request_stop();
  EXPECT_TRUE(FailedWith(second.get(), ErrorCode::kCancelled));
  EXPECT_FALSE(Must(third.get()));
  EXPECT_TRUE(Must(first.get()));
  EXPECT_FALSE(Must(d.Submit({}, nullptr)));
  EXPECT_EQ(pushes_, std::vector<std::string>{"a"});
}

TEST_F(CommitQueueTest, GoesOnWithoutACallerWhoseTurnLastsTooLong) {
  Ticket a(queue_, context_, {});
  Ticket slow(queue_, context_, {});
  auto first = Commit(a, "a");
  Must(slow.AwaitTurn());
  slow.LimitTurn(Duration::zero());
  EXPECT_TRUE(Must(first.get()));
  EXPECT_FALSE(Must(slow.Submit({}, nullptr)));
  EXPECT_TRUE(slow.took_too_long());
  EXPECT_EQ(pushes_, std::vector<std::string>{"a"});
}

}  // namespace
}  // namespace flux::git
