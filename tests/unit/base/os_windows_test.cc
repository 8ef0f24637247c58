#include <windows.h>
// This needs windows.h first.
#include <aclapi.h>

#include "internal/base/os/handles_windows.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/process.h"
#include "internal/base/os/sockets.h"
#include "tests/support/scratch.h"

namespace flux::os {
namespace {

using std::chrono::milliseconds;
using test::Fails;
using test::Must;
using test::ScopedVariable;
using Strings = std::vector<std::string>;

TEST(Files, OneWithNoListOfEntriesIsNotTheUsersAlone) {
  const test::ScratchDirectory scratch;
  std::wstring file = Widen(scratch.Write("file", ""));
  EXPECT_FALSE(IsWritableOnlyByUser(scratch.path()));
  ASSERT_EQ(SetNamedSecurityInfoW(file.data(), SE_FILE_OBJECT,
                                  DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION,
                                  nullptr, nullptr, nullptr, nullptr),
            ERROR_SUCCESS);
  EXPECT_FALSE(IsWritableOnlyByUser(Narrow(file)));
}

TEST(Paths, FollowTheEnvironment) {
  const ScopedVariable no_home("HOME", "");
  const ScopedVariable profile("USERPROFILE", R"(C:\Users\Zoë)");
  const ScopedVariable cache("LOCALAPPDATA", R"(D:\Local)");
  EXPECT_EQ(ExpandHome(R"(~\.kube\config)"), R"(C:\Users\Zoë\.kube\config)");
  EXPECT_EQ(UserCacheDirectory(), R"(D:\Local)");
}

TEST(Paths, AListKeepsDriveLettersAndQuotedSemicolons) {
  EXPECT_EQ(SplitPathList(R"(C:\a;;"D:\b;c")"), (Strings{R"(C:\a)", R"(D:\b;c)"}));
}

TEST(Sockets, TheAgentIsOpenSshsUnlessOneIsNamed) {
  const ScopedVariable unnamed("SSH_AUTH_SOCK", "");
  EXPECT_EQ(SshAgentPath(), R"(\\.\pipe\openssh-ssh-agent)");
  const ScopedVariable named("SSH_AUTH_SOCK", R"(\\.\pipe\other)");
  EXPECT_EQ(SshAgentPath(), R"(\\.\pipe\other)");
}

TEST(Sockets, ALocalConnectionSendsReceivesAndSeesTheEnd) {
  const std::string path = fmt::format(R"(\\.\pipe\flux-test-{})", ProcessId());
  EXPECT_FALSE(LocalConnection::Open(path));
  UniqueHandle server(
      CreateNamedPipeA(path.c_str(), PIPE_ACCESS_DUPLEX, PIPE_TYPE_BYTE, 1, 99, 99, 0, nullptr));
  const std::unique_ptr<LocalConnection> client = Must(LocalConnection::Open(path));
  EXPECT_EQ(Must(client->Receive(milliseconds(1))), "");

  Must(client->Send("ping"));
  std::string echo;
  ASSERT_TRUE(ReadAvailable(server.get(), echo));
  DWORD count = 0;
  ASSERT_TRUE(WriteFile(server.get(), echo.data(), echo.size(), &count, nullptr));
  EXPECT_EQ(Must(client->Receive(milliseconds(10'000))), "ping");

  server = UniqueHandle();
  EXPECT_TRUE(Fails(client->Receive(milliseconds(10'000)), ErrorCode::kFailed, "closed"));
}

TEST(Sockets, AnOrdinaryFileIsNoAgent) {
  const test::ScratchDirectory scratch;
  EXPECT_TRUE(Fails(LocalConnection::Open(scratch.Write("agent.1", "!<socket >")),
                    ErrorCode::kFailed, "not a named pipe"));
}

}  // namespace
}  // namespace flux::os
