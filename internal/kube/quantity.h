#pragma once

#include <optional>
#include <string_view>

namespace flux::kube {

// A quantity in thousandths, rounded up as the API server does. Nothing if it is not a quantity.
std::optional<double> Thousandths(std::string_view text);

// Whether both are quantities ("500m", "0.5", "1Gi", "1e3") that the API server stores as one.
bool IsSameQuantity(std::string_view a, std::string_view b);

}  // namespace flux::kube
