#include "internal/readiness/overlap.h"

#include <optional>

namespace flux::readiness {
namespace {

// The matching is cubic.
constexpr size_t kMostIntervals = 300;

std::vector<bool> ReachableFrom(const Successors& successors, size_t start) {
  std::vector<bool> reached(successors.size());
  for (std::vector<size_t> pending = {start}; !pending.empty();) {
    const size_t vertex = pending.back();
    pending.pop_back();
    for (const size_t next : successors[vertex]) {
      if (!reached[next]) pending.push_back(next);
      reached[next] = true;
    }
  }
  return reached;
}

// Finds `later` an interval to follow, moving others along if it must.
bool Match(const Successors& earlier, size_t later, std::vector<bool>& tried,
           std::vector<std::optional<size_t>>& follower) {
  for (const size_t candidate : earlier[later]) {
    if (tried[candidate]) continue;
    tried[candidate] = true;
    if (!follower[candidate] || Match(earlier, *follower[candidate], tried, follower)) {
      follower[candidate] = later;
      return true;
    }
  }
  return false;
}

}  // namespace

// By Dilworth's theorem, that is the fewest chains that hold them all, each chain being intervals
// that must come one after another.
size_t MostAtOnce(const Successors& needs, std::span<const Interval> intervals) {
  if (intervals.size() > kMostIntervals) return intervals.size();
  Successors earlier(intervals.size());
  for (size_t i = 0; i < intervals.size(); ++i) {
    const std::vector<bool> past = ReachableFrom(needs, intervals[i].begin);
    for (size_t j = 0; j < intervals.size(); ++j) {
      if (past[intervals[j].end]) earlier[i].push_back(j);
    }
  }
  std::vector<std::optional<size_t>> follower(intervals.size());
  size_t chains = intervals.size();
  for (size_t i = 0; i < intervals.size(); ++i) {
    std::vector<bool> tried(intervals.size());
    if (Match(earlier, i, tried, follower)) --chains;
  }
  return chains;
}

}  // namespace flux::readiness
