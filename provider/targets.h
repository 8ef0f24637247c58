// The attributes that name what a wait is for.
#pragma once

#include <string>
#include <vector>

#include "internal/readiness/wait.h"
#include "internal/tf/schema.h"

namespace flux::provider {

// `objects`
tf::Attribute ObjectsAttribute(std::string description);
std::vector<kube::ObjectRef> ToTargets(const tf::Value& objects);

// `transitive`, still without its default.
tf::Attribute TransitiveAttribute();

}  // namespace flux::provider
