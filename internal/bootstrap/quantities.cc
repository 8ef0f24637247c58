#include "internal/bootstrap/quantities.h"

#include "internal/base/strings.h"
#include "internal/kube/quantity.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/identity.h"

namespace flux::bootstrap {
namespace {

using document::Node;

Status CheckResources(const Node& resources) {
  for (const char* section : {"requests", "limits"}) {
    for (const auto& [name, value] : resources[section].members()) {
      const std::string_view text = Trim(value.text());
      if (value.is_null() || text.contains("${") || kube::Thousandths(text)) continue;
      return Fail(ErrorCode::kInvalid,
                  "{}.{} is {}, which is not a quantity such as 500m, 2G or 2Gi.", section, name,
                  Quote(text));
    }
  }
  for (const auto& [name, request] : resources["requests"].members()) {
    const std::string& limit = resources["limits"][name].text();
    const std::optional<double> most = kube::Thousandths(limit);
    if (most && kube::Thousandths(request.text()) > most) {
      return Fail(ErrorCode::kInvalid,
                  "requests.{0} is {1}, which is above its limit of {2}. Raise limits.{0} too.",
                  name, request.text(), limit);
    }
  }
  return {};
}

}  // namespace

Status CheckQuantities(std::span<const Node> objects) {
  for (const Node& object : objects) {
    if (manifests::ControllerOf(object).empty()) continue;
    TRY(WithSummary("A controller's resources are not valid",
                    While(manifests::Describe(object),
                          CheckResources(manifests::Manager(object)["resources"]))));
  }
  return {};
}

}  // namespace flux::bootstrap
