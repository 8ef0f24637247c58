#include "internal/git/network_remote.h"

#include "internal/base/log.h"
#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/git/address.h"
#include "internal/git/ancestry.h"
#include "internal/git/push_failures.h"
#include "internal/git/tree_diff.h"
#include "internal/git/tree_edit.h"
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

  Result<Refs> ListRefs(const Context& context, const std::vector<std::string>& prefixes) override {
    for (const std::string& prefix : prefixes) TRY(CheckRefPrefix(prefix));
    return While("reading " + name_, repository_->ListRefs(context, prefixes));
  }

  Result<Snapshot> ReadCommit(const Context& context, std::string_view commit) override {
    const std::string id = TRY(CommitId(commit));
    const CommitLinks links = TRY(While(fmt::format("fetching commit {} from {}", id, name_),
                                        repository_->ReadCommit(context, id)));
    const ObjectReader read = ReaderOf(context, id);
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
      details.changed_paths = TRY(DiffTrees(former_tree, links.tree, ReaderOf(context, id)));
      return details;
    };
    return While(fmt::format("fetching commit {} from {}", id, name_), describe());
  }

  Result<BranchTip> ReadBranch(const Context& context, std::string_view branch) override {
    TRY(CheckBranchName(branch));
    const std::string ref = BranchRef(branch);
    const Refs refs = TRY(ListRefs(context, {ref, "HEAD"}));
    const bool exists = refs.contains(ref);
    const auto start = refs.find(exists ? ref : "HEAD");
    if (start == refs.end()) {
      const auto nothing = std::make_shared<MemoryFiles>(FileMap());
      return BranchTip{{"", nothing, nothing}, false};
    }
    Snapshot snapshot = TRY(ReadCommit(context, start->second));
    return BranchTip{std::move(snapshot), exists};
  }

  Result<CommitOutcome> Commit(const Context& context, std::string_view branch,
                               const ChangeFunction& decide) override {
    const std::string pushing = fmt::format("pushing to branch {} of {}", Quote(branch), name_);
    const auto lock = TRY(While(pushing, repository_->shared().commits.Lock(context)));
    PushFailures failures;
    Duration last_attempt{};
    bool look_again = false;
    const RetryPolicy policy{
        .max_attempts = 200,
        .first_pause = std::chrono::milliseconds(40),
        .longest_pause = std::chrono::milliseconds(500),
        .retryable = [&](const Error&) { return std::exchange(look_again, false); }};
    return Retry(context, policy, [&]() -> Result<CommitOutcome> {
      TRY(context.Sleep(failures.Pause(last_attempt)));
      const TimePoint begun = context.clock().Now();
      const BranchTip tip = TRY(ReadBranch(context, branch));
      const std::string old_commit = tip.exists ? tip.snapshot.commit : "";
      for (const std::string& commit : failures.MayHaveLanded(tip)) {
        if (TRY(Descends(context, old_commit, commit))) return Pushed(context, commit);
      }
      TRY(While(pushing, failures.AllowAnother(old_commit)));

      const Change change = TRY(decide(tip));
      RefUpdate update{.ref = BranchRef(branch), .old_commit = old_commit};
      TRY(While(pushing, Prepare(context, tip.snapshot.commit, change, update)));
      if (update.new_commit == old_commit) return CommitOutcome{tip.snapshot, false};
      const PushOutcome push = repository_->Push(context, update);
      last_attempt = context.clock().Now() - begun;
      if (!push.status) look_again = failures.Record(update, change.files, push);
      TRY(While(pushing, push.status));
      Log(LogLevel::kInfo, "git: pushed {} to {} of {}", update.new_commit, branch, name_);
      return Pushed(context, update.new_commit);
    });
  }

  Result<std::string> ResetBranch(const Context& context, const Lease& lease,
                                  const std::string& parent, const Change& change) override {
    TRY(CheckBranchName(lease.branch));
    const std::string pushing =
        fmt::format("pushing to branch {} of {}", Quote(lease.branch), name_);
    RefUpdate update{.ref = BranchRef(lease.branch), .old_commit = lease.commit};
    TRY(While(pushing, Prepare(context, parent, change, update)));
    TRY(While(pushing, SwapRef(context, update)));
    return update.new_commit;
  }

  Status DeleteBranch(const Context& context, const Lease& lease) override {
    TRY(CheckBranchName(lease.branch));
    return While(fmt::format("deleting branch {} of {}", Quote(lease.branch), name_),
                 SwapRef(context, {.ref = BranchRef(lease.branch), .old_commit = lease.commit}));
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

  Result<std::string> KnownHosts(const Context& context) override {
    return While("reading the host keys of " + name_, repository_->KnownHosts(context));
  }

 private:
  ObjectReader ReaderOf(const Context& context, const std::string& commit) const {
    return [context, commit, name = name_, repository = repository_](const std::string& id,
                                                                     ObjectType type) {
      auto content = repository->ReadObject(context, commit, id, type);
      if (content) return content;
      // To a FileView's caller, kNotFound would mean that there is no such file.
      if (content.error().code == ErrorCode::kNotFound) content.error().code = ErrorCode::kFailed;
      return While("reading " + name, std::move(content));
    };
  }

  // Sets the update's commit, which is `parent` itself if no file changes, and its pack.
  Status Prepare(const Context& context, const std::string& parent, const Change& change,
                 RefUpdate& update) const {
    CommitLinks links;
    if (!parent.empty()) links = {TRY(repository_->ReadCommit(context, parent)).tree, {parent}};
    EditedTree edited = TRY(EditTree(links.tree, change.files, ReaderOf(context, parent)));
    update.new_commit = parent;
    if (!edited.new_objects.empty()) {
      links.tree = edited.root;
      edited.new_objects.push_back(
          TRY(writer_.Write(links, change.message, context.clock().WallNow())));
      update.new_commit = TRY(ObjectId(edited.new_objects.back()));
    }
    update.pack = TRY(BuildPack(edited.new_objects));
    return {};
  }

  // Servers word a lost race in many ways, and a push with no reply may have landed. So after a
  // failure, the ref itself says what happened.
  Status SwapRef(const Context& context, const RefUpdate& update) {
    return Retry(context, {}, [&]() -> Status {
      Status pushed = repository_->Push(context, update).status;
      if (pushed || IsContextEnd(pushed.error())) return pushed;
      const std::string now = TRY(repository_->ListRefs(context, {update.ref}))[update.ref];
      if (now == update.new_commit) return {};
      if (now == update.old_commit) return pushed;
      return Fail(ErrorCode::kConflict, "someone else pushed to {} first", update.ref);
    });
  }

  Result<CommitOutcome> Pushed(const Context& context, const std::string& commit) {
    Snapshot snapshot = TRY(ReadCommit(context, commit));
    return CommitOutcome{std::move(snapshot), true};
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
