#include <filesystem>
#include <thread>

#include "internal/base/os/subprocess.h"
#include "tests/support/scratch.h"

namespace flux::os {
namespace {

namespace fs = std::filesystem;
using test::Fails;
using test::Must;

// PATH has tests/drivers/echo_windows.cc, and a batch file that passes its arguments on to that.
class RunCommandTest : public testing::Test {
 protected:
  RunCommandTest() {
    scratch_.Write("50% é/wrapper.cmd", "@list-arguments %*\r\n");
    const fs::path tests = fs::absolute(testing::internal::GetArgvs().front()).parent_path();
    fs::copy_file(tests / "drivers/echo_windows.exe", folder_ + "/list-arguments.exe");
  }

  Result<CommandResult> RunBatch(const std::string& script,
                                 const Context& context = Context()) const {
    return RunCommand(context, {scratch_.Write("script.bat", "@echo off\r\n" + script + "\r\n")});
  }
  const test::ScratchDirectory& scratch() const { return scratch_; }

 private:
  test::ScratchDirectory scratch_;
  std::string folder_ = scratch_.path() + "\\50% é";
  test::ScopedVariable path_{"PATH", folder_};
};

TEST_F(RunCommandTest, ArgumentsStayText) {
  const std::vector<std::string> args{
      "plain",  "",      "a b",     "!PATH!",     "a&echo b",
      "^|<>()", "é日本", "a=b;c,d", R"(C:\a b\)", R"({"key": "a&b"})",
      R"(\"&)"};
  for (const char* program : {"list-arguments", "list-arguments.exe", "wrapper", "wrapper.cmd"}) {
    for (const std::string& argument : args) {
      const CommandResult run = Must(RunCommand(Context(), {program, {argument, "last"}}));
      EXPECT_TRUE(run.outcome) << program << ": " << argument;
      EXPECT_EQ(run.out, argument + "\nlast\n") << program;
    }
  }
  EXPECT_EQ(Must(RunCommand(Context(), {"list-arguments", {"a\nb"}})).out, "a\nb\n");
  EXPECT_TRUE(
      Fails(RunCommand(Context(), {"wrapper", {"a\nb"}}), ErrorCode::kInvalid, "line break"));
}

TEST_F(RunCommandTest, PercentSignsStayText) {
  EXPECT_EQ(Must(RunCommand(Context(), {"list-arguments", {"%PATH%", "1%"}})).out, "%PATH%\n1%\n");
  const test::ScopedVariable quoting("QUOTING", "%PATH%");
  if (Must(RunBatch("echo %QUOTING%")).out != "%PATH%\r\n")
    GTEST_SKIP() << "this cmd.exe expands every line of a batch file twice, as Wine's does";
  EXPECT_EQ(Must(RunCommand(Context(), {"wrapper", {"%PATH%", "1%"}})).out, "%PATH%\n1%\n");
}

TEST_F(RunCommandTest, LaysVariablesOverTheEnvironmentWhateverTheirCase) {
  const test::ScopedVariable kept("KEPT", "kept");
  const test::ScopedVariable replaced("Replaced", "old");
  const std::string script =
      scratch().Write("show.cmd", "@echo %KEPT% %REPLACED%\r\n@echo oops>&2\r\n");
  const CommandResult run = Must(RunCommand(Context(), {script, {}, {{"REPLACED", "new"}}}));
  EXPECT_EQ(run.out, "kept new\r\n");
  EXPECT_EQ(run.err, "oops\r\n");
}

TEST_F(RunCommandTest, GivesTheProgramItsInputAndLimitsItsOutput) {
  Command command{.program = "list-arguments", .input = "a\nb"};
  EXPECT_EQ(Must(RunCommand(Context(), command)).out, "a\nb");
  command.max_output_bytes = 2;
  EXPECT_TRUE(
      Fails(Must(RunCommand(Context(), command)).outcome, ErrorCode::kInvalid, "more than"));
  command.input = std::string(4 << 20, 'x');
  EXPECT_TRUE(Fails(RunCommand(Context(), command), ErrorCode::kInvalid, "too long"));
}

TEST_F(RunCommandTest, SaysHowTheProgramEnded) {
  EXPECT_TRUE(Fails(Must(RunBatch("exit /b 3")).outcome, ErrorCode::kFailed, "status 3"));
  EXPECT_TRUE(Fails(RunCommand(Context(), {"no-such-program"}), ErrorCode::kNotFound, "no-such"));
}

TEST_F(RunCommandTest, CancellationKillsTheProgramAndKeepsWhatItSaid) {
  const std::string flag = scratch().path() + "\\started";
  std::stop_source stop;
  const std::jthread canceller([&] {
    while (!fs::exists(flag)) std::this_thread::yield();
    stop.request_stop();
  });
  const CommandResult run = Must(RunBatch(
      "echo hm>&2\r\necho>\"" + flag + "\"\r\n:again\r\ngoto again", Context(stop.get_token())));
  EXPECT_TRUE(Fails(run.outcome, ErrorCode::kCancelled, "interrupted"));
  EXPECT_EQ(run.err, "hm\r\n");
}

}  // namespace
}  // namespace flux::os
