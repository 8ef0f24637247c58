#include "internal/readiness/pools.h"

#include <algorithm>
#include <optional>

#include "internal/base/format.h"
#include "internal/base/strings.h"

namespace flux::readiness {
namespace {

using document::Node;

constexpr std::string_view kController = "kustomize-controller";

// The last occurrence wins. A boolean flag takes no separate value.
std::optional<std::string_view> FlagValue(const Node& container, std::string_view flag,
                                          bool boolean = false) {
  const std::vector<Node>& args = container["args"].items();
  std::optional<std::string_view> value;
  for (size_t i = 0; i < args.size(); ++i) {
    std::string_view rest = args[i].text();
    if (!ConsumePrefix(rest, flag)) continue;
    if (ConsumePrefix(rest, "=")) {
      value = rest;
    } else if (rest.empty() && boolean) {
      value = "true";
    } else if (rest.empty() && i + 1 < args.size()) {
      value = args[++i].text();
    }
  }
  return value;
}

}  // namespace

bool Pool::Serves(const Node& kustomization) const {
  const Node& metadata = kustomization["metadata"];
  return (only_namespace.empty() || only_namespace == metadata["namespace"].AsString()) &&
         selector.Matches(metadata["labels"]);
}

std::vector<Pool> PoolsOf(std::span<const Node> deployments) {
  std::vector<Pool> pools;
  for (const Node& deployment : deployments) {
    const std::string& name = deployment["metadata"]["name"].AsString();
    if (deployment["spec"]["replicas"].AsInt(1) == 0) continue;
    for (const Node& container : deployment["spec"]["template"]["spec"]["containers"].items()) {
      if (!container["image"].AsString().contains(kController) &&
          !(name.starts_with(kController) && container["name"].AsString() == "manager")) {
        continue;
      }
      const Result<document::LabelSelector> selector = document::LabelSelector::Parse(
          FlagValue(container, "--watch-label-selector").value_or(""));
      if (!selector) break;  // the controller does not start
      Pool pool{.deployment = &deployment, .name = name, .selector = *selector};
      const auto workers = ParseInt(FlagValue(container, "--concurrent").value_or(""));
      if (workers) pool.workers = static_cast<size_t>(std::max<int64_t>(*workers, 1));
      if (EqualsIgnoringCase(FlagValue(container, "--watch-all-namespaces", true).value_or(""),
                             "false")) {
        pool.only_namespace = deployment["metadata"]["namespace"].AsString();
      }
      pools.push_back(std::move(pool));
      break;
    }
  }
  return pools;
}

std::string CureFor(const Pool& pool, size_t parents) {
  // The parents aside, as many workers as Flux has by default.
  const size_t workers = std::max(parents, pool.workers) + Pool().workers;
  return fmt::format(
      "Give the controller more workers, in flux_bootstrap_git:\n\n"
      "  controllers = {{ \"{}\" = {{ concurrent = {} }} }}\n\n"
      "Or remove wait and healthChecks from the parents, and let Terraform do the waiting, which "
      "occupies no worker:\n\n"
      "  wait_for = \"tree\"",
      pool.name, workers);
}

}  // namespace flux::readiness
