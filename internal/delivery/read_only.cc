#include "internal/delivery/read_only.h"

#include "internal/base/context.h"
#include "internal/base/file_view.h"
#include "internal/base/strings.h"
#include "internal/base/warning.h"
#include "internal/checks/edit_summary.h"
#include "internal/delivery/commit_plan.h"
#include "internal/forecast/planned_change.h"
#include "internal/manifests/files_spec.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::delivery {
namespace {

class ReadOnlyDelivery final : public Delivery {
 public:
  bool writes_files() const override { return false; }

  Status PreviewDestination(const Context& /*context*/, const source::Repository& /*repository*/,
                            const source::Branch& /*branch*/, const manifests::FilesSpec& /*spec*/,
                            const manifests::FilesSpec* /*previous*/,
                            WarningLog& /*warnings*/) const override {
    return {};
  }

  Result<forecast::PlannedCommit> PlanCommit(const CommitRequest& request,
                                             WarningLog& /*warnings*/) const override {
    return PlanCommitByOthers(request);
  }

  std::string Describe(std::string_view files, std::string_view branch) const override {
    return fmt::format("Check that someone else has committed {} to branch {}", files, branch);
  }

  Status CheckCanDeliver(const forecast::PlannedCommit& commit) const override {
    if (commit.has_nothing_to_deliver()) return {};
    std::vector<std::string> faults;
    if (!commit.base.exists) faults.emplace_back("the branch does not exist");
    for (const auto& [path, content] : commit.changes) {
      const std::optional<std::string> in_git = TRY(ReadIfPresent(*commit.base.tip.files, path));
      faults.push_back(
          in_git ? fmt::format("{} {}", path, checks::SummarizeEdit(content.value_or(""), *in_git))
                 : path + " is missing");
    }
    return Refuse("Git does not hold Flux's files",
                  fmt::format("With git_mode = \"read_only\", branch {} must already hold what "
                              "this configuration renders, but:{}\n\nCommit the files first. The "
                              "flux_manifests data source gives their content.",
                              Quote(commit.base.name), Bullets(faults)));
  }

  Status CheckAccess(const Context& /*context*/,
                     const source::Repository& /*repository*/) const override {
    return {};
  }

  Result<Delivered> Deliver(const Destination& /*destination*/,
                            const CommitFor& /*commit_for*/) const override {
    return RefuseToWrite();
  }

  Status DeliverRemoval(const Destination& /*destination*/,
                        const CommitFor& /*commit_for*/) const override {
    return RefuseToWrite();
  }

 private:
  static std::unexpected<Error> RefuseToWrite() {
    return Refuse("Git is read-only",
                  "With git_mode = \"read_only\", the provider makes no commit.");
  }
};

}  // namespace

std::shared_ptr<const Delivery> NewReadOnlyDelivery() {
  return std::make_shared<ReadOnlyDelivery>();
}

}  // namespace flux::delivery
