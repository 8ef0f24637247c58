#include "provider/common/setup_attributes.h"

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"
#include "provider/common/attribute_names.h"
#include "provider/common/validators.h"

namespace flux::provider {
namespace {

using document::Node;
using tf::StringMap;
using tf::Value;

constexpr const char* kData = "data";
constexpr const char* kWriteOnlyData = "data_wo";
constexpr const char* kDockerConfigType = "kubernetes.io/dockerconfigjson";
constexpr const char* kDockerConfigKey = ".dockerconfigjson";
// Kubernetes' limit for the data of one Secret or ConfigMap.
constexpr size_t kMaxDataBytes = size_t{1} << 20;

tf::Attribute DataAttribute(const char* name, std::string description) {
  return StringMap(name, std::move(description))
      .Validate(tf::EachKey(
          tf::Matches("made of letters, digits, `-`, `_` and `.`", R"([-.\w]{1,253})")));
}

tf::Attribute EntriesAttribute(const char* name, std::string description, tf::Attributes nested) {
  nested.insert(nested.end(),
                {tf::String("namespace",
                            "The object's namespace, if it is not Flux's. The provider creates it "
                            "if it is missing, and never deletes it.")
                     .Validate(DnsLabel()),
                 StringMap("labels", "The object's labels."),
                 StringMap("annotations", "The object's annotations.")});
  return tf::ObjectMap(name, std::move(description), std::move(nested))
      .Validate(tf::EachKey(DnsSubdomain()));
}

const Value& DataOf(const Value& entry) {
  return entry[kData].is_null() ? entry[kWriteOnlyData] : entry[kData];
}

Node ToObject(const char* kind, const std::string& name, const Value& entry,
              const std::string& flux_namespace) {
  const Value& ns = entry["namespace"];
  Node object = cluster::StubOf({"v1", kind, ns.is_null() ? flux_namespace : ns.AsString(), name});
  for (const char* map : {"labels", "annotations"}) {
    for (const auto& [key, value] : entry[map].AsStringMap())
      object.Ensure({"metadata", map, key}) = value;
  }
  object.Ensure({"metadata", "labels", cluster::kSuppliedToLabel}) = flux_namespace;
  const bool is_secret = std::string_view(kind) == "Secret";
  if (is_secret)
    object.Ensure("type") = entry["type"].is_null() ? "Opaque" : entry["type"].AsString();
  for (const auto& [key, value] : DataOf(entry).AsStringMap()) {
    // Go's JSON parser, and so Kubernetes, refuses a byte order mark.
    const std::string_view text = key == kDockerConfigKey ? WithoutBom(value) : value;
    object.Ensure({kData, key}) = is_secret ? Base64Encode(text) : std::string(text);
  }
  return object;
}

Status CheckData(const Value& entry) {
  size_t bytes = 0;
  for (const auto& [key, value] : DataOf(entry).members()) bytes += value.AsString().size();
  if (bytes > kMaxDataBytes) {
    return Fail(ErrorCode::kInvalid, "has {} bytes of data, and Kubernetes allows at most {}",
                bytes, kMaxDataBytes);
  }
  const Value& config = DataOf(entry)[kDockerConfigKey];
  if (entry["type"].AsString() != kDockerConfigType || config.is_unknown() ||
      document::ParseJson(WithoutBom(config.AsString())).value_or(Node()).is_map())
    return {};
  return Fail(ErrorCode::kInvalid,
              "has type {}, so its key {} must hold a Docker configuration in JSON",
              kDockerConfigType, kDockerConfigKey);
}

}  // namespace

AttributeTable SetupAttributes(lifecycle::Spec& spec) {
  return {
      {EntriesAttribute(
          attr::kSecrets,
          "Secrets to keep in the cluster, by name, such as a SOPS key. They are there before Flux "
          "starts, and never go to Git.",
          {DataAttribute(kWriteOnlyData,
                         "The Secret's values. They are not stored in the plan or in state. Each "
                         "plan compares them with the cluster.")
               .WriteOnly()
               .ConflictsWith(kData),
           DataAttribute(kData, "The Secret's values. They are stored in state.").Sensitive(),
           tf::String("type", "The Secret's type.").Fallback("Opaque")})},
      {EntriesAttribute(
          attr::kConfigMaps,
          "ConfigMaps to keep in the cluster, by name, such as the variables of "
          "`postBuild.substituteFrom`. They are there before Flux starts, and never go to Git.",
          {DataAttribute(kData, "The ConfigMap's values.")})},
      {tf::StringList(attr::kPrerequisites,
                      "YAML streams of objects that Flux's controllers need, such as a CNI. Each "
                      "stream is created, and must be ready, before the next. An object is created "
                      "if it is absent, and is never updated or deleted."),
       Field([&spec](const Value& streams) -> Status {
         spec.prerequisites = TRY(manifests::ParsePrerequisites(streams.AsStrings()));
         return {};
       })},
  };
}

std::vector<cluster::SuppliedObject> ToSuppliedObjects(const Value& attributes,
                                                       const std::string& flux_namespace,
                                                       bool has_write_only) {
  std::vector<cluster::SuppliedObject> supplied;
  for (const auto& [name, entry] : attributes[attr::kSecrets].members())
    supplied.push_back({ToObject("Secret", name, entry, flux_namespace),
                        has_write_only || !entry[kData].is_null()});
  for (const auto& [name, entry] : attributes[attr::kConfigMaps].members())
    supplied.push_back({ToObject("ConfigMap", name, entry, flux_namespace)});
  return supplied;
}

Value WriteOnlySecretsOf(const Value& config) {
  Value::Members entries = config[attr::kSecrets].members();
  std::erase_if(entries, [](const auto& entry) { return !entry.second[kData].is_null(); });
  return Value::Map(std::move(entries));
}

void ValidateSetup(const Value& config, tf::Diagnostics& diagnostics) {
  for (const char* attribute : {attr::kSecrets, attr::kConfigMaps}) {
    for (const auto& [name, entry] : config[attribute].members()) {
      const tf::Path path = tf::Path(attribute).Key(name);
      if (const Status checked = CheckData(entry); !checked) {
        diagnostics.AddError("Invalid attribute value",
                             fmt::format("`{}` {}.", path.ToString(), checked.error().message),
                             path);
      }
    }
  }
  // A stream that is not known yet counts as empty, so that the others keep their numbers.
  std::vector<std::string> streams;
  for (const Value& stream : config[attr::kPrerequisites].items())
    streams.push_back(stream.AsString());
  if (const auto parsed = manifests::ParsePrerequisites(streams); !parsed)
    diagnostics.AddError(parsed.error(), "A prerequisite is not valid", attr::kPrerequisites);
}

}  // namespace flux::provider
