// A delivery is how Flux's files reach the provider's branch. Each value of `git_mode` has one.
//
// To add a mode, implement Delivery, and add the mode to the table in modes.cc.
#pragma once

#include <functional>
#include <string>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/warning.h"
#include "internal/delivery/commit_plan.h"
#include "internal/forecast/planned_change.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::delivery {

struct Commit {
  FileChanges changes;
  std::string message;
};

// Gives the commit to put on top of `base`. It is called again whenever someone else moves the
// branch first, and its error ends the delivery.
using CommitFor = std::function<Result<Commit>(const source::Branch& base)>;

// Holds no state, and is safe to share between threads.
class Delivery {
 public:
  virtual ~Delivery() = default;

  // Whether the provider ever changes the repository in this mode.
  virtual bool writes_files() const = 0;

  // For a plan: warns of a branch or a path that the apply will create, and that may be a typing
  // error. `previous` is null for a create. Fails only if the context ends.
  virtual Status PreviewDestination(const Context& context, const source::Repository& repository,
                                    const source::Branch& branch, const manifests::FilesSpec& spec,
                                    const manifests::FilesSpec* previous,
                                    WarningLog& warnings) const = 0;

  // Renders the files, and works out what the branch must get. Writes nothing.
  virtual Result<forecast::PlannedCommit> PlanCommit(const CommitRequest& request,
                                                     WarningLog& warnings) const = 0;

  // Refuses a commit that Deliver() could not bring about.
  virtual Status CheckCanDeliver(const forecast::PlannedCommit& commit) const = 0;

  // Asks the server whether the credentials will do for Deliver(). Writes nothing.
  virtual Status CheckAccess(const Context& context,
                             const source::Repository& repository) const = 0;

  // Gets one commit onto the branch, and returns the branch's revision with it. After an error for
  // which WasRefused() holds, the commit has certainly not landed.
  virtual Result<source::Revision> Deliver(const Context& context,
                                           const source::Repository& repository,
                                           const CommitFor& commit_for) const = 0;

  // Like Deliver(), for the commit of a destroy.
  virtual Status DeliverRemoval(const Context& context, const source::Repository& repository,
                                const CommitFor& commit_for) const = 0;
};

inline bool WasRefused(const Error& error) {
  return error.code == ErrorCode::kForbidden || error.code == ErrorCode::kUnauthenticated ||
         error.code == ErrorCode::kInvalid;
}

}  // namespace flux::delivery
