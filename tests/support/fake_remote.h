#pragma once

#include <algorithm>
#include <iterator>
#include <mutex>
#include <optional>

#include "internal/git/address.h"
#include "internal/git/remote.h"

namespace flux::test {

// A repository in memory, whose default branch is "main".
class FakeRemote final : public git::Remote {
 public:
  struct StoredCommit {
    std::string parent;
    std::string message;
    FileMap files;
  };

  // Commits as someone else would, and returns the new commit.
  std::string Push(std::string_view branch, const FileChanges& changes, std::string message = "") {
    const std::lock_guard lock(mutex_);
    const std::string parent = Tip(branch).snapshot.commit;
    std::string id = fmt::format("{:040x}", commits.size() + 1);
    commits[id] = {parent, std::move(message), Changed(parent, changes)};
    refs[git::BranchRef(branch)] = id;
    return id;
  }

  Result<git::Refs> ListRefs(const Context&, const std::vector<std::string>& prefixes) override {
    const std::lock_guard lock(mutex_);
    if (read_error) return std::unexpected(*read_error);
    git::Refs found = refs;
    std::erase_if(found, [&](const auto& ref) {
      return std::ranges::none_of(
          prefixes, [&](const auto& prefix) { return ref.first.starts_with(prefix); });
    });
    return found;
  }

  Result<git::Snapshot> ReadCommit(const Context&, std::string_view commit) override {
    const std::lock_guard lock(mutex_);
    if (read_error) return std::unexpected(*read_error);
    if (!commits.contains(commit)) return Fail(ErrorCode::kNotFound, "{} does not exist", commit);
    return SnapshotOf(std::string(commit));
  }

  Result<git::CommitDetails> DescribeCommit(const Context& context,
                                            std::string_view commit) override {
    const std::lock_guard lock(mutex_);
    TRY(ReadCommit(context, commit));
    const StoredCommit& stored = commits.find(commit)->second;
    git::CommitDetails details{.message = stored.message};
    if (!stored.parent.empty()) details.parents = {stored.parent};
    FileMap differing;
    std::ranges::set_symmetric_difference(Changed(stored.parent, {}), stored.files,
                                          std::inserter(differing, differing.end()));
    for (const auto& [path, content] : differing) details.changed_paths.push_back(path);
    return details;
  }

  Result<git::BranchTip> ReadBranch(const Context&, std::string_view branch) override {
    const std::lock_guard lock(mutex_);
    if (read_error) return std::unexpected(*read_error);
    return Tip(branch);
  }

  Result<git::CommitOutcome> Commit(const Context& context, std::string_view branch,
                                    const git::ChangeFunction& decide) override {
    const std::lock_guard lock(mutex_);
    const git::BranchTip tip = TRY(ReadBranch(context, branch));
    const git::Change change = TRY(decide(tip));
    const std::string& base = tip.snapshot.commit;
    const bool same = Changed(base, change.files) == Changed(base, {});
    if (same && (tip.exists || base.empty())) return git::CommitOutcome{tip.snapshot, false};
    if (push_error) return std::unexpected(*push_error);
    const std::string id = same ? base : Push(branch, change.files, change.message);
    refs[git::BranchRef(branch)] = id;
    return git::CommitOutcome{SnapshotOf(id), true};
  }

  Result<std::string> ResetBranch(const Context& context, const git::Lease& lease,
                                  const std::string& parent, const git::Change& change) override {
    const std::lock_guard lock(mutex_);
    TRY(DeleteBranch(context, lease));
    refs[git::BranchRef(lease.branch)] = parent;
    return Push(lease.branch, change.files, change.message);
  }

  Status DeleteBranch(const Context&, const git::Lease& lease) override {
    const std::lock_guard lock(mutex_);
    if (push_error) return std::unexpected(*push_error);
    const auto ref = refs.find(git::BranchRef(lease.branch));
    if ((ref == refs.end() ? "" : ref->second) != lease.commit)
      return Fail(ErrorCode::kConflict, "someone else pushed first");
    if (ref != refs.end()) refs.erase(ref);
    return {};
  }

  Status CheckWriteAccess(const Context&) override {
    if (write_access_error) return std::unexpected(*write_access_error);
    return {};
  }

  Result<bool> Descends(const Context&, std::string_view commit,
                        std::string_view ancestor) override {
    const std::lock_guard lock(mutex_);
    while (commit != ancestor && commits.contains(commit)) {
      commit = commits.find(commit)->second.parent;
    }
    return commit == ancestor;
  }

  Result<std::string> KnownHosts(const Context&, git::OutdatedPins) override { return known_hosts; }

  // For a test to set and inspect while no call is running.
  git::Refs refs;
  std::map<std::string, StoredCommit, std::less<>> commits;  // oldest first
  std::string known_hosts;
  std::optional<Error> read_error;
  std::optional<Error> write_access_error;
  std::optional<Error> push_error;

 private:
  FileMap Changed(const std::string& commit, const FileChanges& changes) const {
    FileMap files = commit.empty() ? FileMap() : commits.at(commit).files;
    for (const auto& [path, content] : changes) {
      files.erase(path);
      if (content) files.emplace(path, *content);
    }
    return files;
  }

  git::Snapshot SnapshotOf(const std::string& commit) const {
    const auto files = std::make_shared<MemoryFiles>(Changed(commit, {}));
    return {commit, files, files};
  }

  git::BranchTip Tip(std::string_view branch) const {
    const bool exists = refs.contains(git::BranchRef(branch));
    const auto tip = refs.find(git::BranchRef(exists ? branch : "main"));
    return {SnapshotOf(tip == refs.end() ? "" : tip->second), exists};
  }

  std::recursive_mutex mutex_;
};

}  // namespace flux::test
