#include "internal/base/os/subprocess.h"

#include <thread>

#include "tests/support/scratch.h"

namespace flux::os {
namespace {

using test::Fails;
using test::Must;

Command Shell(const std::string& script) { return {"sh", {"-c", script}}; }

TEST(RunCommand, PassesArgumentsAsTheyAreAndLaysVariablesOverTheEnvironment) {
  const test::ScopedVariable kept("KEPT", "kept");
  const test::ScopedVariable replaced("REPLACED", "old");
  const CommandResult run = Must(RunCommand(
      Context(), {"sh",
                  {"-c", R"(cat; printf '%s|' "$1" $KEPT $REPLACED; echo oops >&2)", "-", "a $b;"},
                  {{"REPLACED", "new"}}}));
  EXPECT_TRUE(run.outcome);
  EXPECT_EQ(run.out, "a $b;|kept|new|");
  EXPECT_EQ(run.err, "oops\n");
}

TEST(RunCommand, GivesTheProgramItsInput) {
  EXPECT_EQ(Must(RunCommand(Context(), {.program = "cat", .input = "a\nb"})).out, "a\nb");
  EXPECT_TRUE(Must(RunCommand(Context(), {.program = "true", .input = "unread"})).outcome);
  EXPECT_TRUE(Fails(RunCommand(Context(), {.program = "cat", .input = std::string(4 << 20, 'x')}),
                    ErrorCode::kInvalid, "too long"));
}

TEST(RunCommand, SaysHowTheProgramEnded) {
  const auto outcome = [](const char* script) {
    return Must(RunCommand(Context(), Shell(script))).outcome;
  };
  EXPECT_TRUE(Fails(outcome("exit 3"), ErrorCode::kFailed, "status 3"));
  EXPECT_TRUE(Fails(outcome("kill -9 $$"), ErrorCode::kFailed, "signal 9"));
  EXPECT_TRUE(Fails(outcome("exec yes"), ErrorCode::kInvalid, "more than"));
  EXPECT_TRUE(Fails(RunCommand(Context(), {"no-such-program"}), ErrorCode::kNotFound, "no-such"));
}

TEST(RunCommand, CancellationKillsTheProgramAndKeepsWhatItSaid) {
  const test::ScratchDirectory scratch;
  const std::string flag = scratch.path() + "/started";
  std::stop_source stop;
  const std::jthread canceller([&] {
    while (!ReadLocalFile(flag, 1)) std::this_thread::yield();
    stop.request_stop();
  });
  const CommandResult run = Must(
      RunCommand(Context(stop.get_token()), Shell("echo hm >&2; : >" + flag + "; exec sleep 600")));
  EXPECT_TRUE(Fails(run.outcome, ErrorCode::kCancelled, "interrupted"));
  EXPECT_EQ(run.err, "hm\n");
}

TEST(RunCommand, DoesNotWaitForAChildThatKeepsTheOutputOpen) {
  // The child lives until the pipe's reader has gone.
  const CommandResult run = Must(RunCommand(Context().WithTimeout(std::chrono::minutes(1)),
                                            Shell("(while echo >&2; do sleep 1; done) & echo ok")));
  EXPECT_TRUE(run.outcome);
  EXPECT_EQ(run.out, "ok\n");
}

}  // namespace
}  // namespace flux::os
