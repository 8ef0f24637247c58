#include "internal/checks/pauses.h"

#include <algorithm>
#include <array>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/cluster/suspension.h"
#include "internal/manifests/options.h"

namespace flux::checks {
namespace {

using document::Node;
using kube::ObjectRef;
using Origin = Pause::Origin;

bool IsSource(const ObjectRef& ref) { return cluster::IsRootSource(ref, ref.ns); }

bool IsDeployment(const ObjectRef& ref) { return ref.kind == "Deployment"; }

std::string Describe(std::span<const Pause> pauses) {
  constexpr std::array kOrigins{"in the cluster", "by a commit in Git", "by this configuration"};
  std::vector<std::string> lines;
  for (const Pause& pause : pauses) {
    lines.push_back(fmt::format("{} is {} {}", pause.object.ToString(),
                                IsDeployment(pause.object) ? "scaled to zero" : "suspended",
                                kOrigins[static_cast<size_t>(pause.origin)]));
  }
  return Bullets(lines);
}

}  // namespace

std::vector<ObjectRef> PausableObjects(const std::string& namespace_name) {
  std::vector<ObjectRef> refs{cluster::RootRef(namespace_name)};
  for (const char* kind : manifests::kRootSourceKinds)
    refs.push_back(cluster::SourceRef(namespace_name, kind));
  for (const char* name : {cluster::kKustomizeController, cluster::kSourceController})
    refs.push_back(cluster::ControllerRef(namespace_name, name));
  return refs;
}

std::vector<Pause> FindPauses(const std::string& namespace_name, const cluster::LiveObjects& live,
                              std::span<const Node> in_git, std::span<const Node> configured) {
  std::vector<Pause> pauses;
  for (const ObjectRef& ref : PausableObjects(namespace_name)) {
    const Node& found = cluster::FindObject(live, ref);
    if (found.is_null()) continue;
    if (cluster::IsStopped(cluster::FindObject(in_git, ref))) {
      const bool is_configured = cluster::IsStopped(cluster::FindObject(configured, ref));
      pauses.push_back({ref, is_configured ? Origin::kConfiguration : Origin::kCommit});
    } else if (cluster::WasStoppedByHand(found)) {
      pauses.push_back({ref, Origin::kByHand});
    }
  }
  return pauses;
}

bool StopsRepairs(std::span<const Pause> pauses) {
  return std::ranges::any_of(pauses, [](const Pause& pause) {
    return pause.origin != Origin::kConfiguration || IsSource(pause.object);
  });
}

Warning DescribePauses(std::span<const Pause> pauses, const std::vector<std::string>& left_alone) {
  std::string detail = "Changes in the source do not reach the cluster:" + Describe(pauses);
  if (StopsRepairs(pauses)) {
    detail +=
        "\n\nThe provider leaves the pause in place and repairs only its Secrets, unless the "
        "configuration changes Flux's files.";
  }
  if (!left_alone.empty())
    detail += " These differences are left as they are:" + Bullets(left_alone);
  return {"Flux is paused", std::move(detail)};
}

std::vector<Pause> FindEndedPauses(std::span<const Pause> pauses, std::span<const Node> next) {
  std::vector<Pause> ended;
  for (const Pause& pause : pauses) {
    const Node& object = cluster::FindObject(next, pause.object);
    // An apply takes over only the fields that the manifests set.
    const bool is_set =
        !object["spec"][IsDeployment(pause.object) ? "replicas" : "suspend"].is_null();
    if (cluster::IsStopped(object) || (pause.origin == Origin::kByHand && !is_set)) {
      // While the root source stays suspended, Flux applies nothing, so no pause ends.
      if (IsSource(pause.object)) return {};
    } else if (pause.origin != Origin::kConfiguration) {
      ended.push_back(pause);
    }
  }
  return ended;
}

Warning DescribeEndedPauses(std::span<const Pause> ended) {
  return {"The apply will end a pause",
          fmt::format(
              "This plan changes Flux's files, and applying them ends each of these "
              "pauses:{}\n\nFlux will then overwrite what was changed by hand in the meantime. To "
              "keep such changes, commit them before the apply.",
              Describe(ended))};
}

}  // namespace flux::checks
