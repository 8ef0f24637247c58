#include "internal/cluster/deletion.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "internal/base/parallel.h"
#include "internal/base/strings.h"
#include "internal/cluster/stuck_deletions.h"
#include "internal/readiness/poller.h"

namespace flux::cluster {
namespace {

using readiness::Round;

// A Namespace says in its conditions what it is waiting for.
std::string DescribeBlocked(const Node& object) {
  std::string text = DescribeWithFinalizers(object);
  if (object["kind"].AsString() != "Namespace") return text;
  for (const Node& condition : object["status"]["conditions"].items()) {
    if (condition["status"].AsString() == "True") text += "; " + condition["message"].AsString();
  }
  return text;
}

}  // namespace

Status DeleteAll(const Connection& cluster, std::span<const ObjectRef> refs) {
  return ParallelFor(refs.size(), kParallelRequests,
                     [&](size_t i) { return DeleteIfPresent(cluster, refs[i]); });
}

Result<StuckDeletions> DeleteAndWait(const Connection& cluster, std::span<const ObjectRef> refs,
                                     const Unblock& unblock) {
  TRY(DeleteAll(cluster, refs));
  const TimePoint start = cluster.context.clock().Now();
  const bool has_namespace = std::ranges::count(refs, "Namespace", &ObjectRef::kind) > 0;
  StuckDeletions stuck;
  TRY(WaitUntilNone(cluster, "these to be deleted", [&]() -> Result<std::vector<std::string>> {
    const Duration waited = cluster.context.clock().Now() - start;
    stuck.clear();
    std::vector<std::string> left;
    for (const auto& [ref, object] :
         TRY(ReadLive(cluster, refs, has_namespace ? Detail::kWhole : Detail::kMetadata))) {
      if (!IsTerminating(object)) {
        if (AppliedBy(object).name.empty()) continue;
        TRY(DeleteIfPresent(cluster, ref));
      } else if (std::string why = TRY(ExplainStuckDeletion(cluster, object, waited));
                 !why.empty()) {
        stuck[ref] = std::move(why);
        continue;
      } else if (unblock) {
        TRY(unblock(object, waited));
      }
      left.push_back(DescribeBlocked(object));
    }
    return left;
  }));
  return stuck;
}

void WarnOfStuckDeletions(const Connection& cluster, const StuckDeletions& stuck) {
  if (stuck.empty()) return;
  std::vector<std::string> lines;
  for (const auto& [ref, why] : stuck) lines.push_back(fmt::format("{}: {}", ref.ToString(), why));
  cluster.warnings.Add(
      "Some objects are still terminating",
      "These were deleted, and Kubernetes removes each one once its cause has gone:" +
          Bullets(lines));
}

Status WaitUntilNone(const Connection& cluster, std::string_view what,
                     const std::function<Result<std::vector<std::string>>()>& remaining) {
  size_t last_count = std::numeric_limits<size_t>::max();
  return readiness::Poll(cluster.context, cluster.polling, [&]() -> Result<Round> {
    const std::vector<std::string> left = TRY(remaining());
    if (left.empty()) return Round();
    return Round{fmt::format("{}:{}", what, Bullets(left)),
                 left.size() < std::exchange(last_count, left.size())};
  });
}

}  // namespace flux::cluster
