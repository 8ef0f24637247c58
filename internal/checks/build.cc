#include "internal/checks/build.h"

#include <span>

#include "internal/base/strings.h"
#include "internal/document/node.h"
#include "internal/kube/quantity.h"
#include "internal/manifests/checks.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/identity.h"
#include "internal/release/version.h"

namespace flux::checks {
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

Status CheckQuantities(std::span<const Node> objects) {
  for (const Node& object : objects) {
    if (manifests::ControllerOf(object).empty()) continue;
    TRY(WithSummary("A controller's resources are not valid",
                    While(manifests::Describe(object),
                          CheckResources(manifests::Manager(object)["resources"]))));
  }
  return {};
}

}  // namespace

Status CheckBuild(const forecast::FluxBuild& build, WarningLog& warnings) {
  TRY(CheckQuantities(build.objects));
  for (const std::string& warning : build.warnings) {
    warnings.Add("A patch matches nothing", warning);
  }
  const release::Version version =
      forecast::FluxVersionOf(build.objects).value_or(release::NewestKnownVersion());
  std::string summary;
  std::vector<std::string> errors;
  for (manifests::Finding& finding :
       manifests::CheckBuild(build.objects, build.namespace_name, version)) {
    if (finding.severity == manifests::Finding::Severity::kWarning) {
      warnings.Add(std::move(finding.summary), std::move(finding.detail));
    } else {
      if (errors.empty()) summary = finding.summary;
      errors.push_back(std::move(finding.detail));
    }
  }
  return errors.empty() ? Status() : Refuse(summary, Join(errors, "\n\n"));
}

}  // namespace flux::checks
