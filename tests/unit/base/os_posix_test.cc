#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "internal/base/os/descriptors_posix.h"
#include "internal/base/os/files.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/process.h"
#include "internal/base/os/sockets.h"
#include "tests/support/scratch.h"

namespace flux::os {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;
using test::Fails;
using test::Must;
using testing::ExitedWithCode;
using Strings = std::vector<std::string>;

constexpr milliseconds kPatience(10'000);

TEST(Files, DirectoriesAreCreatedPrivate) {
  const test::ScratchDirectory scratch;
  CreatePrivateDirectories(scratch.path() + "/a/b");
  const std::string prefix = scratch.path() + "/a/b/unique-";
  const std::string unique = Must(CreateUniqueDirectory(prefix));
  EXPECT_EQ(unique.size(), prefix.size() + kUniqueSuffixLength);
  EXPECT_NE(unique, Must(CreateUniqueDirectory(prefix)));
  for (const std::string& path : {scratch.path() + "/a", scratch.path() + "/a/b", unique}) {
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all) << path;
  }
  EXPECT_EQ(fs::status(scratch.Write("file", "")).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_TRUE(
      Fails(CreateUniqueDirectory(scratch.path() + "/no/x"), ErrorCode::kNotFound, "/no/x"));
}

TEST(Files, ReplacingDoesNotWriteThroughALinkOrLeaveATemporaryFile) {
  const test::ScratchDirectory scratch;
  const std::string target = scratch.Write("target", "kept");
  const std::string link = scratch.path() + "/link";
  fs::create_symlink(target, link);
  Must(ReplaceWithPrivateFile(link, "new"));
  EXPECT_EQ(Must(ReadLocalFile(target, 9)), "kept");
  EXPECT_EQ(Must(ReadLocalFile(link, 9)), "new");

  scratch.Write("folder/file", "");
  EXPECT_TRUE(Fails(ReplaceWithPrivateFile(scratch.path() + "/folder", ""), ErrorCode::kFailed,
                    "cannot write"));
  EXPECT_EQ(Must(ListLocalDirectory(scratch.path())), (Strings{"folder", "link", "target"}));
}

TEST(Files, OnlyARegularFileThatOthersCannotWriteIsTheUsers) {
  const test::ScratchDirectory scratch;
  const std::string file = scratch.Write("file", "");
  fs::create_symlink(file, scratch.path() + "/link");
  EXPECT_TRUE(IsWritableOnlyByUser(file));
  for (const char* name : {"/link", "/missing", ""}) {
    EXPECT_FALSE(IsWritableOnlyByUser(scratch.path() + name)) << name;
  }
  for (const fs::perms extra : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(file, fs::perms::owner_all | extra);
    EXPECT_FALSE(IsWritableOnlyByUser(file));
  }
}

TEST(Paths, AListLosesItsEmptyEntries) {
  EXPECT_EQ(SplitPathList(":/a::b c:"), (Strings{"/a", "b c"}));
  EXPECT_EQ(SplitPathList(""), Strings());
}

TEST(Sockets, ALocalConnectionSendsReceivesAndSeesTheEnd) {
  const test::ScratchDirectory scratch;
  const std::string path = scratch.path() + "/s";
  EXPECT_TRUE(Fails(LocalConnection::Open(path), ErrorCode::kFailed, "No such file"));

  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, MaxLocalSocketPathLength());
  const UniqueFd listener = OpenNonBlockingUnixSocket();
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
  ASSERT_EQ(listen(listener.get(), 1), 0);
  const std::unique_ptr<LocalConnection> client = Must(LocalConnection::Open(path));
  UniqueFd server(accept(listener.get(), nullptr, nullptr));

  EXPECT_EQ(Must(client->Receive(milliseconds(1))), "");
  EXPECT_FALSE(WaitForSocket(server.get(), Direction::kReceive, milliseconds(1)));
  EXPECT_TRUE(WaitForSocket(server.get(), Direction::kSend, kPatience));
  Must(client->Send("ping"));
  ASSERT_TRUE(WaitForSocket(server.get(), Direction::kReceive, kPatience));
  std::string echo(4, '\0');
  ASSERT_EQ(read(server.get(), echo.data(), 4), 4);
  ASSERT_EQ(write(server.get(), echo.data(), 4), 4);
  EXPECT_EQ(Must(client->Receive(kPatience)), "ping");

  server = UniqueFd();
  EXPECT_TRUE(Fails(client->Receive(kPatience), ErrorCode::kFailed, "closed"));
  EXPECT_TRUE(Fails(client->Send("ping"), ErrorCode::kFailed, "Broken pipe"));
}

// These change the whole process, so each runs in a child, which alarm() ends if it hangs.

// The grandchild reports through a pipe, since nobody is left to wait for it.
TEST(ShutdownWaiter, EndsWhenTheParentHas) {
  const Pipe watching = OpenPipe().value();
  Pipe report = OpenPipe().value();
  char byte = 0;
  const pid_t parent = fork();
  if (parent == 0) {
    if (fork() != 0) _exit(read(watching.reader.get(), &byte, 1) == 1 ? 0 : 1);
    alarm(10);
    const std::unique_ptr<ShutdownWaiter> waiter = Must(ShutdownWaiter::Create());
    if (write(watching.writer.get(), "w", 1) == 1) waiter->Await();
    _exit(write(report.writer.get(), "e", 1) == 1 ? 0 : 1);
  }
  report.writer = UniqueFd();
  EXPECT_EQ(read(report.reader.get(), &byte, 1), 1);
  waitpid(parent, nullptr, 0);
}

void RaiseIgnoredSignals() {
  IgnoreInterrupts();
  IgnoreBrokenPipes();
  std::raise(SIGINT);
  std::raise(SIGPIPE);
  _exit(0);
}

TEST(ProcessDeathTest, IgnoredSignalsDoNotEndTheProcess) {
  EXPECT_EXIT(RaiseIgnoredSignals(), ExitedWithCode(0), "");
}

void RaiseAndAwait(int signal) {
  alarm(10);
  DeferTermination();
  std::raise(signal);
  AwaitTermination();
  _exit(0);
}

TEST(ProcessDeathTest, ADeferredTerminationIsReceivedLater) {
  EXPECT_EXIT(RaiseAndAwait(SIGINT), ExitedWithCode(0), "");
  EXPECT_EXIT(RaiseAndAwait(SIGTERM), ExitedWithCode(0), "");
}

}  // namespace
}  // namespace flux::os
