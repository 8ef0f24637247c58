#include "provider/rendering.h"

#include "internal/base/duration.h"
#include "internal/release/version.h"
#include "internal/tf/json.h"

namespace flux::provider {
namespace {

using tf::Value;

manifests::StringSet ToSet(const Value& value) {
  const std::vector<std::string> items = value.AsStrings();
  return {items.begin(), items.end()};
}

manifests::StringMap ToMap(const Value& value) {
  const Value::StringMembers members = value.AsStringMap();
  return {members.begin(), members.end()};
}

manifests::ControllerSettings ToControllerSettings(const Value& value) {
  manifests::ControllerSettings settings{
      .args = value["args"].AsStrings(),
      .env = ToMap(value["env"]),
      .requests = ToMap(value["requests"]),
      .limits = ToMap(value["limits"]),
      .node_selector = ToMap(value["node_selector"]),
      .service_account_annotations = ToMap(value["service_account_annotations"])};
  if (value["concurrent"].has_value()) settings.concurrent = value["concurrent"].AsInt();
  for (const auto& [gate, enabled] : value["feature_gates"].members()) {
    if (enabled.has_value()) settings.feature_gates[gate] = enabled.AsBool();
  }
  return settings;
}

manifests::ComponentsOptions ToComponentsOptions(const Value& attributes) {
  manifests::ComponentsOptions options{
      .namespace_name = attributes["namespace"].AsString(),
      .components = ToSet(attributes["components"]),
      .components_extra = ToSet(attributes["components_extra"]),
      .cluster_domain = attributes["cluster_domain"].AsString(),
      .registry = attributes["registry"].AsString(),
      .image_pull_secret = attributes["image_pull_secret"].AsString(),
      .log_level = attributes["log_level"].AsString(),
      .network_policy = attributes["network_policy"].AsBool(),
      .watch_all_namespaces = attributes["watch_all_namespaces"].AsBool(),
      .toleration_keys = ToSet(attributes["toleration_keys"]),
      .multitenant = attributes["multitenant"].AsBool(),
      .shards = ToSet(attributes["shards"])};
  for (const auto& [name, settings] : attributes["controllers"].members()) {
    if (settings.has_value()) options.controllers[name] = ToControllerSettings(settings);
  }
  return options;
}

Value SetOrNull(const manifests::StringSet& items) {
  return items.empty() ? Value() : Value::StringSet({items.begin(), items.end()});
}
Value TextOrNull(const std::string& text) { return text.empty() ? Value() : Value(text); }
Value TrueOrNull(bool flag) { return flag ? Value(true) : Value(); }

Value FromNode(const document::Node& node) {
  using Type = document::Node::Type;
  if (node.is_list()) {
    std::vector<Value> items;
    for (const document::Node& item : node.items()) items.push_back(FromNode(item));
    return Value::List(std::move(items));
  }
  if (node.is_map()) {
    Value::Members members;
    for (const auto& [key, member] : node.members()) members[key] = FromNode(member);
    return Value::Map(std::move(members));
  }
  if (node.type() == Type::kBool) return node.AsBool();
  if (node.is_string()) return node.text();
  return node.is_null() ? Value() : Value::Number(node.text());
}

}  // namespace

Result<bootstrap::FilesSpec> ToFilesSpec(const Value& attributes) {
  bootstrap::FilesSpec spec;
  const Value& version = attributes["version"];
  spec.components = {
      .version = version.is_null() ? release::EmbeddedVersion().ToString() : version.AsString(),
      .embedded = attributes["embedded_manifests"].AsBool(),
      .manifests_path = attributes["manifests_path"].AsString(),
      .options = ToComponentsOptions(attributes)};
  const Duration interval = TRY(ParseDuration(attributes["interval"].AsString()));
  spec.sync = {.namespace_name = attributes["namespace"].AsString(),
               .path = attributes["path"].AsString(),
               .secret_name = attributes["secret_name"].AsString(),
               .interval = interval,
               .recurse_submodules = attributes["recurse_submodules"].AsBool(),
               .multitenant = attributes["multitenant"].AsBool(),
               .git_repository_spec = tf::ToNode(attributes["git_repository_spec"]),
               .kustomization_spec = tf::ToNode(attributes["kustomization_spec"])};
  spec.kustomization_override = attributes["kustomization_override"].AsString();
  spec.additional_files = attributes["additional_files"].AsStringMap();
  return spec;
}

Value FromFilesSpec(const bootstrap::FilesSpec& spec) {
  const manifests::ComponentsOptions& options = spec.components.options;
  return Value::Map({{"version", spec.components.version},
                     {"namespace", spec.sync.namespace_name},
                     {"components", SetOrNull(options.components)},
                     {"components_extra", SetOrNull(options.components_extra)},
                     {"cluster_domain", options.cluster_domain},
                     {"registry", options.registry},
                     {"image_pull_secret", TextOrNull(options.image_pull_secret)},
                     {"log_level", options.log_level},
                     {"network_policy", options.network_policy},
                     {"watch_all_namespaces", options.watch_all_namespaces},
                     {"toleration_keys", SetOrNull(options.toleration_keys)},
                     {"multitenant", TrueOrNull(options.multitenant)},
                     {"shards", SetOrNull(options.shards)},
                     {"path", TextOrNull(spec.sync.path)},
                     {"secret_name", spec.sync.secret_name},
                     {"interval", FormatDuration(spec.sync.interval)},
                     {"recurse_submodules", TrueOrNull(spec.sync.recurse_submodules)},
                     {"git_repository_spec", FromNode(spec.sync.git_repository_spec)},
                     {"kustomization_spec", FromNode(spec.sync.kustomization_spec)},
                     {"kustomization_override", TextOrNull(spec.kustomization_override)}});
}

}  // namespace flux::provider
