// A repository on a Git server, read and written without a clone or a checkout.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/git/options.h"

namespace flux::git {

// A ref's full name to its commit. An annotated tag maps to the commit that it points at.
using Refs = std::map<std::string, std::string, std::less<>>;

// The files of one commit. A very large file is fetched only when it is read, under the Context
// that the snapshot was taken with. A submodule reads as an empty directory.
struct Snapshot {
  std::string commit;  // empty only for a repository with no commit to start from
  // Without its symbolic links, as in an archive of its regular files. Never null.
  std::shared_ptr<const FileView> files;
  // With its links followed, as in a checkout. Never null.
  std::shared_ptr<const FileView> checkout;
  // The commit of the submodule at or above a path, or "" if there is none. May be empty.
  std::function<Result<std::string>(std::string_view path)> submodule_at;
};

// Where the next commit on a branch starts.
struct BranchTip {
  // The branch's tip or, for a branch yet to be made, the default branch's, if there is one.
  Snapshot snapshot;
  bool exists = false;
};

struct Change {
  FileChanges files;  // entries that the tip already satisfies are ignored
  std::string message;
};

// Decides what to commit on top of `tip`. It may read from the Remote, but not commit to it. It
// runs on the thread that called Commit(), and `tip` may be a commit that is yet to be pushed.
using ChangeFunction = std::function<Result<Change>(const BranchTip& tip)>;

struct CommitOutcome {
  Snapshot snapshot;  // the commit that was pushed, or else the tip that needed no change
  bool pushed = false;
};

struct CommitDetails {
  std::vector<std::string> parents;
  std::string message;
  std::vector<std::string> changed_paths;  // the files that differ from the first parent's, sorted
};

// A branch, and the commit that the caller last saw it at. That is empty if it did not exist.
struct Lease {
  std::string branch;
  std::string commit;
};

// Safe to share between threads. Calls retry what may clear by itself, and their errors name the
// repository. kNotFound is only ever about a commit: a missing repository is kFailed.
// Rejected credentials are kUnauthenticated, and a refused action is kForbidden. A failure to
// reach the server through a proxy is kProxyRefused, unless it may clear.
class Remote {
 public:
  virtual ~Remote() = default;

  // Begins to connect over SSH in the background, for a caller that has yet to learn the host
  // keys. The first Remote for this URL that trusts the server's key takes the connection over.
  // Nothing secret is sent, and a failure is ignored.
  virtual void ConnectEarly() {}

  // The refs whose names start with any of `prefixes`, as they are now. Fetches no object.
  virtual Result<Refs> ListRefs(const Context& context,
                                const std::vector<std::string>& prefixes) = 0;

  // These fetch no history, and nothing at all for a commit that is in the cache.
  // kNotFound if there is no such commit.
  virtual Result<Snapshot> ReadCommit(const Context& context, std::string_view commit) = 0;
  // This fetches the first parent too.
  virtual Result<CommitDetails> DescribeCommit(const Context& context, std::string_view commit) = 0;
  // What Commit() would give its function now.
  virtual Result<BranchTip> ReadBranch(const Context& context, std::string_view branch) = 0;

  // Adds one commit to `branch`, never by force. If someone else pushes first, `change` is called
  // again with the new tip; its error is returned as it is. If no file changes there is no commit,
  // though a branch that does not exist is still made, at the default branch's tip. Other files
  // and file modes are kept. A path in .git, or at or below a symbolic link or a submodule, is
  // kInvalid. A refusal by the server is kForbidden, and quotes it. Calls that overlap share a
  // push, and one call's failure does not fail another.
  virtual Result<CommitOutcome> Commit(const Context& context, std::string_view branch,
                                       const ChangeFunction& change) = 0;

  // These two can discard commits, so they are only for a branch that the caller owns. kConflict if
  // the branch is no longer where the lease says.
  //
  // Makes one commit on top of `parent`, points the branch at it, and returns it.
  virtual Result<std::string> ResetBranch(const Context& context, const Lease& lease,
                                          const std::string& parent, const Change& change) = 0;
  virtual Status DeleteBranch(const Context& context, const Lease& lease) = 0;

  // Whether the server lets these credentials begin a push. Sends none, so it cannot see a rule
  // that protects one branch.
  virtual Status CheckWriteAccess(const Context& context) = 0;

  // Whether `commit` is `ancestor` or descends from it, within 1,024 generations.
  virtual Result<bool> Descends(const Context& context, std::string_view commit,
                                std::string_view ancestor) = 0;

  // known_hosts lines, each ending in a newline, for every type of host key that the server has.
  // It needs no credentials. With pinned keys it returns those, as KnownHostsForFlux() adjusts
  // them, and contacts the server only if they are ambiguous or for kDrop. Empty unless over SSH.
  virtual Result<std::string> KnownHosts(const Context& context, OutdatedPins outdated) = 0;
};

}  // namespace flux::git
