#pragma once

#include <initializer_list>
#include <string_view>

#include "internal/base/context.h"
#include "internal/tf/schema.h"

namespace flux::provider {

// The `timeouts` object, with an attribute for each of `operations`, such as "create".
tf::Attribute TimeoutsAttribute(std::initializer_list<std::string_view> operations);

// `context`, limited by the resource's timeout for `operation`.
Context WithTimeoutOf(const Context& context, const tf::Value& resource,
                      std::string_view operation);

}  // namespace flux::provider
