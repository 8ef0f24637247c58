#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <filesystem>
#include <future>

#include "internal/base/os/descriptors_posix.h"
#include "internal/base/os/files.h"
#include "internal/base/os/glob.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/process.h"
#include "internal/base/os/sockets.h"
#include "internal/base/os/trust.h"
#include "tests/support/scratch.h"

namespace flux::os {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;
using test::Fails;
using test::Must;
using test::ScopedVariable;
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

TEST(Files, ReadingStopsAtTheSinksError) {
  const test::ScratchDirectory scratch;
  const std::string path = scratch.Write("large", std::string(1 << 20, 'x'));
  int pieces = 0;
  const auto refuse = [&](std::string_view) -> Status {
    return Fail(ErrorCode::kInvalid, "piece {}", ++pieces);
  };
  EXPECT_TRUE(Fails(ReadFile(path, refuse), ErrorCode::kInvalid, "piece 1"));
  EXPECT_EQ(pieces, 1);
  EXPECT_TRUE(Fails(ReadFile(scratch.path(), refuse), ErrorCode::kFailed, "cannot read"));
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

TEST(Paths, FollowTheEnvironment) {
  const ScopedVariable home("HOME", "/home/u");
  const ScopedVariable no_cache("XDG_CACHE_HOME", "");
  const ScopedVariable no_temporary("TMPDIR", "");
  EXPECT_EQ(HomeDirectory(), "/home/u");
  EXPECT_EQ(UserCacheDirectory(), "/home/u/.cache");
  EXPECT_EQ(TemporaryDirectories(), Strings{"/tmp"});

  const ScopedVariable no_home("HOME", "");
  EXPECT_EQ(UserCacheDirectory(), "");
  const ScopedVariable cache("XDG_CACHE_HOME", "/cache");
  const ScopedVariable temporary("TMPDIR", "/scratch");
  EXPECT_EQ(UserCacheDirectory(), "/cache");
  EXPECT_EQ(TemporaryDirectories(), (Strings{"/scratch", "/tmp"}));
}

TEST(Paths, AListLosesItsEmptyEntries) {
  EXPECT_EQ(SplitPathList(":/a::b c:"), (Strings{"/a", "b c"}));
  EXPECT_EQ(SplitPathList(""), Strings());
}

TEST(Trust, TheVariablesReplaceTheSystemsRoots) {
  const ScopedVariable file("SSL_CERT_FILE", "/roots.pem");
  const ScopedVariable folders("SSL_CERT_DIR", "/a:/b");
  EXPECT_EQ(TrustedCertificateBundle(), "/roots.pem");
  EXPECT_EQ(TrustedCertificateFolders(), "/a:/b");
  const ScopedVariable no_folders("SSL_CERT_DIR", "");
  EXPECT_EQ(TrustedCertificateFolders(), "/etc/ssl/certs");
}

TEST(Glob, MatchesTheWholeText) {
  EXPECT_TRUE(MatchesGlob("*.y?ml", ".a/b.yaml"));
  EXPECT_TRUE(MatchesGlob("[a-c][!0-9]\\*", "bx*"));
  EXPECT_FALSE(MatchesGlob("a\\*", "ab"));
  EXPECT_FALSE(MatchesGlob("*.yaml", "a.yaml.bak"));
  EXPECT_FALSE(MatchesGlob("a", "A"));
}

TEST(Sockets, ParsesOnlyBareAddresses) {
  EXPECT_EQ(ParseIpAddress("10.1.2.3"), "\x0a\x01\x02\x03");
  EXPECT_EQ(ParseIpAddress("::1"), std::string(15, '\0') + '\1');
  for (const char* text : {"", "example.com", "10.1.2", "10.1.2.256", "10.1.2.3:80", "[::1]"}) {
    EXPECT_EQ(ParseIpAddress(text), std::nullopt) << text;
  }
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

TEST(ShutdownWaiter, WaitsUntilAsked) {
  const std::unique_ptr<ShutdownWaiter> waiter = Must(ShutdownWaiter::Create());
  const auto waiting = std::async(std::launch::async, [&] { waiter->Await(); });
  EXPECT_EQ(waiting.wait_for(milliseconds(20)), std::future_status::timeout);
  waiter->RequestShutdown();
  EXPECT_EQ(waiting.wait_for(kPatience), std::future_status::ready);
}

// These change the whole process, so each runs in a child, which alarm() ends if it hangs.

void AwaitWithNobodyReadingStdout() {
  alarm(10);
  dup2(OpenPipe()->writer.get(), STDOUT_FILENO);
  Must(ShutdownWaiter::Create())->Await();
  _exit(0);
}

TEST(ProcessDeathTest, TheWaitForShutdownEndsWhenNothingReadsStdout) {
  EXPECT_EXIT(AwaitWithNobodyReadingStdout(), ExitedWithCode(0), "");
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
