#include "internal/delivery/merge_wait.h"

#include <utility>

#include "internal/base/log.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/delivery/request_text.h"
#include "internal/git/address.h"
#include "internal/readiness/poller.h"

namespace flux::delivery {
namespace {

using namespace std::chrono_literals;
using State = forge::PullRequest::State;

constexpr readiness::PollSettings kGitPolling{100ms, 5s};
// A slow or rate-limited API must not keep the wait from seeing the merge in Git.
constexpr Duration kTimeForApi = 10s;
// For finding out what held the request up, once the wait has timed out.
constexpr Duration kTimeToExplain = 5s;

class MergeWait {
 public:
  MergeWait(const Destination& destination, forge::Forge& forge, Review& review)
      : destination_(destination),
        forge_(forge),
        review_(review),
        first_base_(review.base),
        name_(NameOf(review.request, review.branch.lease.branch)),
        wants_auto_merge_(destination.repository.settings().pull_request.auto_merge) {}

  Status Run() {
    const std::string awaited =
        fmt::format("{} to be merged into branch {}", name_, Quote(first_base_.name));
    Log(LogLevel::kInfo, "waiting for {}", awaited);
    NoteOtherCommits();
    const Status waited =
        readiness::Poll(destination_.context, kGitPolling, [&]() -> Result<readiness::Round> {
          return readiness::Round{TRY(IsMerged()) ? "" : awaited};
        });
    if (waited) return {};
    if (!IsContextEnd(waited.error())) return AppendNote("This concerns " + name_ + ".", waited);
    // The poller's own message is worded for a cluster.
    const Status ended = destination_.context.Check();
    std::string message =
        fmt::format("{} waiting for {}.", (ended ? waited : ended).error().message, awaited);
    if (waited.error().code == ErrorCode::kDeadlineExceeded) message += ExplainDelay();
    return std::unexpected(
        Error{waited.error().code, std::move(message), "The change has not been merged yet"});
  }

 private:
  // The API is asked first, so that Git is at least as new as its answer.
  Result<bool> IsMerged() {
    TRY(AskHostIfDue());
    const std::string base_ref = git::BranchRef(first_base_.name);
    const std::string head_ref = git::BranchRef(review_.branch.lease.branch);
    Result<git::Refs> listed =
        destination_.repository.remote()->ListRefs(destination_.context, {base_ref, head_ref});
    if (listed || !IsContextEnd(listed.error()))
      git_failure_ = listed ? "" : listed.error().message;
    git::Refs refs = TRY(WithSummary(source::kCannotReadGit, std::move(listed)));
    if (!refs.contains(base_ref)) {
      return Refuse("The pull request cannot be merged",
                    fmt::format("Branch {} was deleted.", Quote(first_base_.name)));
    }

    if (refs[base_ref] != review_.base.tip.id)
      review_.base =
          TRY(destination_.repository.ReadBranchAt(destination_.context, refs[base_ref]));
    const std::string& head = refs[head_ref];
    const bool was_pushed_to = !head.empty() && head != review_.branch.lease.commit;
    if (was_pushed_to) {
      review_.branch = TRY(ReadRequestBranch(destination_, head, first_base_));
      NoteOtherCommits();
    }
    if (TRY(ChangesMissingFrom(*review_.base.tip.files, review_.changes)).empty()) return true;
    // A replica of the repository may not have the merge yet.
    if (review_.request.state == State::kMerged) return review_.base.tip.id != first_base_.tip.id;
    const std::vector<std::string> changed_in_base =
        TRY(ListDifferingPaths(*first_base_.tip.files, *review_.base.tip.files, review_.changes));
    // With no API to ask, this is what a merge with edits looks like.
    if (!forge_.has_api() && head.empty() && !changed_in_base.empty()) return true;
    TRY(CheckIsStillWanted(head.empty(), changed_in_base));
    return false;
  }

  Status CheckIsStillWanted(bool branch_is_gone, const std::vector<std::string>& conflicts) {
    const FileChanges edited = TRY(ChangesMissingFrom(*review_.branch.files, review_.changes));
    if (edited.empty() && conflicts.empty() && !branch_is_gone &&
        review_.request.state == State::kOpen)
      return {};
    // The request may have been merged since the host was last asked.
    if (!std::exchange(has_looked_again_, true)) {
      next_question_ = {};
      return {};
    }
    if (review_.request.state == State::kClosed || branch_is_gone) {
      return Refuse(
          "The pull request was declined",
          fmt::format("Someone has {} without merging it.",
                      branch_is_gone ? "deleted the request's branch" : "closed the request"));
    }
    if (!edited.empty()) return RefuseToOverwrite(review_.branch, edited);
    return Refuse(
        "The pull request has a conflict",
        fmt::format("While the request was open, someone changed these files on branch "
                    "{}:{}\n\nPlan and apply again, to rebuild the request on top of that.",
                    Quote(first_base_.name), Bullets(conflicts)));
  }

  Status AskHostIfDue() {
    const Context& context = destination_.context;
    if (!forge_.has_api() || context.clock().Now() < next_question_) return {};
    const Status asked = AskHost(context.WithTimeout(kTimeForApi));
    TRY(context.Check());
    next_question_ = context.clock().Now() + api_pauses_.Next();
    api_failure_ = asked ? "" : asked.error().message;
    return {};
  }

  Status AskHost(const Context& context) {
    review_.request = TRY(forge_.Get(context, review_.request.number));
    if (!wants_auto_merge_ || review_.request.state != State::kOpen) return {};
    auto_merge_obstacle_ =
        TRY(forge_.TryAutoMerge(context, review_.request.number, review_.branch.lease.commit));
    wants_auto_merge_ = !auto_merge_obstacle_.empty();
    return {};
  }

  // The provider has not checked other people's commits, so it does not ask for their merge.
  void NoteOtherCommits() {
    if (review_.branch.undo_of_others.empty()) return;
    std::vector<std::string> paths;
    for (const auto& [path, content] : review_.branch.undo_of_others) paths.push_back(path);
    destination_.warnings.Add(
        "Someone has added to the pull request",
        fmt::format("Someone else's commits in {} change these files. The provider keeps them, and "
                    "the plan does not show them:{}",
                    name_, Bullets(paths)));
    if (std::exchange(wants_auto_merge_, false))
      auto_merge_obstacle_ = "the branch has someone else's commits";
  }

  std::string ExplainDelay() {
    const Context context = destination_.context.WithGrace(kTimeToExplain);
    std::vector<std::string> causes;
    if (!forge_.has_api())
      causes.emplace_back("Open a pull request from that branch, and merge it.");
    if (const auto request = forge_.Get(context, review_.request.number);
        request && request->has_conflict)
      causes.emplace_back(
          "The host reports that it cannot be merged cleanly. Look for a conflict.");
    if (const auto failed = forge_.ListFailedChecks(context, review_.branch.lease.commit)) {
      for (const std::string& check : *failed)
        causes.push_back(fmt::format("Its check {} has failed.", Quote(check)));
    }
    if (!auto_merge_obstacle_.empty())
      causes.push_back("Auto-merge is not on: " + auto_merge_obstacle_);
    for (const std::string& failure : {api_failure_, git_failure_}) {
      if (!failure.empty()) causes.push_back("The last poll failed: " + failure);
    }
    return Bullets(causes);
  }

  const Destination& destination_;
  forge::Forge& forge_;
  Review& review_;
  const source::Branch first_base_;
  const std::string name_;
  bool wants_auto_merge_;
  bool has_looked_again_ = false;
  Backoff api_pauses_{500ms, 30s};
  TimePoint next_question_;
  std::string auto_merge_obstacle_;
  std::string api_failure_;
  std::string git_failure_;
};

}  // namespace

Status AwaitMerge(const Destination& destination, forge::Forge& forge, Review& review) {
  return MergeWait(destination, forge, review).Run();
}

}  // namespace flux::delivery
