// Follows Go's net/http, which is what the controllers use.
#include <algorithm>
#include <map>

#include "internal/base/format.h"
#include "internal/base/os/sockets.h"
#include "internal/base/strings.h"
#include "internal/manifests/check_parts.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/recover.h"

namespace flux::manifests {
namespace {

using document::Node;

// The env entry that takes effect, if it may have a value. Upper case wins.
const Node* FindVariable(const Node& container, const std::string& name) {
  for (const std::string& spelling : {name, ToLower(name)}) {
    for (const Node& entry : container["env"].items()) {
      const bool has_value = !entry["value"].text().empty() || entry["valueFrom"].is_map();
      if (entry["name"].text() == spelling && has_value) return &entry;
    }
  }
  return nullptr;
}

// The API server's address is not known here, so any address but the loopback may be it.
bool MayCoverApiServer(std::string_view entry) {
  std::string_view address = Split(entry, '/').front();
  ConsumeSuffix(address, ":443");
  return entry.contains("$(") || entry.starts_with('[') ||
         (os::ParseIpAddress(address) && !address.starts_with("127.") && address != "::1");
}

bool CoversHost(std::string_view entry, std::string_view host) {
  ConsumePrefix(entry, "*");
  ConsumePrefix(entry, ".");
  return !entry.empty() && host.ends_with("." + ToLower(entry));
}

// What NO_PROXY should have, and has not.
std::string MissingExemptions(const Node& deployment, std::string_view cluster_domain) {
  const Node& container = Manager(deployment);
  const Node* no_proxy = FindVariable(container, "NO_PROXY");
  const bool is_elsewhere =
      no_proxy != nullptr ? (*no_proxy)["valueFrom"].is_map() : container["envFrom"].is_list();
  if (is_elsewhere) return "";

  std::vector<std::string_view> entries;
  if (no_proxy != nullptr) entries = Split((*no_proxy)["value"].text(), ',');
  std::ranges::transform(entries, entries.begin(), Trim);
  if (std::ranges::count(entries, "*") > 0) return "";

  const std::string host = fmt::format("source-controller.{}.svc.{}.",
                                       deployment["metadata"]["namespace"].text(), cluster_domain);
  std::vector<std::string> missing;
  if (FindVariable(container, "HTTP_PROXY") != nullptr &&
      std::ranges::none_of(entries, [&](auto entry) { return CoversHost(entry, host); })) {
    missing.push_back(
        fmt::format("\".{}.\" (with the final dot), by which the controllers reach each other",
                    cluster_domain));
  }
  if (FindVariable(container, "HTTPS_PROXY") != nullptr &&
      std::ranges::none_of(entries, MayCoverApiServer)) {
    missing.emplace_back(
        "the cluster IP of the Service default/kubernetes, or the range that holds it");
  }
  return Join(missing, ", and ");
}

}  // namespace

void CheckProxies(std::span<const Node> objects, std::vector<Finding>& findings) {
  const Result<RecoveredComponents> installed = RecoverComponents(objects);
  if (!installed) return;  // there is no controller
  std::map<std::string, std::vector<std::string_view>> names_by_advice;
  for (const Node& object : objects) {
    if (ControllerOf(object).empty()) continue;
    const std::string missing = MissingExemptions(object, installed->options.cluster_domain);
    if (!missing.empty()) names_by_advice[missing].push_back(NameOf(object));
  }
  for (const auto& [missing, names] : names_by_advice) {
    findings.push_back({.severity = Finding::Severity::kWarning,
                        .summary = "In-cluster traffic will go through the proxy",
                        .detail = fmt::format("A proxy is set for {}. Add to NO_PROXY {}.",
                                              Join(names, ", "), missing)});
  }
}

}  // namespace flux::manifests
