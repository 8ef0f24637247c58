#include "internal/readiness/cycles.h"

#include <algorithm>
#include <cstdint>

namespace flux::readiness {

std::vector<std::vector<size_t>> FindCycles(const Successors& successors) {
  constexpr size_t kMostCycles = 10;
  enum class Mark : uint8_t { kUnseen, kOnPath, kDone };
  std::vector<Mark> marks(successors.size());
  std::vector<size_t> followed(successors.size());
  std::vector<std::vector<size_t>> cycles;
  std::vector<size_t> path;

  const auto enter = [&](size_t vertex) {
    marks[vertex] = Mark::kOnPath;
    path.push_back(vertex);
  };
  for (size_t start = 0; start < successors.size(); ++start) {
    if (marks[start] == Mark::kUnseen) enter(start);
    while (!path.empty() && cycles.size() < kMostCycles) {
      const size_t vertex = path.back();
      if (followed[vertex] == successors[vertex].size()) {
        marks[vertex] = Mark::kDone;
        path.pop_back();
        continue;
      }
      const size_t next = successors[vertex][followed[vertex]++];
      if (marks[next] == Mark::kUnseen) {
        enter(next);
      } else if (marks[next] == Mark::kOnPath) {
        const auto begin = std::ranges::find(path, next);
        for (const size_t member : cycles.emplace_back(begin, path.end())) {
          marks[member] = Mark::kDone;
        }
        path.erase(begin, path.end());
      }
    }
  }
  return cycles;
}

}  // namespace flux::readiness
