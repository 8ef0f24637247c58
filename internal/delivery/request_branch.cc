#include "internal/delivery/request_branch.h"

#include <algorithm>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/delivery/push.h"
#include "internal/git/address.h"
#include "internal/manifests/file_record.h"

namespace flux::delivery {
namespace {

// The trailers that hold the seal of the branch's first commit, and of one on top of other work.
constexpr std::string_view kFirstSeal = "Flux-Change";
constexpr std::string_view kLaterSeal = "Flux-Follow-Up";
constexpr int kMaxCommits = 100;

std::string Trailer(std::string_view name, const FileChanges& changes) {
  return fmt::format("{}: {}", name, DigestChanges(changes));
}

Result<FileChanges> ContentAt(git::Remote& remote, const Context& context,
                              const std::string& commit, const std::vector<std::string>& paths) {
  const git::Snapshot snapshot = TRY(remote.ReadCommit(context, commit));
  FileChanges contents;
  for (const std::string& path : paths) contents[path] = TRY(ReadIfPresent(*snapshot.files, path));
  return contents;
}

// The name of the trailer that seals the commit, or "" if none does.
Result<std::string_view> FindSeal(git::Remote& remote, const Context& context,
                                  const std::string& commit, const git::CommitDetails& details) {
  for (const std::string_view name : {kFirstSeal, kLaterSeal}) {
    if (details.parents.size() != 1 || !details.message.contains(name)) continue;
    const FileChanges changes = TRY(ContentAt(remote, context, commit, details.changed_paths));
    if (details.message.contains(Trailer(name, changes))) return name;
  }
  return "";
}

// Notes in `branch` what a commit without a seal changes. If it merges the base, the files that it
// takes from there as they are go to `merged_in` instead.
Status AddOthersCommit(const Destination& destination, const source::Branch& base,
                       const std::string& commit, const git::CommitDetails& details,
                       RequestBranch& branch, FileChanges& merged_in) {
  git::Remote& remote = *destination.repository.remote();
  const Context& context = destination.context;
  const std::vector<std::string>& paths = details.changed_paths;
  branch.has_other_commits = true;
  FileChanges before = TRY(ContentAt(remote, context, details.parents.front(), paths));
  if (const std::string& merged = details.parents.back();
      details.parents.size() == 2 && TRY(remote.Descends(context, base.tip.id, merged))) {
    if (branch.fork.empty()) branch.fork = merged;
    const FileChanges in_base = TRY(ContentAt(remote, context, merged, paths));
    for (const auto& [path, content] : TRY(ContentAt(remote, context, commit, paths))) {
      if (content == in_base.at(path)) merged_in.insert(before.extract(path));
    }
  }
  for (auto& [path, content] : before) branch.undo_of_others[path] = std::move(content);
  return {};
}

// The files of `changes` that the base has changed since the branch left it.
Result<std::vector<std::string>> ListConflicts(const Destination& destination,
                                               const RequestBranch& branch,
                                               const source::Branch& base,
                                               const FileChanges& changes) {
  const git::Snapshot fork =
      TRY(destination.repository.remote()->ReadCommit(destination.context, branch.fork));
  return ListDifferingPaths(*fork.files, *base.tip.files, changes);
}

// Whether the branch, which has only the provider's commits, is still a request for `changes`.
Result<bool> StillProposes(const Destination& destination, const RequestBranch& branch,
                           const source::Branch& base, const FileChanges& changes) {
  if (branch.our_paths != manifests::PathsIn(changes) ||
      !TRY(ChangesMissingFrom(*branch.files, changes)).empty())
    return false;
  if (branch.fork == base.tip.id) return true;
  // The base has moved on. A new commit would dismiss approvals, so it is made only if it must be.
  git::Remote& remote = *destination.repository.remote();
  return TRY(ListConflicts(destination, branch, base, changes)).empty() &&
         TRY(remote.Descends(destination.context, base.tip.id, branch.fork)) &&
         !TRY(remote.Descends(destination.context, base.tip.id, branch.lease.commit));
}

Result<RequestBranch> PushSealed(const Destination& destination, const RequestBranch& branch,
                                 const source::Branch& base, const Commit& commit,
                                 bool starts_anew) {
  const std::string message =
      fmt::format("{}\n\n{}", Trim(commit.Message(destination.repository.settings())),
                  Trailer(starts_anew ? kFirstSeal : kLaterSeal, commit.changes));
  const std::string pushed =
      TRY(WithSummary(kCannotPush, destination.repository.remote()->ResetBranch(
                                       destination.context, branch.lease,
                                       starts_anew ? base.tip.id : branch.lease.commit,
                                       {commit.changes, message})));
  return ReadRequestBranch(destination, pushed, base);
}

// Also takes back what the provider's earlier commits change, and `commit` does not.
Result<RequestBranch> AddFollowUp(const Destination& destination, const RequestBranch& branch,
                                  const source::Branch& base, Commit commit) {
  // After a change of git.branch, a merge would bring in the whole history of the former one.
  if (!TRY(destination.repository.remote()->Descends(destination.context, base.tip.id,
                                                     branch.fork))) {
    return Refuse("The pull request's branch cannot be reused",
                  fmt::format("Branch {} does not start from branch {}, and the provider cannot "
                              "rewrite it, since it has someone else's commits or is protected. "
                              "Save what you need of it, delete it, and apply again.",
                              Quote(branch.lease.branch), Quote(base.name)));
  }
  for (const std::string& path : branch.our_paths) {
    if (!commit.changes.contains(path))
      commit.changes[path] = TRY(ReadIfPresent(*base.tip.files, path));
  }
  commit.changes = TRY(ChangesMissingFrom(*branch.files, commit.changes));
  if (commit.changes.empty()) return branch;
  FileChanges theirs = commit.changes;
  std::erase_if(theirs,
                [&](const auto& file) { return !branch.undo_of_others.contains(file.first); });
  if (!theirs.empty()) return RefuseToOverwrite(branch, theirs);
  return PushSealed(destination, branch, base, commit, /*starts_anew=*/false);
}

}  // namespace

std::string RequestBranchName(const Destination& destination) {
  return "terraform-flux/" + destination.sender;
}

Result<std::string> FindRequestBranch(const Destination& destination) {
  const std::string ref = git::BranchRef(RequestBranchName(destination));
  return TRY(WithSummary(source::kCannotReadGit, destination.repository.remote()->ListRefs(
                                                     destination.context, {ref})))[ref];
}

Result<RequestBranch> ReadRequestBranch(const Destination& destination, const std::string& commit,
                                        const source::Branch& base) {
  RequestBranch branch{.lease = {RequestBranchName(destination), commit}};
  if (!branch.exists()) return branch;
  git::Remote& remote = *destination.repository.remote();
  const Context& context = destination.context;
  branch.files = TRY(remote.ReadCommit(context, commit)).files;
  FileChanges merged_in;
  // From the newest commit to the oldest.
  std::string at = commit;
  for (int count = 0; count < kMaxCommits; ++count) {
    const git::CommitDetails details = TRY(remote.DescribeCommit(context, at));
    const std::string_view seal = TRY(FindSeal(remote, context, at, details));
    const bool is_in_base = seal.empty() && TRY(remote.Descends(context, base.tip.id, at));
    if (!seal.empty()) {
      branch.our_paths.insert(details.changed_paths.begin(), details.changed_paths.end());
    } else if (!is_in_base) {
      if (details.parents.empty()) break;
      TRY(AddOthersCommit(destination, base, at, details, branch, merged_in));
    }
    if (!is_in_base) at = details.parents.front();
    if (!is_in_base && seal != kFirstSeal) continue;

    if (branch.fork.empty()) branch.fork = at;
    // Whoever merged the base has decided what such a file is to hold.
    for (auto& [path, content] : merged_in) {
      if (branch.our_paths.contains(path)) branch.undo_of_others[path] = std::move(content);
    }
    return branch;
  }
  return Refuse("The pull request's branch is in other use",
                fmt::format("Branch {} does not lead back to branch {} within {} commits. The "
                            "provider needs that name for its pull requests. Rename or delete it.",
                            Quote(branch.lease.branch), Quote(base.name), kMaxCommits));
}

Result<FileChanges> ChangesMissingFrom(const FileView& files, const FileChanges& changes) {
  FileChanges missing;
  for (const auto& [path, wanted] : changes) {
    const std::optional<std::string> found = TRY(ReadIfPresent(files, path));
    if (found && wanted ? !manifests::IsSameFile(path, *found, *wanted) : found != wanted)
      missing[path] = wanted;
  }
  return missing;
}

Result<std::vector<std::string>> ListDifferingPaths(const FileView& a, const FileView& b,
                                                    const FileChanges& changes) {
  std::vector<std::string> paths;
  for (const auto& [path, content] : changes) {
    if (TRY(ReadIfPresent(a, path)) != TRY(ReadIfPresent(b, path))) paths.push_back(path);
  }
  return paths;
}

std::string DigestChanges(const FileChanges& changes) {
  std::string digests;
  for (const auto& [path, content] : changes)
    digests += Sha256(path) + Sha256(content ? "+" + *content : "");
  return HexEncode(Sha256(digests)).substr(0, 32);
}

Result<bool> HasNoWorkOfOthers(const RequestBranch& branch, const source::Branch& base) {
  return !branch.exists() ||
         TRY(ListDifferingPaths(*branch.files, *base.tip.files, branch.undo_of_others)).empty();
}

Result<RequestBranch> PutCommit(const Destination& destination, const RequestBranch& branch,
                                const source::Branch& base, const Commit& commit,
                                bool is_in_review) {
  std::vector<std::string> conflicts;
  if (branch.exists()) conflicts = TRY(ListConflicts(destination, branch, base, commit.changes));
  if (branch.has_other_commits) {
    const bool may_be_rewritten = TRY(HasNoWorkOfOthers(branch, base));
    if (conflicts.empty() && (is_in_review || !may_be_rewritten))
      return AddFollowUp(destination, branch, base, commit);
    if (!may_be_rewritten) {
      return Refuse(
          "The pull request has a conflict",
          fmt::format("These files have changed on branch {}:{}\n\nThe provider cannot "
                      "rebuild branch {}, since it has someone else's work. Save what you "
                      "need of it, delete it, and apply again.",
                      Quote(base.name), Bullets(conflicts), Quote(branch.lease.branch)));
    }
  }
  if (branch.exists() && !branch.has_other_commits &&
      TRY(StillProposes(destination, branch, base, commit.changes)))
    return branch;
  Result<RequestBranch> pushed =
      PushSealed(destination, branch, base, commit, /*starts_anew=*/true);
  if (!FailedWith(pushed, ErrorCode::kForbidden) || !branch.exists()) return pushed;

  // A server may forbid forced pushes on every branch. A commit on top then does the same, unless
  // the base has changed the same files.
  if (conflicts.empty()) return AddFollowUp(destination, branch, base, commit);
  return AppendNote("Delete that branch, and apply again.", std::move(pushed));
}

std::unexpected<Error> RefuseToOverwrite(const RequestBranch& branch, const FileChanges& files) {
  std::vector<std::string> paths;
  for (const auto& [path, content] : files) paths.push_back(path);
  return Refuse(
      "Someone has edited the pull request",
      fmt::format("On branch {}, someone else has changed these files, so that they are not what "
                  "the configuration renders:{}\n\nThe provider does not overwrite that work. Put "
                  "the edit in the configuration, or delete the branch to discard it. Then apply "
                  "again.",
                  Quote(branch.lease.branch), Bullets(paths)));
}

}  // namespace flux::delivery
