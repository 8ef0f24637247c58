// A delivery is how Flux's files reach the provider's branch. Each value of `git_mode` has one.
//
// To add a mode, implement Delivery, and add the mode to the table in modes.cc.
#pragma once

#include <functional>
#include <string>
#include <vector>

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
  std::string subject;
  std::vector<std::string> description;  // what the change does, as the plan lists it

  // With the appendix of the settings.
  std::string Message(const source::GitSettings& settings) const;
};

// Gives the commit to put on top of `base`. It is called again whenever someone else moves the
// branch first, and its error ends the delivery.
using CommitFor = std::function<Result<Commit>(const source::Branch& base)>;

// Where one operation delivers to.
struct Destination {
  Context context;
  const source::Repository& repository;
  WarningLog& warnings;
  // Tells the resource from others that deliver there. It is the same in each of the resource's
  // runs, with or without state, and can be part of a branch's name.
  std::string sender;
};

struct Delivered {
  source::Revision revision;  // of the branch, with the change
  // The changes that would take back what others added to the delivery on its way.
  FileChanges undo_of_additions;
};

// Holds no state, and is safe to share between threads.
class Delivery {
 public:
  virtual ~Delivery() = default;

  // Whether the provider ever changes the repository in this mode.
  virtual bool writes_files() const = 0;
  // Whether Flux's files are whatever Git has, rather than what the configuration renders.
  virtual bool leaves_files_to_git() const { return false; }
  // Whether the provider keeps the files as the configuration renders them, and removes them.
  bool manages_files() const { return writes_files() && !leaves_files_to_git(); }
  // Whether a commit lands when someone else decides, perhaps with no provider running.
  virtual bool needs_merge() const { return false; }

  // For a plan: warns of a branch or a path that the apply will create, and that may be a typing
  // error. `previous` is null for a create. Refuses settings that no delivery could work with.
  virtual Status PreviewDestination(const Context& context, const source::Repository& repository,
                                    const source::Branch& branch, const manifests::FilesSpec& spec,
                                    const manifests::FilesSpec* previous,
                                    WarningLog& warnings) const = 0;

  // Renders the files, and works out what the branch must get. Writes nothing.
  virtual Result<forecast::PlannedCommit> PlanCommit(const CommitRequest& request,
                                                     WarningLog& warnings) const = 0;

  // The line of a plan that says how `files`, such as "Flux's files", reach `branch`.
  virtual std::string Describe(std::string_view files, std::string_view branch) const = 0;

  // Refuses a commit that Deliver() could not bring about.
  virtual Status CheckCanDeliver(const forecast::PlannedCommit& commit) const = 0;

  // Asks the server whether the credentials will do for Deliver(). Writes nothing.
  virtual Status CheckAccess(const Context& context,
                             const source::Repository& repository) const = 0;

  // Gets one commit onto the branch. After an error for which WasRefused() holds, the commit has
  // certainly not landed.
  virtual Result<Delivered> Deliver(const Destination& destination,
                                    const CommitFor& commit_for) const = 0;

  // Like Deliver(), for the commit of a destroy.
  virtual Status DeliverRemoval(const Destination& destination,
                                const CommitFor& commit_for) const = 0;

  // Describes a commit of an earlier run that could still land, or gives "" if there is none.
  virtual Result<std::string> DescribeUnmerged(const Destination& /*destination*/) const {
    return "";
  }
  // Takes such a commit back.
  virtual Status Withdraw(const Destination& /*destination*/) const { return {}; }
};

// How the result of Delivery::DescribeUnmerged() ends.
inline constexpr std::string_view kIsNotMerged = " has not been merged";

inline bool WasRefused(const Error& error) {
  return error.code == ErrorCode::kForbidden || error.code == ErrorCode::kUnauthenticated ||
         error.code == ErrorCode::kInvalid;
}

}  // namespace flux::delivery
