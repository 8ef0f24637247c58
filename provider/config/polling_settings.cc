#include "provider/config/polling_settings.h"

#include <algorithm>

#include "internal/base/duration.h"

namespace flux::provider {
namespace {

constexpr const char* kQps = "qps";
constexpr const char* kBurst = "burst";
constexpr const char* kMinInterval = "min_interval";
constexpr const char* kMaxInterval = "max_interval";

}  // namespace

tf::Attribute PollingAttribute() {
  const tf::Validator positive{"above zero", [](const tf::Value& value) -> Status {
                                 if (value.AsDouble() > 0) return {};
                                 return Fail(ErrorCode::kInvalid, "it is {}", value.text());
                               }};
  return tf::Object(
             "polling",
             "Limits on the requests that all resources together send to each cluster's API "
             "server.",
             {tf::Number(kQps, "Requests per second.").Fallback(50).Validate(positive),
              tf::Number(kBurst, "How many requests may be sent at once, before `qps` applies.")
                  .Fallback(100)
                  .Validate(tf::IntegerBetween(1, 1'000'000)),
              tf::String(kMinInterval, "The time between polls at the start of a wait.")
                  .Fallback("25ms")
                  .Validate(tf::PositiveDuration()),
              tf::String(kMaxInterval, "The longest time between polls, which a wait backs off to.")
                  .Fallback("2s")
                  .Validate(tf::PositiveDuration())})
      .Fallback(tf::Value::Map());
}

readiness::PollSettings ToPollSettings(const tf::Value& polling) {
  readiness::PollSettings settings;
  settings.min_interval =
      ParseDuration(polling[kMinInterval].AsString()).value_or(settings.min_interval);
  settings.max_interval =
      std::max(settings.min_interval,
               ParseDuration(polling[kMaxInterval].AsString()).value_or(settings.max_interval));
  return settings;
}

kube::RateLimit ToRateLimit(const tf::Value& polling) {
  const kube::RateLimit defaults;
  return {.qps = polling[kQps].AsDouble(defaults.qps),
          .burst = static_cast<int>(polling[kBurst].AsInt(defaults.burst))};
}

}  // namespace flux::provider
