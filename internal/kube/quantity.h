#pragma once

#include <string_view>

namespace flux::kube {

// Whether both are quantities ("500m", "0.5", "1Gi", "1e3") that the API server stores as one. It
// rounds up to a thousandth.
bool IsSameQuantity(std::string_view a, std::string_view b);

}  // namespace flux::kube
