#include "internal/git/commit_run.h"

#include <climits>

#include "internal/base/log.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/git/address.h"
#include "internal/git/drafts.h"
#include "internal/git/push_failures.h"

namespace flux::git {
namespace {

// A change function may be waiting for a cluster that does not answer, so the other callers go on
// without it after this long. It gets twice as long each time, in case it is only slow.
constexpr Duration kFirstTurnAllowance = std::chrono::seconds(3);

class CommitRun : private CommitRequest {
 public:
  CommitRun(const Context& context, const CommitRequest& request)
      : CommitRequest(request),
        context_(context),
        ref_(BranchRef(branch)),
        pushing_(fmt::format("pushing to branch {} of {}", Quote(branch), name)) {}

  Result<CommitOutcome> Run() {
    const RetryPolicy policy{
        .max_attempts = INT_MAX,
        .first_pause = std::chrono::milliseconds(40),
        .longest_pause = std::chrono::milliseconds(500),
        .retryable = [&](const Error&) { return std::exchange(may_retry_, false); }};
    return Retry(context_, policy, [&]() -> Result<CommitOutcome> {
      if (const Duration pause = failures_.Pause(last_attempt_); pause > Duration::zero()) {
        TRY(context_.Sleep(pause));
        repository->ForgetBranch(ref_);
      }
      while (true) {
        if (std::optional<CommitOutcome> outcome = TRY(TakeTurn())) return *std::move(outcome);
      }
    });
  }

 private:
  // Nothing if the caller is to take another turn at once.
  using TurnResult = Result<std::optional<CommitOutcome>>;

  struct Base {
    BranchTip tip;
    bool is_recalled = false;  // and so perhaps out of date
  };

  TurnResult TakeTurn() {
    CommitQueue::Ticket ticket(repository->shared().commits, context_,
                               {repository.get(), ref_, failures_.company()});
    const std::optional<Batch> so_far = TRY(While(pushing_, ticket.AwaitTurn()));
    const TimePoint begun = context_.clock().Now();
    const Base base = TRY(ReadBase(so_far));
    const BranchPosition on_server{base.tip.snapshot.commit, base.tip.exists};
    for (const std::string& commit : failures_.MayHaveLanded(base.tip)) {
      if (TRY(remote.Descends(context_, on_server.commit, commit))) return Pushed(commit);
    }
    TRY(While(pushing_, failures_.AllowAnother(on_server.old_commit(), context_.clock().Now())));

    Batch batch = so_far.value_or(Batch{on_server, on_server});
    const BranchTip tip = so_far ? TRY(ReadTip(context_, remote, batch.tip)) : base.tip;
    ticket.LimitTurn(allowance_);
    Result<FileChanges> files = AddOwnCommit(tip, batch);
    if (!files && !context_.Check()) return std::unexpected(files.error());
    const bool has_commit = batch.commits > (so_far ? so_far->commits : 0);
    // That nothing needs to change, or that the change fails, stands only if `tip` proves real.
    const auto without_commit = [&]() -> TurnResult {
      TRY(files);
      return CommitOutcome{tip.snapshot, false};
    };
    if (batch.commits == 0) {
      if (base.is_recalled && TRY(FindBranch()) != on_server) return std::nullopt;
      return without_commit();
    }

    const std::optional<CommitQueue::Pushed> pushed =
        TRY(While(pushing_, ticket.Submit(batch, [&](const Batch& whole) { return Push(whole); })));
    if (!pushed) {
      if (ticket.took_too_long()) allowance_ *= 2;
      return std::nullopt;
    }
    if (pushed->outcome.status) return has_commit ? Pushed(batch.tip.commit) : without_commit();
    if (!has_commit) return std::nullopt;
    last_attempt_ = context_.clock().Now() - begun;
    last_draft_ = batch.top;
    return AfterFailure({on_server.old_commit(), batch.tip.commit, *std::move(files),
                         pushed->batch.commits, pushed->outcome});
  }

  Result<BranchPosition> FindBranch() const {
    return While("reading " + name, repository->FindBranch(context_, ref_));
  }

  // A push begins by seeing where the branch is, so the last that was heard of it will do here.
  Result<Base> ReadBase(const std::optional<Batch>& so_far) const {
    if (const auto known = so_far ? so_far->base : repository->RecallBranch(ref_)) {
      Result<BranchTip> tip = ReadTip(context_, remote, *known);
      if (tip) return Base{*std::move(tip), true};
      if (so_far || tip.error().code != ErrorCode::kNotFound) return std::unexpected(tip.error());
    }
    const BranchPosition position = TRY(FindBranch());
    BranchTip tip = TRY(ReadTip(context_, remote, position));
    return Base{std::move(tip)};
  }

  // Leaves `batch` as it is if the branch needs no change, or on failure.
  Result<FileChanges> AddOwnCommit(const BranchTip& tip, Batch& batch) const {
    Change change = TRY(decide(tip));
    if (const std::shared_ptr<const Draft> draft =
            TRY(While(pushing_, WriteDraft(context_, repository, name, writer, batch.tip.commit,
                                           batch.top, change)))) {
      batch.top = draft;
      batch.tip.commit = draft->commit;
    } else if (batch.tip.exists || batch.tip.commit.empty()) {
      return FileChanges();
    }
    batch.tip.exists = true;
    ++batch.commits;
    return std::move(change.files);
  }

  PushOutcome Push(const Batch& batch) const {
    PushOutcome outcome = repository->Push(
        context_, {ref_, batch.base.old_commit(), batch.tip.commit}, batch.top.get());
    if (outcome.status) {
      Log(LogLevel::kInfo, "git: pushed {} to {} of {} (commits: {})", batch.tip.commit, branch,
          name, batch.commits);
    }
    return outcome;
  }

  TurnResult AfterFailure(PushAttempt attempt) {
    const Error error = While(pushing_, attempt.outcome.status).error();
    const size_t company = failures_.company();
    const bool is_first = !std::exchange(has_failed_, true);
    if (IsContextEnd(error) || !failures_.Record(std::move(attempt))) return std::unexpected(error);
    // Neither a stale memory of the branch nor a search for a refused commit calls for a pause.
    if ((is_first && error.code == ErrorCode::kConflict) || failures_.company() < company)
      return std::nullopt;
    may_retry_ = true;
    return std::unexpected(error);
  }

  TurnResult Pushed(const std::string& commit) const {
    Snapshot snapshot = TRY(remote.ReadCommit(context_, commit));
    return CommitOutcome{std::move(snapshot), true};
  }

  const Context& context_;
  const std::string ref_;
  const std::string pushing_;
  PushFailures failures_;
  bool has_failed_ = false;
  bool may_retry_ = false;
  Duration last_attempt_{};
  Duration allowance_ = kFirstTurnAllowance;
  // Having the commit of a push with no reply makes it cheap to learn whether it landed.
  std::shared_ptr<const Draft> last_draft_;
};

}  // namespace

Result<CommitOutcome> RunCommit(const Context& context, const CommitRequest& request) {
  return CommitRun(context, request).Run();
}

Result<BranchTip> ReadTip(const Context& context, Remote& remote, const BranchPosition& position) {
  if (position.commit.empty()) {
    const auto nothing = std::make_shared<MemoryFiles>(FileMap());
    return BranchTip{{"", nothing, nothing}, false};
  }
  Snapshot snapshot = TRY(remote.ReadCommit(context, position.commit));
  return BranchTip{std::move(snapshot), position.exists};
}

}  // namespace flux::git
