// What every system must do alike.
#include <gmock/gmock.h>

#include <future>

#include "internal/base/os/files.h"
#include "internal/base/os/open_file.h"
#include "internal/base/os/process.h"
#include "internal/base/os/sockets.h"
#include "internal/base/os/trust.h"
#include "tests/support/scratch.h"

namespace flux::os {
namespace {

using std::chrono::milliseconds;
using test::Fails;
using test::Must;

constexpr milliseconds kPatience(10'000);

TEST(Files, KeepTheirBytesAndTheirNames) {
  const test::ScratchDirectory scratch;
  const std::string content("a\r\nb\n\x1a\0c", 8);
  scratch.Write("données/日本語", "old");
  const std::string path = scratch.Write("données/日本語", content);
  EXPECT_EQ(Must(ReadLocalFile(path, 8)), content);
  EXPECT_TRUE(IsWritableOnlyByUser(path));
  EXPECT_THAT(Must(ListLocalDirectory(scratch.path() + "/données")),
              testing::ElementsAre("日本語"));
  EXPECT_TRUE(Fails(ReadLocalFile(path, 7), ErrorCode::kInvalid, "limit"));
  EXPECT_TRUE(Fails(ReadLocalFile(path + "2", 8), ErrorCode::kNotFound, path));
}

TEST(Files, ATemporaryOneIsReadWhileItGrowsAndLeavesNothing) {
  const test::ScratchDirectory scratch;
  const test::ScopedVariable temporary("TMPDIR", scratch.path());
  std::unique_ptr<OpenFile> file = Must(OpenFile::Temporary());
  Must(file->Append("abc"));
  EXPECT_EQ(Must(file->ReadAt(0, 1)), "a");
  Must(file->Append("def"));
  EXPECT_EQ(file->size(), 6);
  EXPECT_EQ(Must(file->ReadAt(2, 9)), "cdef");
  EXPECT_EQ(Must(file->ReadAt(9, 1)), "");
  Must(file->CopyTo(scratch.path() + "/copy"));
  file.reset();
  EXPECT_THAT(Must(ListLocalDirectory(scratch.path())), testing::ElementsAre("copy"));
  EXPECT_EQ(Must(ReadLocalFile(scratch.path() + "/copy", 9)), "abcdef");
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

TEST(Paths, OnlyALoneTildeIsTheHome) {
  const test::ScopedVariable home("HOME", "/home/é");
  EXPECT_EQ(ExpandHome("~"), "/home/é");
  EXPECT_EQ(ExpandHome("~/a"), "/home/é/a");
  for (const char* path : {"", "~a/b", "a/~"}) EXPECT_EQ(ExpandHome(path), path);
}

TEST(Trust, NoStoreVouchesForWhatIsNoCertificate) {
  EXPECT_EQ(FindTrustedChain({"not DER"}), CertificateChain());
}

TEST(Sockets, ParsesOnlyBareAddresses) {
  EXPECT_EQ(ParseIpAddress("10.1.2.3"), "\x0a\x01\x02\x03");
  EXPECT_EQ(ParseIpAddress("::1"), std::string(15, '\0') + '\1');
  for (const char* text : {"", "example.com", "10.1.2", "10.1.2.256", "10.1.2.3:80", "[::1]"}) {
    EXPECT_EQ(ParseIpAddress(text), std::nullopt) << text;
  }
}

TEST(ShutdownWaiter, WaitsUntilAsked) {
  const std::unique_ptr<ShutdownWaiter> waiter = Must(ShutdownWaiter::Create());
  const auto waiting = std::async(std::launch::async, [&] { waiter->Await(); });
  EXPECT_EQ(waiting.wait_for(milliseconds(20)), std::future_status::timeout);
  waiter->RequestShutdown();
  EXPECT_EQ(waiting.wait_for(kPatience), std::future_status::ready);
}

}  // namespace
}  // namespace flux::os
