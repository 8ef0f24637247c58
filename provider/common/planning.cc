#include "provider/common/planning.h"

#include <algorithm>

#include "internal/lifecycle/plan.h"
#include "provider/common/version.h"

namespace flux::provider {
namespace {

using lifecycle::Outcome;
using tf::Value;

// tell the provider so.
constexpr std::string_view kAdviceForDestroy =
    "\n\nIf you mean to destroy this resource, or to replace it with -replace or "
    "replace_triggered_by, Terraform still plans this update first. Run `terraform destroy "
    "-refresh=false`, with -target for this resource alone, and then apply if the resource is to "
    "be replaced.";

// Refuses to end a pause that began after the refresh, since the plan that the user approved may
// not have warned of it.
Status CheckEndsNoNewPause(const Outcome& outcome, const std::string& seen_commit) {
  for (const checks::Pause& pause : outcome.ended_pauses) {
    if (pause.origin == checks::Pause::Origin::kCommit && outcome.commit == seen_commit) continue;
    return std::unexpected(Error{
        ErrorCode::kConflict,
        fmt::format("Since the last refresh, someone has paused Flux by stopping {}, and this "
                    "change would undo that. Nothing was changed. Make a new plan, with a refresh.",
                    pause.object.ToString()),
        kStalePlan});
  }
  return {};
}

bool HaveSameTexts(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  if (a.kind() == Value::Kind::kString)
    return manifests::FileDigest(a.AsString()) == manifests::FileDigest(b.AsString());
  const auto same_member = [](const auto& x, const auto& y) {
    return x.first == y.first && HaveSameTexts(x.second, y.second);
  };
  return a.text() == b.text() && std::ranges::equal(a.items(), b.items(), HaveSameTexts) &&
         std::ranges::equal(a.members(), b.members(), same_member);
}

}  // namespace

Result<std::optional<Outcome>> CheckUpdate(const Planning& planning,
                                           const lifecycle::Operation& operation,
                                           const lifecycle::Request& request) {
  Result<std::optional<Outcome>> checked = lifecycle::Plan(operation, request);
  if (FailedWith(checked, ErrorCode::kInvalid)) checked.error().message += kAdviceForDestroy;
  std::optional<Outcome> outcome = TRY(std::move(checked));
  const PrivateState& private_state = planning.private_state;
  if (outcome && !private_state.RefreshWasSkipped() && !private_state.RefreshSawPause()) {
    TRY(CheckEndsNoNewPause(*outcome, private_state.SeenCommit(operation.environment.git)));
  }
  return outcome;
}

bool ReleaseMayChange(const Value& planned, const lifecycle::Spec& spec) {
  return UsesLocalRelease(spec) ||
         (FollowsLatest(planned) && spec.files.components.version == release::kLatest);
}

bool UsesLocalRelease(const lifecycle::Spec& spec) {
  const manifests::ComponentsSpec& components = spec.files.components;
  return !components.embedded && release::IsLocalDirectory(components.manifests_path);
}

void IgnoreLineEndingChanges(tf::Change& change, const char* attribute) {
  if (HaveSameTexts(change.planned[attribute], change.prior[attribute]))
    change.planned.Put(attribute, change.prior[attribute]);
}

}  // namespace flux::provider
