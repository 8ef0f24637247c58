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

constexpr std::string_view kCannotPush = "Cannot push to the Git repository";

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
    if (!settings.message_appendix.empty()) commit.message += "\n\n" + settings.message_appendix;
    return git::Change{std::move(commit.changes), std::move(commit.message)};
  };
  const git::CommitOutcome outcome = TRY(
      WithSummary(kCannotPush, repository.remote()->Commit(context, settings.branch, change_for)));
  Log(LogLevel::kInfo, "{} commit {} on branch {}",
      outcome.pushed ? "pushed" : "nothing to push to", outcome.snapshot.commit, settings.branch);
  return source::RevisionOf(outcome.snapshot);
}

class PushDelivery final : public Delivery {
 public:
  bool writes_files() const override { return true; }

  Status PreviewDestination(const Context& context, const source::Repository& repository,
                            const source::Branch& branch, const manifests::FilesSpec& spec,
                            const manifests::FilesSpec* previous,
                            WarningLog& warnings) const override {
    for (const Result<Warnings>& found :
         {WarnOfNewBranch(context, repository, branch), WarnOfNewPath(branch, spec, previous)}) {
      if (found || IsContextEnd(found.error())) warnings.Add(TRY(found));
    }
    return {};
  }

  Result<forecast::PlannedCommit> PlanCommit(const CommitRequest& request,
                                             WarningLog& warnings) const override {
    return PlanOwnCommit(request, warnings);
  }

  Status CheckCanDeliver(const forecast::PlannedCommit& /*commit*/) const override { return {}; }

  Status CheckAccess(const Context& context, const source::Repository& repository) const override {
    return WithSummary(kCannotPush, repository.remote()->CheckWriteAccess(context));
  }

  Result<source::Revision> Deliver(const Context& context, const source::Repository& repository,
                                   const CommitFor& commit_for) const override {
    Result<source::Revision> pushed = Push(context, repository, commit_for);
    if (!FailedWith(pushed, ErrorCode::kForbidden)) return pushed;
    return AppendNote(
        "If the branch is protected, commit the files of the flux_manifests data source by another "
        "route, and set git_mode = \"read_only\".",
        std::move(pushed));
  }

  Status DeliverRemoval(const Context& context, const source::Repository& repository,
                        const CommitFor& commit_for) const override {
    TRY(Push(context, repository, commit_for));
    return {};
  }
};

}  // namespace

std::shared_ptr<const Delivery> NewPushDelivery() { return std::make_shared<PushDelivery>(); }

}  // namespace flux::delivery
