#include "internal/checks/change_list.h"

#include <set>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/cluster/objects.h"
#include "internal/manifests/deployment.h"
#include "internal/manifests/objects.h"
#include "internal/manifests/upgrade.h"

namespace flux::checks {
namespace {

using document::Node;
using kube::ObjectRef;

// An upgrade relabels every object, and their names would bury the rest.
constexpr size_t kMaxUpdatesToName = 8;

std::string ImagesOf(const Node& deployment) {
  return Join(manifests::Images({&deployment, 1}), ", ");
}

cluster::LiveObjects ByName(std::span<const Node> objects) {
  cluster::LiveObjects named;
  for (const Node& object : objects) named.emplace(ObjectRef::Of(object), object);
  return named;
}

}  // namespace

std::vector<std::string> DescribeVersionChange(const release::Version& from,
                                               const release::Version& to,
                                               std::span<const release::Version> stops) {
  if (from == to) return {};
  std::vector<std::string> lines{fmt::format("{} Flux from {} to {}",
                                             to > from ? "Upgrade" : "Downgrade", from.ToString(),
                                             to.ToString())};
  for (const release::Version& stop : stops) {
    lines.push_back(fmt::format("Stop at {} on the way: install it, wait for it, and migrate",
                                stop.ToString()));
  }
  return lines;
}

std::vector<std::string> DescribeMigrations(std::span<const ReleaseObjects> releases) {
  std::set<std::string> kinds;
  for (size_t i = 1; i < releases.size(); ++i) {
    for (const manifests::Migration& migration :
         manifests::PlanUpgrade(releases[i - 1], releases[i]).migrations) {
      const Node& crd = cluster::FindObject(releases[i], kube::CrdRef(migration.crd));
      kinds.insert(crd["spec"]["names"]["kind"].AsString());
    }
  }
  if (kinds.empty()) return {};
  return {"Migrate the stored objects of these kinds to a newer API version: " + Join(kinds, ", ")};
}

std::vector<std::string> DescribeObjectChanges(std::span<const Node> before,
                                               std::span<const Node> after) {
  const cluster::LiveObjects old_objects = ByName(before);
  const cluster::LiveObjects new_objects = ByName(after);
  std::vector<std::string> lines;
  std::vector<std::string> additions;
  std::vector<std::string> updated;
  std::vector<std::string> restarted;
  for (const auto& [ref, object] : new_objects) {
    const Node& former = cluster::FindObject(old_objects, ref);
    const bool is_deployment = ref.kind == "Deployment";
    if (former.is_null()) {
      additions.push_back("Add " + ref.ToString() +
                          (is_deployment ? ", with image " + ImagesOf(object) : ""));
    } else if (former != object) {
      updated.push_back(ref.ToString());
      if (!is_deployment || former["spec"]["template"] == object["spec"]["template"]) continue;
      restarted.push_back(ref.name);
      if (ImagesOf(former) == ImagesOf(object)) continue;
      lines.push_back(fmt::format("Change the image of {} from {} to {}", ref.name,
                                  ImagesOf(former), ImagesOf(object)));
    }
  }
  lines.insert(lines.end(), additions.begin(), additions.end());
  for (const auto& [ref, object] : old_objects) {
    if (!new_objects.contains(ref)) lines.push_back("Remove " + ref.ToString());
  }
  if (updated.size() > kMaxUpdatesToName) {
    lines.push_back(fmt::format("Update {} objects", updated.size()));
  } else if (!updated.empty()) {
    lines.push_back("Update " + Join(updated, ", "));
  }
  if (!restarted.empty()) lines.push_back("Restart " + Join(restarted, ", "));
  return lines;
}

}  // namespace flux::checks
