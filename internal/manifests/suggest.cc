#include "internal/manifests/suggest.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "internal/base/format.h"
#include "internal/base/strings.h"

namespace flux::manifests {
namespace {

// Terraform users write snake case out of habit, so case and underscores cost nothing.
std::string Fold(std::string_view name) { return ReplaceAll(ToLower(name), "_", ""); }

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string Suggest(std::string_view given, std::span<const std::string_view> choices) {
  std::string_view nearest;
  size_t bound = std::min<size_t>((given.size() + 1) / 2, 3) + 1;
  for (const std::string_view choice : choices) {
    if (const size_t distance = EditDistance(Fold(given), Fold(choice)); distance < bound) {
      nearest = choice;
      bound = distance;
    }
  }
  if (!nearest.empty()) return fmt::format("Did you mean {}?", Quote(nearest));
  return fmt::format("The choices are {}.", Join(choices, ", "));
}

}  // namespace flux::manifests
