#include "provider/common/timeouts.h"

#include "internal/base/duration.h"
#include "internal/tf/validators.h"
#include "provider/common/attribute_names.h"

namespace flux::provider {
namespace {

std::chrono::minutes DefaultTimeout(std::string_view operation) {
  return std::chrono::minutes(operation == "delete" ? 5 : 15);
}

}  // namespace

tf::Attribute TimeoutsAttribute(std::initializer_list<std::string_view> operations) {
  tf::Attributes attributes;
  for (const std::string_view operation : operations) {
    attributes.push_back(
        tf::String(std::string(operation), fmt::format("The time limit for one {}.", operation))
            .Fallback(fmt::format("{}m", DefaultTimeout(operation).count()))
            .Validate(tf::PositiveDuration()));
  }
  return tf::Object(attr::kTimeouts, "The time limit for each operation.", std::move(attributes));
}

Context WithTimeoutOf(const Context& context, const tf::Value& resource,
                      std::string_view operation) {
  const std::string& configured = resource[attr::kTimeouts][operation].AsString();
  return context.WithTimeout(ParseDuration(configured).value_or(DefaultTimeout(operation)));
}

}  // namespace flux::provider
