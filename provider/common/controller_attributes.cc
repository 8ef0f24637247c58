#include "provider/common/controller_attributes.h"

#include <algorithm>

#include "internal/base/strings.h"

namespace flux::provider {
namespace {

using tf::StringMap;
using tf::Value;

constexpr const char* kControllers = "controllers";

AttributeTable ControllerAttributes(manifests::ControllerSettings& settings) {
  return {
      {tf::Number("concurrent", "How many objects the controller reconciles at once.")
           .Validate(tf::IntegerBetween(1, 10'000)),
       &settings.concurrent},
      {tf::Typed("feature_gates", tf::Type::Map(tf::Type::Bool()),
                 "Feature gates, which are checked against the Flux version."),
       &settings.feature_gates},
      {tf::StringList("args", "Arguments to append to the controller's command line."),
       &settings.args},
      {StringMap("env", "Environment variables."), &settings.env},
      {StringMap("requests", "Resource requests, such as `cpu`."), &settings.requests},
      {StringMap("limits", "Resource limits, such as `memory`."), &settings.limits},
      {StringMap("node_selector", "Labels that the controller's node must have."),
       &settings.node_selector},
      {StringMap(
           "service_account_annotations",
           "Annotations for the controller's ServiceAccount, such as those of workload identity."),
       &settings.service_account_annotations},
  };
}

}  // namespace

AttributeEntry ControllersEntry(manifests::ComponentsOptions& options) {
  return {tf::ObjectMap(kControllers,
                        "Settings for each controller by its name, or for every controller under "
                        "`all`. The more specific entry wins.",
                        SchemaAttributes(ControllerAttributes)),
          Field([&options](const Value& controllers) -> Status {
            for (const auto& [name, settings] : controllers.members()) {
              if (!settings.has_value()) continue;
              options.controllers[name] = TRY(ToStruct(ControllerAttributes, settings));
            }
            return {};
          })};
}

void WarnOfEmptyControllers(const Value& config, const Value& prior, tf::Diagnostics& diagnostics) {
  const auto is_empty = [](const Value& entry) {
    return entry.has_value() && std::ranges::all_of(entry.members(), [](const auto& setting) {
             return setting.second.is_null();
           });
  };
  for (const auto& [name, entry] : config[kControllers].members()) {
    if (!is_empty(entry) || is_empty(prior[kControllers][name])) continue;
    std::vector<std::string_view> settings;
    for (const auto& [setting, value] : entry.members()) settings.push_back(setting);
    diagnostics.AddWarning(
        "An entry of controllers is empty",
        fmt::format(
            "controllers[{}] sets nothing. Terraform drops a setting whose name it does "
            "not know, so check the spelling. The settings are {}.\n\nIf the entry is meant "
            "to set nothing, make the whole entry null.",
            Quote(name), Join(settings, ", ")),
        tf::Path(kControllers).Key(name));
  }
}

}  // namespace flux::provider
