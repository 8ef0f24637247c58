#include "internal/delivery/modes.h"

#include <algorithm>
#include <array>

#include "internal/delivery/pull_request.h"
#include "internal/delivery/push.h"
#include "internal/delivery/read_only.h"
#include "internal/delivery/seed.h"

namespace flux::delivery {
namespace {

struct Mode {
  const char* name;
  std::shared_ptr<const Delivery> (*make)();
};

// The first is the default.
constexpr std::array kModes{Mode{kDefaultMode, NewPushDelivery},
                            Mode{"pull_request", NewPullRequestDelivery},
                            Mode{"read_only", NewReadOnlyDelivery}, Mode{"seed", NewSeedDelivery}};

}  // namespace

std::vector<std::string> ModeNames() {
  std::vector<std::string> names;
  for (const Mode& mode : kModes) names.emplace_back(mode.name);
  return names;
}

std::shared_ptr<const Delivery> DeliveryFor(std::string_view mode) {
  const auto* found = std::ranges::find(kModes, mode, &Mode::name);
  return (found == kModes.end() ? kModes.front() : *found).make();
}

std::shared_ptr<const Delivery> NoDelivery() { return NewReadOnlyDelivery(); }

}  // namespace flux::delivery
