#include "internal/kube/quantity.h"

#include <charconv>
#include <cmath>
#include <optional>

#include "internal/base/strings.h"

namespace flux::kube {
namespace {

std::optional<double> Multiplier(std::string_view suffix) {
  if (suffix.empty()) return 1;
  const bool binary = ConsumeSuffix(suffix, "i");
  const size_t index = std::string_view(binary ? " KMGTPE" : "num kMGTPE").find(suffix);
  if (suffix.size() != 1 || suffix == " " || index == std::string_view::npos) return std::nullopt;
  const auto power = static_cast<double>(index);
  return binary ? std::pow(1024, power) : std::pow(1000, power - 3);
}

}  // namespace

std::optional<double> Thousandths(std::string_view text) {
  ConsumePrefix(text, "+");
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  const std::optional<double> multiplier = Multiplier({rest, text.end()});
  if (error != std::errc() || !multiplier) return std::nullopt;
  const double exact = number * *multiplier * 1000;
  // In binary, 1.1 * 1000 is a hair above 1100, which must not round up.
  const double nearest = std::round(exact);
  return std::abs(exact - nearest) <= std::abs(exact) * 1e-14 ? nearest : std::ceil(exact);
}

bool IsSameQuantity(std::string_view a, std::string_view b) {
  const std::optional<double> first = Thousandths(a);
  const std::optional<double> second = Thousandths(b);
  return first && second && std::abs(*first - *second) <= std::abs(*first) * 1e-14;
}

}  // namespace flux::kube
