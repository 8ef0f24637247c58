// A server's reasons for refusing a fetch or a push, as typed results.
#include <gtest/gtest.h>

#include "internal/git/push_failures.h"
#include "internal/git/upload_pack.h"
#include "tests/support/result_matchers.h"

namespace flux::git {
namespace {

constexpr const char* kOld = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
RefUpdate Update() { return {"refs/heads/main", kOld, std::string(40, 'b'), "PACK"}; }

// Has one branch, and answers every request with the same bytes.
class ScriptedTransport final : public Transport {
 public:
  explicit ScriptedTransport(std::string reply) : reply_(std::move(reply)) {}

  Result<std::unique_ptr<Conversation>> Begin(const Context&, std::string_view,
                                              const PacketHandler& greeting) override {
    const std::string branch =
        fmt::format("{} refs/heads/main{}report-status side-band", kOld, '\0');
    TRY(PacketReader(greeting).Feed(PacketLine(branch).append(kFlush)));
    return std::make_unique<Reply>(reply_);
  }
  Result<std::string> KnownHosts(const Context&, OutdatedPins) override { return ""; }

 private:
  class Reply final : public Conversation {
   public:
    explicit Reply(std::string_view bytes) : bytes_(bytes) {}

    Status Exchange(const Context&, std::string_view, const PacketHandler& handler) override {
      PacketReader reader(handler);
      Status status = reader.Feed(bytes_);
      server_error_ = reader.server_error();
      return status;
    }
    bool stateless() const override { return true; }

   private:
    std::string_view bytes_;
  };

  std::string reply_;
};

PushOutcome PushRefusedWith(const std::string& reason) {
  ScriptedTransport transport(PacketLine("ng refs/heads/main " + reason).append(kFlush));
  return SendPush(Context(), transport, Update());
}

TEST(SendPush, ClassifiesTheServersReason) {
  for (const auto& [reason, locked, declined] : std::vector<std::tuple<std::string, bool, bool>>{
           {"cannot lock ref 'refs/heads/main'", true, false},
           {"failed to lock", true, false},
           {"failed to update ref", true, false},
           {"fatal error in commit_refs", true, false},
           {"pre-receive hook declined", false, true},
           {"deny updating a hidden ref", false, false}}) {
    const PushOutcome outcome = PushRefusedWith(reason);
    EXPECT_TRUE(test::Fails(outcome.status, ErrorCode::kForbidden, reason));
    EXPECT_EQ(outcome.ref_locked, locked) << reason;
    EXPECT_EQ(outcome.hook_declined, declined) << reason;
  }
}

PushAttempt AttemptWith(PushOutcome outcome, size_t commits = 1) {
  return {kOld, std::string(40, 'b'), {}, commits, std::move(outcome)};
}

TEST(PushFailures, RetriesOnAnUnmovedBranchOnlyIfTheRefWasLocked) {
  for (const bool locked : {true, false}) {
    PushFailures failures;
    failures.Record(AttemptWith(PushRefusedWith(locked ? "cannot lock" : "no")));
    EXPECT_EQ(failures.AllowAnother(kOld, TimePoint()).has_value(), locked);
  }
}

TEST(PushFailures, StopsAfterFourRefusalsByAHookEvenOnABusyBranch) {
  PushFailures failures;
  for (int refusals = 1; refusals <= 4; ++refusals) {
    failures.Record(AttemptWith(PushRefusedWith("hook declined")));
    EXPECT_EQ(failures.AllowAnother(std::string(40, 'c'), TimePoint()).has_value(), refusals < 4);
  }
}

TEST(PushFailures, BlamesACommitOnlyForAPushThatItHadToItself) {
  PushFailures failures;
  for (const size_t commits : {64, 32, 16, 8, 4, 2, 1}) {
    EXPECT_GE(failures.company(), commits);
    EXPECT_TRUE(failures.Record(AttemptWith(PushRefusedWith("hook declined"), commits)));
    EXPECT_EQ(failures.AllowAnother(kOld, TimePoint()).has_value(), commits > 1);
    EXPECT_EQ(failures.company(), (commits + 1) / 2);
  }
}

TEST(Patience, LastsAccordingToWhatTheFailureMeans) {
  const auto attempts_a_second_apart = [](Outage outage) {
    Patience patience;
    TimePoint now;
    while (patience.AllowsAnother(outage, now) && patience.failures() < 1000)
      now += std::chrono::seconds(1);
    return patience.failures();
  };
  EXPECT_EQ(attempts_a_second_apart(Outage::kUnreached), 7);
  EXPECT_EQ(attempts_a_second_apart(Outage::kFaltering), 31);
  EXPECT_EQ(attempts_a_second_apart(Outage::kBusy), 1000);
}

TEST(UploadPack, SaysWhetherTheServerRefusedTheFilter) {
  // Our own error mentions a filter too, and must not count.
  const auto sink = [](std::string_view) -> Status { return Fail(ErrorCode::kFailed, "filter"); };
  for (const auto& [line, refused] :
       std::vector<std::pair<std::string, bool>>{{"ERR filter 'tree' not supported", true},
                                                 {"\3bad filter", true},
                                                 {"ERR out of memory", false},
                                                 {"\1PACK", false}}) {
    ScriptedTransport transport(PacketLine(line));
    const FetchOutcome outcome = UploadPack(transport).Fetch(Context(), {.object = kOld}, sink);
    EXPECT_TRUE(FailedWith(outcome.status, ErrorCode::kFailed)) << line;
    EXPECT_EQ(outcome.filter_refused, refused) << line;
  }
}

}  // namespace
}  // namespace flux::git
