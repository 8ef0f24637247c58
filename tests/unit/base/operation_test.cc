#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "internal/base/file_view.h"
#include "internal/base/parallel.h"
#include "internal/base/retry.h"
#include "tests/support/fake_clock.h"
#include "tests/support/result_matchers.h"

namespace flux {
namespace {

using std::chrono::hours;
using std::chrono::seconds;
using test::Fails;
using test::Must;
using testing::ElementsAre;

TEST(Context, EndsAtTheEarlierDeadlineUnlessGivenGrace) {
  test::FakeClock clock;
  const Context context = Context({}, clock).WithTimeout(seconds(5)).WithTimeout(hours(1));
  EXPECT_TRUE(Fails(context.Sleep(hours(1)), ErrorCode::kDeadlineExceeded, "after 5s"));
  EXPECT_EQ(clock.elapsed(), seconds(5));
  EXPECT_EQ(context.WithGrace(seconds(2)).Remaining(), seconds(2));
}

TEST(Context, CancellingWakesASleeper) {
  std::stop_source stop;
  const std::jthread canceller([&] { stop.request_stop(); });
  EXPECT_TRUE(Fails(Context(stop.get_token()).Sleep(hours(1)), ErrorCode::kCancelled, ""));
}

TEST(Retry, RepeatsOnlyWhatMayClear) {
  test::FakeClock clock;
  for (const auto& [code, expected] :
       {std::pair(ErrorCode::kUnavailable, 5), std::pair(ErrorCode::kForbidden, 1)}) {
    int attempts = 0;
    const auto attempt = [&]() -> Result<int> { return Fail(code, "attempt {}", ++attempts); };
    EXPECT_TRUE(Fails(Retry(Context({}, clock), {}, attempt), code, "attempt"));
    EXPECT_EQ(attempts, expected);
  }
}

TEST(Retry, DeadlineErrorKeepsTheRealCause) {
  test::FakeClock clock;
  const auto attempt = []() -> Status { return Fail(ErrorCode::kUnavailable, "refused"); };
  EXPECT_TRUE(
      Fails(Retry(Context({}, clock).WithTimeout(seconds(3)), {.max_attempts = 99}, attempt),
            ErrorCode::kDeadlineExceeded, "refused (timed out after 3s)"));
}

TEST(Backoff, GrowsToItsLimitAndResets) {
  Backoff backoff(seconds(1), seconds(8));
  for (int i = 0; i < 20; ++i) EXPECT_LE(backoff.Next(), seconds(8));
  EXPECT_GE(backoff.Next(), seconds(4));
  backoff.Reset();
  EXPECT_LE(backoff.Next(), seconds(1));
}

TEST(ParallelFor, RunsEveryTaskAndReportsAThrow) {
  std::atomic<size_t> sum = 0;
  Must(ParallelFor(100, 4, [&](size_t i) -> Status {
    sum += i;
    return {};
  }));
  EXPECT_EQ(sum, 4950U);
  EXPECT_TRUE(Fails(ParallelFor(9, 4, [](size_t) -> Status { throw std::runtime_error("boom"); }),
                    ErrorCode::kFailed, "boom"));
}

TEST(MemoryFiles, ChangesCoverTheViewBelow) {
  const MemoryFiles below(FileMap{{"a/old", "1"}, {"b/kept", "2"}, {"b/edited", "3"}});
  const MemoryFiles view(below, {{"a/old", std::nullopt}, {"b/edited", "4"}, {"c/d/new", "5"}});
  EXPECT_THAT(Must(view.List("")), ElementsAre("b", "c"));
  EXPECT_THAT(Must(view.List("b")), ElementsAre("edited", "kept"));
  EXPECT_EQ(Must(view.Read("b/edited")), "4");
  EXPECT_EQ(Must(view.Stat("a")), FileView::Kind::kMissing);
  EXPECT_EQ(Must(view.Stat("c/d")), FileView::Kind::kDirectory);
  EXPECT_TRUE(Fails(view.Read("a/old"), ErrorCode::kNotFound, "a/old"));
}

TEST(CleanPath, NeverLeavesTheRoot) {
  EXPECT_EQ(Must(CleanPath("./a//b/../c/")), "a/c");
  EXPECT_EQ(Must(CleanPath("/")), "");
  EXPECT_TRUE(Fails(CleanPath("a/../../b"), ErrorCode::kInvalid, "outside"));
}

}  // namespace
}  // namespace flux
