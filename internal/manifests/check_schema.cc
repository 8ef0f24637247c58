#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/manifests/check_parts.h"
#include "internal/manifests/crd.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/suggest.h"

namespace flux::manifests {
namespace {

using document::Node;

// A field, or "field=value" for one of an enum's values, that Flux 2.0 did not have.
struct Addition {
  std::string_view kind;
  std::string_view field;
  int minor;
};

constexpr auto kAdditions = std::to_array<Addition>({
    {"Bucket", "apiVersion=source.toolkit.fluxcd.io/v1", 4},
    {"OCIRepository", "apiVersion=source.toolkit.fluxcd.io/v1", 6},
    {"GitRepository", "spec.proxySecretRef", 1},
    {"GitRepository", "spec.verify.mode=HEAD", 1},
    {"GitRepository", "spec.verify.mode=Tag", 1},
    {"GitRepository", "spec.verify.mode=TagAndHEAD", 1},
    {"GitRepository", "spec.provider", 4},
    {"GitRepository", "spec.provider=github", 5},
    {"GitRepository", "spec.sparseCheckout", 6},
    {"GitRepository", "spec.serviceAccountName", 7},
    {"GitRepository", "spec.provider=aws", 9},
    {"Kustomization", "spec.namePrefix", 3},
    {"Kustomization", "spec.nameSuffix", 3},
    {"Kustomization", "spec.deletionPolicy", 5},
    {"Kustomization", "spec.healthCheckExprs", 5},
    {"Kustomization", "spec.decryption.serviceAccountName", 6},
    {"Kustomization", "spec.deletionPolicy=WaitForTermination", 6},
    {"Kustomization", "spec.dependsOn.readyExpr", 7},
    {"Kustomization", "spec.ignoreMissingComponents", 7},
    {"Kustomization", "spec.kubeConfig.configMapRef", 7},
    {"Kustomization", "spec.sourceRef.kind=ExternalArtifact", 7},
    {"Kustomization", "spec.buildMetadata", 9},
    {"Kustomization", "spec.ignore", 9},
    {"Kustomization", "spec.postBuild.substituteStrategy", 9},
});

// In OpenAPI's words.
std::string_view TypeOf(const Node& node) {
  constexpr std::array<std::string_view, 7> kNames = {"null",   "boolean", "integer", "number",
                                                      "string", "array",   "object"};
  return kNames[static_cast<size_t>(node.type())];
}

struct Place {
  std::string path;   // "spec.dependsOn[0].name"
  std::string field;  // "spec.dependsOn.name"

  Place Member(std::string_view key) const {
    return {fmt::format("{}.{}", path, key), fmt::format("{}.{}", field, key)};
  }
  Place Item(size_t index) const { return {fmt::format("{}[{}]", path, index), field}; }
};

// Knows the parts of OpenAPI that these CRDs use, but for their CEL rules.
class Validator {
 public:
  Validator(const Node& object, const release::Version& version, std::vector<Finding>& findings)
      : object_(object), version_(version), findings_(findings) {}

  void Check(const Node& value, const Node& schema, const Place& place) {
    const std::string& type = schema["type"].text();
    if (type.empty() || schema["x-kubernetes-preserve-unknown-fields"].AsBool()) return;
    if (type != TypeOf(value) && (type != "number" || TypeOf(value) != "integer")) {
      const bool needs_quotes = type == "string" && !value.text().empty();
      Report(fmt::format("{} must be of type {}, not {}.{}", place.path, type, TypeOf(value),
                         needs_quotes ? " Put the value in quotes." : ""));
      return;
    }
    if (value.is_map()) CheckMembers(value, schema, place);
    if (value.is_string()) CheckText(value, schema, place);
    for (size_t i = 0; i < value.items().size(); ++i) {
      Check(value.items()[i], schema["items"], place.Item(i));
    }
  }

  void ReportUnserved() {
    const Node& api_version = object_["apiVersion"];
    if (ReportIfNewer({"apiVersion", "apiVersion"}, api_version)) return;
    Report(fmt::format("Flux {} does not serve {}.", version_.ToString(), api_version.text()));
  }

 private:
  void Report(std::string_view problem) {
    findings_.push_back({.summary = fmt::format("The root {} is not valid", KindOf(object_)),
                         .detail = fmt::format("{}: {}", Describe(object_), problem)});
  }

  void CheckMembers(const Node& map, const Node& schema, const Place& place) {
    for (const auto& [key, value] : map.members()) {
      const Node* member = schema["properties"].Find(key);
      if (member == nullptr) member = schema.Find("additionalProperties");
      if (member == nullptr) {
        ReportUnknown(key, value, schema, place);
      } else if (!value.is_null()) {  // the API server drops a null
        Check(value, *member, place.Member(key));
      }
    }
    for (const Node& required : schema["required"].items()) {
      const std::string& key = required.text();
      if (map[key].is_null() && schema["properties"][key].Find("default") == nullptr) {
        Report(fmt::format("{} is required.", place.Member(key).path));
      }
    }
  }

  void ReportUnknown(const std::string& key, const Node& value, const Node& schema,
                     const Place& parent) {
    const Place place = parent.Member(key);
    if (ReportIfNewer(place, value)) return;
    std::vector<std::string_view> known;
    for (const Node::Member& property : schema["properties"].members()) {
      known.push_back(property.key);
    }
    Report(fmt::format("{} has no field {}. {}", parent.path, Quote(key), Suggest(key, known)));
  }

  void CheckText(const Node& value, const Node& schema, const Place& place) {
    const std::string& text = value.text();
    const std::vector<Node>& allowed = schema["enum"].items();
    if (!allowed.empty() && std::ranges::count(allowed, value) == 0 &&
        !ReportIfNewer(place, value)) {
      std::vector<std::string_view> choices(allowed.size());
      std::ranges::transform(allowed, choices.begin(), &Node::text);
      Report(fmt::format("{} cannot be {}. {}", place.path, Quote(text), Suggest(text, choices)));
    }
    // The value is not shown, since a URL can hold a password.
    const std::string& pattern = schema["pattern"].text();
    if (const RE2 expression(pattern, RE2::Quiet);
        expression.ok() && !RE2::PartialMatch(text, expression)) {
      Report(fmt::format("{} must match {}", place.path, pattern));
    }
    const int64_t length = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
    if (const int64_t least = schema["minLength"].AsInt(); length < least) {
      Report(fmt::format("{} must have a length of at least {}.", place.path, least));
    }
    if (const int64_t most = schema["maxLength"].AsInt(length); length > most) {
      Report(fmt::format("{} must have a length of at most {}.", place.path, most));
    }
  }

  // Says whether a later release has the field with this value.
  bool ReportIfNewer(const Place& place, const Node& value) {
    const std::string with_value = fmt::format("{}={}", place.field, value.text());
    const Addition* needed = nullptr;
    for (const Addition& addition : kAdditions) {
      const bool matches = addition.field == place.field || addition.field == with_value;
      if (addition.kind == KindOf(object_) && matches) needed = &addition;
    }
    if (needed == nullptr || version_ >= release::Version{2, needed->minor, 0}) return false;
    Report(fmt::format(
        "{}{} needs Flux v2.{}.0 or later, and this is {}. Raise the version attribute.",
        place.path, needed->field == with_value ? " = " + Quote(value.text()) : "", needed->minor,
        version_.ToString()));
    return true;
  }

  const Node& object_;
  const release::Version& version_;
  std::vector<Finding>& findings_;
};

}  // namespace

void CheckSchema(const Node& object, std::span<const Node> objects, const release::Version& version,
                 std::vector<Finding>& findings) {
  const Node* crd = FindCrdOf(object, objects);
  if (crd == nullptr) return;
  Validator validator(object, version, findings);
  const Node& api = CrdVersion(*crd, VersionOf(object));
  if (!api["served"].AsBool()) {
    validator.ReportUnserved();
    return;
  }
  validator.Check(object["spec"], api["schema"]["openAPIV3Schema"]["properties"]["spec"],
                  {"spec", "spec"});
}

}  // namespace flux::manifests
