#include "internal/manifests/suggest.h"

#include <re2/re2.h>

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

// Swapping two neighbouring letters is one edit.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above;
  for (size_t i = 1; i <= a.size(); ++i) {
    const std::vector<size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// The runs of three or more letters, which are what the names of a series have in common.
std::string StemOf(std::string_view name) {
  static const RE2 kWord("([a-z]{3,})");
  const std::string lower = ToLower(name);
  std::string stem;
  std::string word;
  for (re2::StringPiece rest = lower; RE2::FindAndConsume(&rest, kWord, &word);) stem += word + " ";
  return stem;
}

std::string WithoutSeparators(std::string_view name) {
  return ReplaceAll(ReplaceAll(Fold(name), "-", ""), ".", "");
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

std::string FindSlip(std::string_view given, std::span<const std::string> existing,
                     size_t max_edits) {
  constexpr size_t kLettersPerEdit = 3;
  const std::string letters = WithoutSeparators(given);
  const std::string stem = StemOf(given);
  std::string nearest;
  size_t bound = std::min(letters.size() / kLettersPerEdit, max_edits) + 1;
  for (const std::string& name : existing) {
    const size_t distance = EditDistance(letters, WithoutSeparators(name));
    if (distance >= bound || (distance > 0 && StemOf(name) == stem)) continue;
    nearest = name;
    bound = distance;
  }
  return nearest;
}

}  // namespace flux::manifests
