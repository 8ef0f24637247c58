#pragma once

#include <memory>

#include "internal/delivery/delivery.h"

namespace flux::delivery {

inline constexpr std::string_view kCannotPush = "Cannot push to the Git repository";

// git_mode = "push": the provider pushes each change to the branch as one commit, never by force.
// The other modes that write are variations of this one.
class PushDelivery : public Delivery {
 public:
  bool writes_files() const override { return true; }
  Status PreviewDestination(const Context& context, const source::Repository& repository,
                            const source::Branch& branch, const manifests::FilesSpec& spec,
                            const manifests::FilesSpec* previous,
                            WarningLog& warnings) const override;
  Result<forecast::PlannedCommit> PlanCommit(const CommitRequest& request,
                                             WarningLog& warnings) const override;
  std::string Describe(std::string_view files, std::string_view branch) const override;
  Status CheckCanDeliver(const forecast::PlannedCommit& /*commit*/) const override { return {}; }
  Status CheckAccess(const Context& context, const source::Repository& repository) const override;
  Result<Delivered> Deliver(const Destination& destination,
                            const CommitFor& commit_for) const override;
  Status DeliverRemoval(const Destination& destination, const CommitFor& commit_for) const override;
};

std::shared_ptr<const Delivery> NewPushDelivery();

}  // namespace flux::delivery
