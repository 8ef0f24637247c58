#include "provider/common/reachability.h"

#include <algorithm>

#include "internal/cluster/identity.h"
#include "provider/common/attribute_names.h"
#include "provider/common/timeouts.h"

namespace flux::provider {
namespace {

constexpr std::chrono::seconds kProbeTimeout(10);
// A destroy that mistakes a slow cluster for a lost one leaves Flux behind, so it waits longer.
constexpr std::chrono::seconds kProbeTimeoutOfDestroy(20);

Status Probe(const Context& context, const Result<std::shared_ptr<kube::Client>>& client) {
  const std::shared_ptr<kube::Client> connected = TRY(client);
  WarningLog none;
  TRY(cluster::ReadClusterId({context, *connected, {}, none}));
  return {};
}

bool GotNoAnswer(const Status& probed) {
  return FailedWith(probed, ErrorCode::kUnavailable) ||
         FailedWith(probed, ErrorCode::kDeadlineExceeded);
}

}  // namespace

std::string ExplainUnreachable(const Context& context, Services& services,
                               const tf::Value& resource_kubernetes, Duration timeout) {
  timeout = std::min(timeout, context.Remaining() / 3);
  const Status probed = Probe(context.WithTimeout(timeout), services.Cluster(resource_kubernetes));
  if (GotNoAnswer(probed) || FailedWith(probed, ErrorCode::kNotFound))
    return probed.error().message;
  if (!FailedWith(probed, ErrorCode::kUnauthenticated)) return "";
  // A credential plugin fails when its cluster has been deleted, but also when a login has expired.
  // A request without credentials tells the two apart, since only a live server answers it.
  const Status anonymous =
      Probe(context.WithTimeout(timeout), services.AnonymousCluster(resource_kubernetes));
  if (!GotNoAnswer(anonymous)) return "";
  return fmt::format("{}\n\nWithout credentials: {}", probed.error().message,
                     anonymous.error().message);
}

std::string ExplainUnreachableIfAllowed(const Context& context, Services& services,
                                        const tf::Value& resource, std::string_view timeout_name) {
  const tf::Value& kubernetes = resource[attr::kKubernetes];
  if (!resource[attr::kAllowUnreachableDestroy].AsBool() || !services.ClusterIsKnown(kubernetes))
    return "";
  return ExplainUnreachable(WithTimeoutOf(context, resource, timeout_name), services, kubernetes,
                            timeout_name == "delete" ? kProbeTimeoutOfDestroy : kProbeTimeout);
}

}  // namespace flux::provider
