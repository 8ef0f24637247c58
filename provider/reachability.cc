#include "provider/reachability.h"

#include <algorithm>

#include "internal/cluster/identity.h"

namespace flux::provider {
namespace {

Status Probe(const Context& context, const Result<std::shared_ptr<kube::Client>>& client) {
  TRY(cluster::ReadClusterId({context, *TRY(client)}));
  return {};
}

bool GotNoAnswer(const Status& probed) {
  return FailedWith(probed, ErrorCode::kUnavailable) ||
         FailedWith(probed, ErrorCode::kDeadlineExceeded);
}

}  // namespace

std::string ExplainUnreachable(const Context& context, Services& services,
                               const tf::Value& own_kubernetes, Duration patience) {
  patience = std::min(patience, context.Remaining() / 3);
  const Status probed = Probe(context.WithTimeout(patience), services.Cluster(own_kubernetes));
  if (GotNoAnswer(probed) || FailedWith(probed, ErrorCode::kNotFound))
    return probed.error().message;
  if (!FailedWith(probed, ErrorCode::kUnauthenticated)) return "";
  // A credential plugin fails when its cluster has been deleted, but also when a login has expired.
  // Only the server can tell the two apart.
  const Status anonymous =
      Probe(context.WithTimeout(patience), services.AnonymousCluster(own_kubernetes));
  if (!GotNoAnswer(anonymous)) return "";
  return fmt::format("{}\n\nWithout credentials: {}", probed.error().message,
                     anonymous.error().message);
}

}  // namespace flux::provider
