#include "internal/delivery/push.h"

#include <algorithm>

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/log.h"
#include "internal/base/warning.h"
#include "internal/checks/destination.h"
#include "internal/delivery/commit_plan.h"
#include "internal/forecast/planned_change.h"
#include "internal/git/address.h"
#include "internal/git/remote.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/git_settings.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::delivery {
namespace {

Result<Warnings> WarnOfNewBranch(const Context& context, const source::Repository& repository,
                                 const source::Branch& branch) {
  if (branch.exists) return {};
  const std::string prefix = git::BranchRef("");
  std::vector<std::string> branches;
  for (const auto& [ref, commit] : TRY(repository.remote()->ListRefs(context, {prefix}))) {
    branches.push_back(ref.substr(prefix.size()));
  }
  if (std::ranges::count(branches, branch.name) > 0) return {};  // someone has just created it
  return checks::CheckNewBranch(branch.name, branches, !branch.tip.id.empty());
}

Result<Warnings> WarnOfNewPath(const source::Branch& branch, const manifests::FilesSpec& spec,
                               const manifests::FilesSpec* previous) {
  const std::string path = TRY(CleanPath(spec.sync.path));
  if (previous != nullptr && path == TRY(CleanPath(previous->sync.path))) return {};
  return checks::CheckNewPath(*branch.tip.files, path, spec.sync.namespace_name,
                              /*moves=*/previous != nullptr);
}

Result<source::Revision> Push(const Context& context, const source::Repository& repository,
                              const CommitFor& commit_for) {
  const source::GitSettings& settings = repository.settings();
  const auto change_for = [&](const git::BranchTip& tip) -> Result<git::Change> {
    Commit commit =
        TRY(commit_for({settings.branch, source::RevisionOf(tip.snapshot), tip.exists}));
    return git::Change{std::move(commit.changes), commit.Message(settings)};
  };
  const git::CommitOutcome outcome = TRY(
      WithSummary(kCannotPush, repository.remote()->Commit(context, settings.branch, change_for)));
  Log(LogLevel::kInfo, "{} commit {} on branch {}",
      outcome.pushed ? "pushed" : "nothing to push to", outcome.snapshot.commit, settings.branch);
  return source::RevisionOf(outcome.snapshot);
}

}  // namespace

Status PushDelivery::PreviewDestination(const Context& context,
                                        const source::Repository& repository,
                                        const source::Branch& branch,
                                        const manifests::FilesSpec& spec,
                                        const manifests::FilesSpec* previous,
                                        WarningLog& warnings) const {
  for (const Result<Warnings>& found :
       {WarnOfNewBranch(context, repository, branch), WarnOfNewPath(branch, spec, previous)}) {
    if (found || IsContextEnd(found.error())) warnings.Add(TRY(found));
  }
  return {};
}

Result<forecast::PlannedCommit> PushDelivery::PlanCommit(const CommitRequest& request,
                                                         WarningLog& warnings) const {
  return PlanOwnCommit(request, warnings);
}

std::string PushDelivery::Describe(std::string_view files, std::string_view branch) const {
  return fmt::format("Commit {} to branch {}", files, branch);
}

Status PushDelivery::CheckAccess(const Context& context,
                                 const source::Repository& repository) const {
  return WithSummary(kCannotPush, repository.remote()->CheckWriteAccess(context));
}

Result<Delivered> PushDelivery::Deliver(const Destination& destination,
                                        const CommitFor& commit_for) const {
  Result<source::Revision> pushed = Push(destination.context, destination.repository, commit_for);
  if (FailedWith(pushed, ErrorCode::kForbidden)) {
    pushed = AppendNote(
        "If the branch is protected, set git_mode = \"pull_request\", and the provider will "
        "deliver "
        "each change by a pull request. Or commit the files of the flux_manifests data source by "
        "another route, and set git_mode = \"read_only\".",
        std::move(pushed));
  }
  source::Revision revision = TRY(std::move(pushed));
  return Delivered{std::move(revision)};
}

Status PushDelivery::DeliverRemoval(const Destination& destination,
                                    const CommitFor& commit_for) const {
  Result<source::Revision> pushed = Push(destination.context, destination.repository, commit_for);
  if (FailedWith(pushed, ErrorCode::kForbidden)) {
    pushed = AppendNote(
        "If the branch is protected, git_mode = \"pull_request\" removes the files "
        "by a pull request.",
        std::move(pushed));
  }
  TRY(std::move(pushed));
  return {};
}

std::shared_ptr<const Delivery> NewPushDelivery() { return std::make_shared<PushDelivery>(); }

}  // namespace flux::delivery
