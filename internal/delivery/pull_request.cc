#include "internal/delivery/pull_request.h"

#include <algorithm>
#include <tuple>

#include "internal/base/log.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/delivery/forge/hosts.h"
#include "internal/delivery/merge_wait.h"
#include "internal/delivery/push.h"
#include "internal/delivery/request_branch.h"
#include "internal/delivery/request_text.h"
#include "internal/readiness/poller.h"

namespace flux::delivery {
namespace {

using namespace std::chrono_literals;
using forge::Forge;
using forge::PullRequest;

constexpr std::string_view kCannotUseApi = "Cannot manage the pull request";
// Flux is gone by then, so a destroy has no need to see its request merged.
constexpr Duration kLongestWaitOfDestroy = 1min;
// A host moves the branch before it marks the request as merged.
constexpr Duration kTimeToMarkMerged = 5s;

Status CheckBaseExists(const source::Branch& base) {
  if (base.exists) return {};
  return Refuse("The branch does not exist",
                fmt::format("A pull request needs a branch to be merged into, and the repository "
                            "has no branch {}. Create it, or correct git.branch.",
                            Quote(base.name)));
}

// Whoever closed the request for these changes has answered it. Deleting its branch asks again.
Status CheckWasNotDeclined(const Destination& destination, Forge& forge,
                           const RequestBranch& branch, const FileChanges& changes) {
  if (!branch.exists()) return {};
  const std::optional<PullRequest> closed =
      TRY(forge.FindLastClosed(destination.context, branch.lease.branch));
  if (!closed || closed->state != PullRequest::State::kClosed || !IsBodyFor(closed->body, changes))
    return {};
  return Refuse(
      "The pull request was declined",
      fmt::format("Pull request {} has this very change, and someone closed it without "
                  "merging it. Change the configuration, or reopen that request. To get a "
                  "new request for the same change, delete branch {}.",
                  closed->url, Quote(branch.lease.branch)));
}

// If a reply is lost, the second attempt is refused as a duplicate of the first.
Result<PullRequest> OpenOnce(const Context& context, Forge& forge, const forge::Draft& draft) {
  Result<PullRequest> opened = forge.Open(context, draft);
  if (opened) return opened;
  if (const auto found = forge.FindOpen(context, draft.head); found && *found) return **found;
  return AppendNote(fmt::format("The commit is on branch {}, with no request.", Quote(draft.head)),
                    std::move(opened));
}

// Gives nothing if the base already has the commit's changes.
Result<std::optional<Review>> Propose(const Destination& destination, Forge& forge,
                                      const source::Branch& base, Commit commit) {
  const Context& context = destination.context;
  const source::GitSettings& settings = destination.repository.settings();
  commit.changes = TRY(ChangesMissingFrom(*base.tip.files, commit.changes));
  if (commit.changes.empty()) return std::nullopt;
  TRY(CheckBaseExists(base));

  forge::Draft draft =
      DraftFor(commit, RequestBranchName(destination), base.name, settings.message_appendix);
  std::optional<PullRequest> request = TRY(forge.FindOpen(context, draft.head));
  RequestBranch branch =
      TRY(ReadRequestBranch(destination, TRY(FindRequestBranch(destination)), base));
  if (!request) TRY(CheckWasNotDeclined(destination, forge, branch, commit.changes));
  Result<RequestBranch> pushed = PutCommit(destination, branch, base, commit, request.has_value());
  if (request) pushed = AppendNote("The request is " + request->url, std::move(pushed));
  branch = TRY(std::move(pushed));

  if (!request) {
    request = TRY(OpenOnce(context, forge, draft));
  } else if (!IsBodyFor(request->body, commit.changes) || request->base != draft.base) {
    draft.body = ReplaceOwnPart(request->body, draft.body);
    TRY(forge.Update(context, request->number, draft));
  }
  const std::set<std::string>& labels = settings.pull_request.labels;
  if (!std::ranges::includes(request->labels, labels)) {
    if (const Status added = forge.AddLabels(context, request->number, labels); !added)
      destination.warnings.Add("The pull request lacks its labels", added.error().message);
  }
  return Review{base, std::move(commit.changes), std::move(branch), *std::move(request)};
}

// Closes the open request, and deletes its branch unless other people's work would go with it.
Status Retire(const Destination& destination, Forge& forge) {
  const std::string commit = TRY(FindRequestBranch(destination));
  if (commit.empty()) return {};
  const Context& context = destination.context;
  const source::Branch base = TRY(destination.repository.ReadBranch(context));
  const RequestBranch branch = TRY(ReadRequestBranch(destination, commit, base));
  const std::optional<PullRequest> request = TRY(forge.FindOpen(context, branch.lease.branch));
  if (request) {
    Log(LogLevel::kInfo, "closing pull request {}", request->url);
    TRY(forge.Close(context, request->number, WithdrawnBody(request->body)));
  }
  if (!TRY(HasNoWorkOfOthers(branch, base))) {
    destination.warnings.Add(
        "The pull request's branch is kept",
        fmt::format("Branch {} has someone else's commits, which branch {} lacks. Delete it once "
                    "they are not needed, or the next request will include them.",
                    Quote(branch.lease.branch), Quote(base.name)));
    return {};
  }
  Status deleted = destination.repository.remote()->DeleteBranch(context, branch.lease);
  // Without an API, the branch is the request. With one, a leftover branch does no harm.
  if (deleted || !forge.has_api() || IsContextEnd(deleted.error())) return deleted;
  Log(LogLevel::kWarn, "{}", deleted.error().message);
  return {};
}

// If the files got there by another route, the request is still open, and has to be closed.
void RetireAfterMerge(const Destination& destination, Forge& forge, const PullRequest& request) {
  Destination brief = destination;
  if (forge.has_api() && request.state == PullRequest::State::kOpen) {
    brief.context = destination.context.WithTimeout(kTimeToMarkMerged);
    std::ignore = readiness::Poll(brief.context, {200ms, 1s}, [&]() -> Result<readiness::Round> {
      const bool is_open =
          TRY(forge.Get(brief.context, request.number)).state == PullRequest::State::kOpen;
      return readiness::Round{is_open ? "the host to mark the request as merged" : ""};
    });
  }
  brief.context = destination.context.WithTimeout(kTimeToMarkMerged);
  if (const Status retired = Retire(brief, forge); !retired)
    Log(LogLevel::kWarn, "tidying up after the merge: {}", retired.error().message);
}

class PullRequestDelivery final : public PushDelivery {
 public:
  explicit PullRequestDelivery(ForgeOpener open_forge) : open_forge_(std::move(open_forge)) {}

  bool needs_merge() const override { return true; }

  Status PreviewDestination(const Context& context, const source::Repository& repository,
                            const source::Branch& branch, const manifests::FilesSpec& spec,
                            const manifests::FilesSpec* previous,
                            WarningLog& warnings) const override {
    TRY(open_forge_(repository.settings()));
    if (!branch.exists) return {};  // CheckCanDeliver() says so
    return PushDelivery::PreviewDestination(context, repository, branch, spec, previous, warnings);
  }

  std::string Describe(std::string_view files, std::string_view branch) const override {
    return fmt::format("Propose {} in a pull request to branch {}, and wait for its merge", files,
                       branch);
  }

  Status CheckCanDeliver(const forecast::PlannedCommit& commit) const override {
    return CheckBaseExists(commit.base);
  }

  Status CheckAccess(const Context& context, const source::Repository& repository) const override {
    TRY(PushDelivery::CheckAccess(context, repository));
    return WithSummary(kCannotUseApi,
                       TRY(open_forge_(repository.settings()))->CheckAccess(context));
  }

  Result<Delivered> Deliver(const Destination& destination,
                            const CommitFor& commit_for) const override {
    const std::unique_ptr<Forge> forge = TRY(open_forge_(destination.repository.settings()));
    std::optional<Review> review = TRY(ProposeOnTip(destination, *forge, commit_for));
    if (!review) {
      source::Branch base = TRY(destination.repository.ReadBranch(destination.context));
      return Delivered{std::move(base.tip)};
    }
    TRY(AwaitMerge(destination, *forge, *review));
    RetireAfterMerge(destination, *forge, review->request);

    // What reviewers added counts only if it was merged too.
    Delivered delivered{review->base.tip, review->branch.undo_of_others};
    for (const std::string& path : TRY(ListDifferingPaths(
             *review->branch.files, *review->base.tip.files, delivered.undo_of_additions)))
      delivered.undo_of_additions.erase(path);
    return delivered;
  }

  Status DeliverRemoval(const Destination& destination,
                        const CommitFor& commit_for) const override {
    const std::unique_ptr<Forge> forge = TRY(open_forge_(destination.repository.settings()));
    std::optional<Review> review = TRY(ProposeOnTip(destination, *forge, commit_for));
    if (!review) return WithSummary(kCannotUseApi, Retire(destination, *forge));

    Destination waiting = destination;
    waiting.context = destination.context.WithTimeout(std::chrono::floor<std::chrono::seconds>(
        std::min(kLongestWaitOfDestroy, destination.context.Remaining() / 3)));
    const Status merged = AwaitMerge(waiting, *forge, *review);
    if (merged) {
      RetireAfterMerge(destination, *forge, review->request);
      return {};
    }
    destination.warnings.Add(
        "Flux's files are still in Git",
        fmt::format("{}\n\nThe destroy has gone on without that merge. The files leave Git once "
                    "the request is merged.",
                    merged.error().message));
    return destination.context.Check();
  }

  Result<std::string> DescribeUnmerged(const Destination& destination) const override {
    const std::string commit = TRY(FindRequestBranch(destination));
    if (commit.empty()) return "";
    const std::string head = RequestBranchName(destination);
    const std::unique_ptr<Forge> forge =
        TRY(While("asking about branch " + head, open_forge_(destination.repository.settings())));
    if (forge->has_api()) {
      const std::optional<PullRequest> request = TRY(forge->FindOpen(destination.context, head));
      return request ? fmt::format("Pull request {}{}", request->url, kIsNotMerged) : "";
    }
    // This counts only a branch that Withdraw() would delete, or no apply could settle the drift.
    const source::Branch base = TRY(destination.repository.ReadBranch(destination.context));
    const RequestBranch branch = TRY(ReadRequestBranch(destination, commit, base));
    FileChanges proposed;
    for (const std::string& path : branch.our_paths)
      proposed[path] = TRY(ReadIfPresent(*branch.files, path));
    const bool is_pending = TRY(HasNoWorkOfOthers(branch, base)) &&
                            !TRY(ChangesMissingFrom(*base.tip.files, proposed)).empty();
    return is_pending ? fmt::format("Branch {}{}", Quote(head), kIsNotMerged) : "";
  }

  Status Withdraw(const Destination& destination) const override {
    if (TRY(FindRequestBranch(destination)).empty()) return {};
    const std::unique_ptr<Forge> forge = TRY(open_forge_(destination.repository.settings()));
    return WithSummary(kCannotUseApi, Retire(destination, *forge));
  }

 private:
  // Starts again if someone pushes to the request branch at the same moment.
  static Result<std::optional<Review>> ProposeOnTip(const Destination& destination, Forge& forge,
                                                    const CommitFor& commit_for) {
    const RetryPolicy on_conflict{.max_attempts = 3, .retryable = [](const Error& error) {
                                    return error.code == ErrorCode::kConflict;
                                  }};
    return Retry(destination.context, on_conflict, [&]() -> Result<std::optional<Review>> {
      const source::Branch base = TRY(destination.repository.ReadBranch(destination.context));
      return WithSummary(kCannotUseApi, Propose(destination, forge, base, TRY(commit_for(base))));
    });
  }

  const ForgeOpener open_forge_;
};

}  // namespace

std::shared_ptr<const Delivery> NewPullRequestDelivery() {
  return NewPullRequestDeliveryWith(
      [](const source::GitSettings& settings) { return forge::OpenForge(settings); });
}

std::shared_ptr<const Delivery> NewPullRequestDeliveryWith(ForgeOpener open_forge) {
  return std::make_shared<PullRequestDelivery>(std::move(open_forge));
}

}  // namespace flux::delivery
