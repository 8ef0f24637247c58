#include "internal/bootstrap/compare.h"

#include <algorithm>

#include "internal/base/strings.h"
#include "internal/kube/drift.h"
#include "internal/manifests/objects.h"

namespace flux::bootstrap {
namespace {

// Without these there would be no controller to leave them to.
bool IsEssential(const Node& object, const Node& root) {
  const ObjectRef ref = ObjectRef::Of(object);
  return cluster::IsPartOfFlux(object) || ref == cluster::RootRef(cluster::NameOf(root)) ||
         ref == cluster::SourceRef(cluster::NameOf(root));
}

// A CRD is read without its schema. An edit to that shows all the same, because it takes the field
// from whoever applied it.
bool SchemaWasEdited(const Node& live_crd) {
  const std::vector<Node>& entries = live_crd["metadata"]["managedFields"].items();
  return !entries.empty() && std::ranges::none_of(entries, [](const Node& entry) {
    const std::string& manager = entry["manager"].AsString();
    return (manager == cluster::kFieldManager || manager == cluster::kKustomizeController) &&
           entry["fieldsV1"]["f:spec"].Find("f:versions") != nullptr;
  });
}

void ErasePointer(Node& object, std::string_view pointer) {
  const std::vector<std::string_view> steps = Split(pointer, '/');
  Node* parent = &object;
  for (size_t i = 1; i < steps.size() && parent != nullptr; ++i) {
    const std::string key = ReplaceAll(ReplaceAll(steps[i], "~1", "/"), "~0", "~");
    const auto index = static_cast<size_t>(ParseInt(key).value_or(-1));
    if (i + 1 == steps.size()) {
      parent->Erase(key);
    } else {
      parent = index < parent->items().size() ? &parent->items()[index] : parent->Find(key);
    }
  }
}

// A rule's target is taken by kind alone, which can only hide drift that Flux itself corrects.
Node WithoutIgnoredFields(Node desired, const Node& root) {
  for (const Node& rule : root["spec"]["ignore"].items()) {
    const Node& kind = rule["target"]["kind"];
    if (!kind.is_null() && kind != desired["kind"]) continue;
    for (const Node& path : rule["paths"].items()) ErasePointer(desired, path.AsString());
  }
  return desired;
}

}  // namespace

Result<LiveObjects> ReadLiveCounterparts(const Task& task, const FluxBuild& build,
                                         LiveObjects known) {
  LiveObjects live;
  std::vector<ObjectRef> labelled;
  std::vector<ObjectRef> others;
  for (const Node& object : build.objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (live.insert(known.extract(ref)).inserted) continue;
    (cluster::IsPartOfFlux(object) ? labelled : others).push_back(ref);
  }
  live.merge(
      TRY(Titled(kCannotReadCluster, cluster::ReadLive(task, labelled, cluster::Detail::kWhole,
                                                       cluster::kPartOfFlux))));
  live.merge(
      TRY(Titled(kCannotReadCluster, cluster::ReadLive(task, others, cluster::Detail::kWhole))));
  return live;
}

bool IsOursToApply(const Node& desired, const Node& live, const Node& root) {
  if (manifests::IsSopsEncrypted(desired)) return false;
  if (live.is_null() && IsEssential(desired, root)) return true;
  if (manifests::SubstitutesVariables(root) && manifests::NeedsSubstitution(desired)) return false;
  const manifests::Directives asked = manifests::DirectivesOf(desired);
  if (live.is_null()) return !asked.skip;
  return !asked.skip && !asked.if_not_present && !manifests::DirectivesOf(live).skip;
}

std::vector<std::string> DriftedFields(const Node& desired, const Node& live, const Node& root) {
  Node compared = WithoutIgnoredFields(
      kube::IsCrd(desired)
          ? Node::Map({{"kind", desired["kind"]}, {"metadata", desired["metadata"]}})
          : desired,
      root);
  // Admission webhooks rewrite images and resources as they are applied, and would do so again.
  const bool may_be_mutated = kube::IsKind(desired, "apps", "Deployment");
  if (!may_be_mutated && !kube::IsCrd(desired)) return kube::FindDrift(compared, live);

  std::vector<std::string> fields =
      kube::FindDrift(Node::Map({{"metadata", compared["metadata"]}}), live);
  if (may_be_mutated) {
    compared.Erase("metadata");
    for (std::string& field :
         kube::FindDrift(compared, live, {cluster::kFieldManager, cluster::kKustomizeController})) {
      fields.push_back(std::move(field));
    }
  } else if (SchemaWasEdited(live)) {
    fields.emplace_back("spec.versions");
  }
  return fields;
}

std::vector<std::string> DescribeDrift(const Goal& goal, const LiveObjects& live) {
  const Node& root = goal.build.root();
  std::vector<std::string> drift;
  for (const Node& desired : goal.build.objects) {
    const ObjectRef ref = ObjectRef::Of(desired);
    const Node& found = cluster::FindObject(live, ref);
    if (!IsOursToApply(desired, found, root)) continue;
    if (found.is_null() || cluster::IsTerminating(found)) {
      drift.push_back(ref.ToString() + (found.is_null() ? " is missing" : " is being deleted"));
      continue;
    }
    // Flux then alternates between two sets of files, and no apply could settle it.
    if (goal.standing == Goal::Standing::kRedirected || !goal.followed.remote) continue;
    const std::vector<std::string> fields = DriftedFields(desired, found, root);
    if (!fields.empty()) {
      drift.push_back(fmt::format("{} differs in {}", ref.ToString(), Join(fields, ", ")));
    }
  }
  return drift;
}

}  // namespace flux::bootstrap
