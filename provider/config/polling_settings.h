// The provider's `polling` object. Settings that are unknown have their defaults.
#pragma once

#include "internal/kube/options.h"
#include "internal/readiness/poller.h"
#include "internal/tf/schema.h"

namespace flux::provider {

tf::Attribute PollingAttribute();

readiness::PollSettings ToPollSettings(const tf::Value& polling);
kube::RateLimit ToRateLimit(const tf::Value& polling);

}  // namespace flux::provider
