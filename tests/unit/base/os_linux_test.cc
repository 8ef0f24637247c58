#include "internal/base/os/descriptors_posix.h"
#include "internal/base/os/paths.h"
#include "internal/base/os/process.h"
#include "internal/base/os/trust.h"
#include "tests/support/scratch.h"

namespace flux::os {
namespace {

using test::Must;
using test::ScopedVariable;
using testing::ExitedWithCode;
using Strings = std::vector<std::string>;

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

TEST(Trust, TheVariablesReplaceTheSystemsRoots) {
  const ScopedVariable file("SSL_CERT_FILE", "/roots.pem");
  const ScopedVariable folders("SSL_CERT_DIR", "/a:/b");
  EXPECT_EQ(TrustedCertificateBundle(), "/roots.pem");
  EXPECT_EQ(TrustedCertificateFolders(), "/a:/b");
  const ScopedVariable no_folders("SSL_CERT_DIR", "");
  EXPECT_EQ(TrustedCertificateFolders(), "/etc/ssl/certs");
}

void AwaitWithNobodyReadingStdout() {
  alarm(10);
  dup2(OpenPipe()->writer.get(), STDOUT_FILENO);
  Must(ShutdownWaiter::Create())->Await();
  _exit(0);
}

TEST(ProcessDeathTest, TheWaitForShutdownEndsWhenNothingReadsStdout) {
  EXPECT_EXIT(AwaitWithNobodyReadingStdout(), ExitedWithCode(0), "");
}

}  // namespace
}  // namespace flux::os
