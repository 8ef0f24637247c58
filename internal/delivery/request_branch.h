// The branch that a resource's pull requests come from.
//
// Each commit that the provider makes there ends with a seal: a digest of what the commit changes.
// A commit that someone has amended no longer matches its seal, and a rebased one still does. The
// provider rewrites or deletes the branch only if that loses nothing but its own commits.
#pragma once

#include <set>
#include <string>

#include "internal/base/file_view.h"
#include "internal/delivery/delivery.h"
#include "internal/git/remote.h"

namespace flux::delivery {

struct RequestBranch {
  git::Lease lease;
  std::shared_ptr<const FileView> files;  // null if the branch does not exist
  // The commit of the base that it started from, or that was last merged into it.
  std::string fork;
  std::set<std::string> our_paths;  // the files that the provider's commits change
  // The files that other people's commits change, each with the content that it had before them.
  // What a merge brought in from the base is among them only if the provider changes that file too.
  FileChanges undo_of_others;
  bool has_other_commits = false;

  bool exists() const { return !lease.commit.empty(); }
};

std::string RequestBranchName(const Destination& destination);

// The commit of the request branch, or "" if there is no such branch.
Result<std::string> FindRequestBranch(const Destination& destination);

// Reads the branch, whose tip is `commit`, back to where it leaves `base`.
Result<RequestBranch> ReadRequestBranch(const Destination& destination, const std::string& commit,
                                        const source::Branch& base);

// Those of `changes` that `files` does not have yet.
Result<FileChanges> ChangesMissingFrom(const FileView& files, const FileChanges& changes);

// The paths of `changes` at which two revisions differ.
Result<std::vector<std::string>> ListDifferingPaths(const FileView& a, const FileView& b,
                                                    const FileChanges& changes);

std::string DigestChanges(const FileChanges& changes);

// Whether `base` already has whatever other people have committed to the branch.
Result<bool> HasNoWorkOfOthers(const RequestBranch& branch, const source::Branch& base);

// Returns the branch once merging it into `base` would make `commit`. That takes no push if it
// already would. Other people's commits stay if `is_in_review`, or if `base` lacks their work, and
// the change is refused if it would overwrite that work.
Result<RequestBranch> PutCommit(const Destination& destination, const RequestBranch& branch,
                                const source::Branch& base, const Commit& commit,
                                bool is_in_review);

// The refusal for a branch on which someone else has changed these files of the provider's.
std::unexpected<Error> RefuseToOverwrite(const RequestBranch& branch, const FileChanges& files);

}  // namespace flux::delivery
