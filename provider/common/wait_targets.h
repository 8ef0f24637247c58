// The attributes that say which objects to wait for.
#pragma once

#include <string>
#include <vector>

#include "internal/readiness/wait.h"
#include "internal/tf/schema.h"

namespace flux::provider {

// The `objects` attribute.
tf::Attribute WaitTargetsAttribute(std::string description);
std::vector<kube::ObjectRef> ToWaitTargets(const tf::Value& objects);

// The `transitive` attribute. The caller adds its default.
tf::Attribute TransitiveAttribute();

}  // namespace flux::provider
