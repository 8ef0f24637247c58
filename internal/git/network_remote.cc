#include "internal/git/network_remote.h"

#include <climits>

#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/git/address.h"
#include "internal/git/ancestry.h"
#include "internal/git/commit_run.h"
#include "internal/git/drafts.h"
#include "internal/git/tree_diff.h"
#include "internal/git/tree_view.h"

namespace flux::git {
namespace {

Result<std::string> CommitId(std::string_view text) {
  std::string id = ToLower(text);
  if (IsObjectId(id)) return id;
  return Fail(ErrorCode::kInvalid, "{} is not a commit's 40 hexadecimal digits", Quote(text));
}

class NetworkRemote final : public Remote {
 public:
  NetworkRemote(std::string name, std::shared_ptr<Repository> repository, CommitWriter writer)
      : name_(std::move(name)), repository_(std::move(repository)), writer_(std::move(writer)) {}

  void ConnectEarly() override { repository_->ConnectEarly(); }

  Result<Refs> ListRefs(const Context& context, const std::vector<std::string>& prefixes) override {
    for (const std::string& prefix : prefixes) TRY(CheckRefPrefix(prefix));
    return While("reading " + name_, repository_->ListRefs(context, prefixes));
  }

  Result<Snapshot> ReadCommit(const Context& context, std::string_view commit) override {
    const std::string id = TRY(CommitId(commit));
    const CommitLinks links = TRY(While(fmt::format("fetching commit {} from {}", id, name_),
                                        repository_->ReadCommit(context, id)));
    const ObjectReader read = ReaderOf(context, repository_, name_, id);
    return Snapshot{id, ViewTree(links.tree, read, Links::kLeftOut),
                    ViewTree(links.tree, read, Links::kFollowed),
                    SubmoduleFinder(links.tree, read)};
  }

  Result<CommitDetails> DescribeCommit(const Context& context, std::string_view commit) override {
    const std::string id = TRY(CommitId(commit));
    const auto describe = [&]() -> Result<CommitDetails> {
      CommitLinks links = TRY(repository_->ReadCommit(context, id));
      const std::string content =
          TRY(repository_->ReadObject(context, id, id, ObjectType::kCommit));
      std::string former_tree;
      if (!links.parents.empty())
        former_tree = TRY(repository_->ReadCommit(context, links.parents.front())).tree;
      CommitDetails details{.parents = std::move(links.parents)};
      if (const auto parts = Cut(content, "\n\n")) details.message = parts->second;
      details.changed_paths =
          TRY(DiffTrees(former_tree, links.tree, ReaderOf(context, repository_, name_, id)));
      return details;
    };
    return While(fmt::format("fetching commit {} from {}", id, name_), describe());
  }

  Result<BranchTip> ReadBranch(const Context& context, std::string_view branch) override {
    TRY(CheckBranchName(branch));
    const BranchPosition position =
        TRY(While("reading " + name_, repository_->FindBranch(context, BranchRef(branch))));
    return ReadTip(context, *this, position);
  }

  Result<CommitOutcome> Commit(const Context& context, std::string_view branch,
                               const ChangeFunction& decide) override {
    TRY(CheckBranchName(branch));
    return RunCommit(context, {*this, name_, repository_, writer_, branch, decide});
  }

  Result<std::string> ResetBranch(const Context& context, const Lease& lease,
                                  const std::string& parent, const Change& change) override {
    TRY(CheckBranchName(lease.branch));
    const std::string pushing =
        fmt::format("pushing to branch {} of {}", Quote(lease.branch), name_);
    const std::shared_ptr<const Draft> draft = TRY(
        While(pushing, WriteDraft(context, repository_, name_, writer_, parent, nullptr, change)));
    const RefUpdate update{BranchRef(lease.branch), lease.commit, draft ? draft->commit : parent};
    TRY(While(pushing, SwapRef(context, update, draft.get())));
    return update.new_commit;
  }

  Status DeleteBranch(const Context& context, const Lease& lease) override {
    TRY(CheckBranchName(lease.branch));
    return While(
        fmt::format("deleting branch {} of {}", Quote(lease.branch), name_),
        SwapRef(context, {.ref = BranchRef(lease.branch), .old_commit = lease.commit}, nullptr));
  }

  Status CheckWriteAccess(const Context& context) override {
    return While("checking for write access to " + name_, repository_->CheckWriteAccess(context));
  }

  Result<bool> Descends(const Context& context, std::string_view commit,
                        std::string_view ancestor) override {
    std::pair<std::string, std::string> question;
    question.first = TRY(CommitId(commit));
    question.second = TRY(CommitId(ancestor));
    {
      const std::lock_guard lock(mutex_);
      if (const auto known = ancestry_.find(question); known != ancestry_.end())
        return known->second;
    }
    const auto answer = FindAncestor(context, *repository_, question.first, question.second);
    if (FailedWith(answer, ErrorCode::kNotFound)) return false;
    const std::lock_guard lock(mutex_);
    if (answer) ancestry_.emplace(question, *answer);
    return While("reading the history of " + name_, answer);
  }

  Result<std::string> KnownHosts(const Context& context, OutdatedPins outdated) override {
    return While("reading the host keys of " + name_, repository_->KnownHosts(context, outdated));
  }

 private:
  // Servers word a lost race in many ways, and a push with no reply may have landed. So after a
  // failure, the ref itself says what happened.
  Status SwapRef(const Context& context, const RefUpdate& update, const Draft* draft) {
    Patience patience;
    bool may_retry = false;
    const RetryPolicy policy{.max_attempts = INT_MAX, .retryable = [&](const Error&) {
                               return std::exchange(may_retry, false);
                             }};
    return Retry(context, policy, [&]() -> Status {
      const PushOutcome push = repository_->Push(context, update, draft);
      if (push.status || IsContextEnd(push.status.error())) return push.status;
      const std::string now = TRY(repository_->ListRefs(context, {update.ref}))[update.ref];
      if (now == update.new_commit) return {};
      if (now != update.old_commit)
        return Fail(ErrorCode::kConflict, "someone else pushed to {} first", update.ref);
      may_retry = (push.ref_locked || FailedWith(push.status, ErrorCode::kUnavailable)) &&
                  patience.AllowsAnother(push.outage, context.clock().Now());
      return push.status;
    });
  }

  const std::string name_;
  const std::shared_ptr<Repository> repository_;
  const CommitWriter writer_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, bool> ancestry_;  // a poller asks again and again
};

}  // namespace

std::shared_ptr<Remote> NewNetworkRemote(std::string name, std::shared_ptr<Repository> repository,
                                         CommitWriter writer) {
  return std::make_shared<NetworkRemote>(std::move(name), std::move(repository), std::move(writer));
}

}  // namespace flux::git
