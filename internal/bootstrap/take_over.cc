#include "internal/bootstrap/take_over.h"

#include <algorithm>

#include "internal/base/retry.h"
#include "internal/bootstrap/cluster.h"
#include "internal/bootstrap/objects.h"
#include "internal/kube/staged_apply.h"

namespace flux::bootstrap {
namespace {

bool IsApplyBy(const Node& entry, std::string_view manager) {
  return entry["manager"].AsString() == manager && entry["operation"].AsString() == "Apply";
}

// Puts the controller's claim in place of ours, which covers the same manifest. Changes no field.
Status TakeOver(const Task& task, const ObjectRef& ref) {
  const Node live = TRY(GetOrNull(task, ref, /*metadata_only=*/true));
  std::vector<Node> entries = live["metadata"]["managedFields"].items();
  std::erase_if(entries, [](const Node& entry) { return IsApplyBy(entry, kFieldManager); });
  const auto theirs = std::ranges::find_if(
      entries, [](const Node& entry) { return IsApplyBy(entry, "kustomize-controller"); });
  if (theirs == entries.end()) return {};
  theirs->Ensure("manager") = kFieldManager;
  const Node metadata = Node::Map({{"resourceVersion", live["metadata"]["resourceVersion"]},
                                   {"managedFields", Node::List(std::move(entries))}});
  return PatchIfPresent(task, ref, Node::Map({{"metadata", metadata}}));
}

Status Apply(const Task& task, std::span<const Node> objects) {
  TRY(kube::ApplyInStages(task.context, task.cluster(), objects,
                          {.manager = std::string(kFieldManager)}));
  return {};
}

}  // namespace

Status ApplyTakingOver(const Task& task, std::span<const Node> objects) {
  Status applied = Apply(task, objects);
  if (!FailedWith(applied, ErrorCode::kInvalid)) return applied;
  const RetryPolicy if_changed{
      .retryable = [](const Error& error) { return error.code == ErrorCode::kConflict; }};
  for (const Node& object : objects) {
    if (!IsController(object)) continue;
    TRY(Retry(task.context, if_changed, [&] { return TakeOver(task, ObjectRef::Of(object)); }));
  }
  return Apply(task, objects);
}

}  // namespace flux::bootstrap
