#include "internal/git/patience.h"

namespace flux::git {
namespace {

constexpr int kQuickAttempts = 7;
constexpr Duration kRestart = std::chrono::seconds(30);

}  // namespace

bool Patience::AllowsAnother(Outage outage, TimePoint now) {
  if (!since_ || outage == Outage::kBusy) since_ = now;
  return ++failures_ < kQuickAttempts || (outage != Outage::kUnreached && now - *since_ < kRestart);
}

}  // namespace flux::git
