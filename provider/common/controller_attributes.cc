#include "provider/common/controller_attributes.h"

#include <algorithm>
#include <array>

#include "internal/base/strings.h"
#include "internal/document/yaml.h"
#include "internal/kustomize/build.h"
#include "internal/manifests/suggest.h"
#include "internal/tf/json.h"

namespace flux::provider {
namespace {

using document::Node;
using tf::StringMap;
using tf::Value;

constexpr const char* kControllers = "controllers";

tf::Attribute TolerationsAttribute() {
  using tf::String;
  return tf::ObjectList(
      "tolerations", "Tolerations to add to the controller's pods.",
      {String("key",
              "The taint's key. Without one, `operator` must be `Exists`, and any taint is "
              "tolerated."),
       String("operator", "How the taint's value is compared.")
           .Validate(tf::OneOf({"Equal", "Exists"})),
       String("value", "The taint's value."),
       String("effect", "The taint's effect. Without one, any effect is tolerated.")
           .Validate(tf::OneOf({"NoSchedule", "PreferNoSchedule", "NoExecute"})),
       tf::Number("toleration_seconds",
                  "How long the pod stays on a node with a `NoExecute` taint.")
           .Validate(tf::IntegerBetween(0, INT32_MAX))});
}

Result<Node> ToToleration(const Value& settings) {
  Node toleration = Node::Map();
  for (const auto& [name, value] : settings.members()) {
    if (value.has_value())
      toleration.Ensure(name == "toleration_seconds" ? "tolerationSeconds" : name) =
          tf::ToNode(value);
  }
  const bool matches_any_value = toleration["operator"].text() == "Exists";
  if (toleration[matches_any_value ? "value" : "key"].text().empty() != matches_any_value) {
    return Refuse("A toleration is not valid",
                  "In controllers, a toleration with operator = \"Exists\" must have no value, and "
                  "any other toleration must have a key.");
  }
  return toleration;
}

Result<Node> ParseAffinity(const std::string& yaml) {
  constexpr std::array<std::string_view, 3> kFields{"nodeAffinity", "podAffinity",
                                                    "podAntiAffinity"};
  std::vector<Node> documents = TRY(document::ParseYaml(kustomize::Dedent(yaml), "affinity"));
  if (documents.empty()) return Node();
  if (documents.size() > 1 || !documents.front().is_map())
    return Fail(ErrorCode::kInvalid, "it is not one YAML mapping");
  for (const auto& [field, value] : documents.front().members()) {
    if (std::ranges::count(kFields, field) == 0)
      return Fail(ErrorCode::kInvalid, "it has no field {}. {}", Quote(field),
                  manifests::Suggest(field, kFields));
  }
  return std::move(documents.front());
}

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
      {StringMap("pod_labels", "Labels for the controller's pods."), &settings.pod_labels},
      {StringMap("pod_annotations", "Annotations for the controller's pods."),
       &settings.pod_annotations},
      {TolerationsAttribute(), Field([&settings](const Value& tolerations) -> Status {
         for (const Value& each : tolerations.items())
           settings.tolerations.push_back(TRY(ToToleration(each)));
         return {};
       })},
      {tf::String(
           "affinity",
           "The pods' `affinity`, with Kubernetes' field names. Write it with `yamlencode()`.")
           .Validate(tf::Parses("the YAML of an affinity", ParseAffinity)),
       Field([&settings](const Value& yaml) -> Status {
         settings.affinity = TRY(ParseAffinity(yaml.AsString()));
         return {};
       })},
      {tf::String("image",
                  "The version of the controller's image. `registry` says where the image is.")
           .Validate(tf::Matches("a tag, a digest, or both, as in `v1.2.3@sha256:...`",
                                 R"(sha256:[0-9a-f]{64}|\w[-.\w]{0,127}(@sha256:[0-9a-f]{64})?)")),
       &settings.image},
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
