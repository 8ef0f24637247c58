#include "internal/lifecycle/open_request.h"

#include <vector>

#include "internal/base/encoding.h"
#include "internal/base/format.h"
#include "internal/cluster/apply.h"
#include "internal/cluster/supplying.h"
#include "internal/delivery/pull_request.h"
#include "internal/forecast/move.h"

namespace flux::lifecycle {
namespace {

// On Flux's Namespace, while a request may be open that the state's git_mode does not suggest. An
// apply that times out does not store its mode.
constexpr const char* kRequestLabel = "terraform-provider-flux/pull-request";

bool MayHaveRequest(const PriorState* prior, const cluster::Installation& installation) {
  return (prior != nullptr && prior->spec.delivery->needs_merge()) ||
         !installation.NamespaceLabel(kRequestLabel).empty();
}

template <typename Change>
std::vector<Change> OnlyMissing(std::vector<Change> changes) {
  std::erase_if(changes, [](const Change& change) { return change.exists; });
  return changes;
}

}  // namespace

delivery::Destination DestinationOf(const Operation& operation, const Spec& spec,
                                    const PriorState* prior, const source::Repository& repository,
                                    const std::string& cluster_id) {
  // A failed create stores no state, and the path may change while a request is open. So a resource
  // is known by its cluster, and by its path only if it may not read the cluster's ID.
  std::string key = prior != nullptr ? prior->record.identity.cluster_id : "";
  if (key.empty()) key = cluster_id;
  if (key.empty())
    key = CleanPath((prior != nullptr ? prior->spec : spec).files.sync.path).value_or("");
  return {operation.context, repository, operation.warnings,
          fmt::format("{}-{}", spec.namespace_name(), HexEncode(Sha256(key)).substr(0, 12))};
}

Status PrepareForMerge(const Operation& operation, const Request& request,
                       const CheckedChange& checked, const cluster::PendingWrites& pending) {
  const cluster::Installation& installation = checked.reading.installation;
  if (installation.root.is_null()) return {};
  if (request.prior != nullptr && !MayHaveRequest(request.prior, installation))
    TRY(cluster::SetNamespaceLabel(operation, request.spec.namespace_name(), kRequestLabel,
                                   "open"));
  if (forecast::MovesFlux(installation, *checked.change) && !pending.unprotected.empty())
    TRY(cluster::ProtectLiveObjects(operation, installation.root, pending));
  TRY(cluster::HandOverFields(operation, pending.objects));
  TRY(cluster::ApplySupplied(operation, OnlyMissing(checked.setup.supplied)));
  return cluster::ApplyDirectly(operation, checked.change->desired.build.applier(), {}, {},
                                OnlyMissing(pending.secrets.changes));
}

Result<std::string> DescribeUnmerged(const Operation& operation, const PriorState& prior,
                                     const source::Repository& repository,
                                     const cluster::Installation& installation) {
  if (!MayHaveRequest(&prior, installation)) return "";
  Result<std::string> unmerged = delivery::NewPullRequestDelivery()->DescribeUnmerged(
      DestinationOf(operation.Under(operation.context.WithTimeout(source::kProbeTimeout)),
                    prior.spec, &prior, repository, installation.cluster_id));
  if (unmerged) return unmerged;
  TRY(operation.context.Check());
  operation.warnings.Add("A pull request may still be open", unmerged.error().message);
  return "";
}

Status WithdrawUnmerged(const Operation& operation, const Request& request,
                        const CheckedChange& checked) {
  const Spec& spec = request.spec;
  const cluster::Installation& installation = checked.reading.installation;
  const delivery::Destination destination = DestinationOf(
      operation, spec, request.prior, checked.reading.repository, installation.cluster_id);
  if (spec.delivery->needs_merge()) return spec.delivery->Withdraw(destination);
  if (!spec.is_self_managed() || !MayHaveRequest(request.prior, installation)) return {};

  // The settings for the host's API may have gone with the mode.
  if (const Status withdrawn = delivery::NewPullRequestDelivery()->Withdraw(destination);
      !withdrawn)
    operation.warnings.Add("A pull request may still be open", withdrawn.error().message);
  if (installation.NamespaceLabel(kRequestLabel).empty()) return operation.context.Check();
  return cluster::SetNamespaceLabel(operation, spec.namespace_name(), kRequestLabel, "");
}

}  // namespace flux::lifecycle
