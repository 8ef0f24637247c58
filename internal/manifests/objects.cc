#include "internal/manifests/objects.h"

#include <algorithm>
#include <array>

#include "internal/base/encoding.h"
#include "internal/base/format.h"
#include "internal/base/strings.h"
#include "internal/kustomize/selector.h"
#include "internal/manifests/identity.h"
#include "internal/manifests/options.h"

namespace flux::manifests {

using document::Node;

namespace {

void CollectImages(const Node& node, StringSet& images) {
  for (const auto& [key, value] : node.members()) {
    if (key != "containers" && key != "initContainers") {
      CollectImages(value, images);
      continue;
    }
    for (const Node& container : value.items()) {
      if (container["image"].is_string()) images.insert(container["image"].text());
    }
  }
}

// The values of the label and of the annotation.
std::array<std::string_view, 2> Marks(const Node& object, std::string_view name) {
  const std::string key = fmt::format("kustomize.toolkit.fluxcd.io/{}", name);
  return {object["metadata"]["labels"][key].text(), object["metadata"]["annotations"][key].text()};
}

bool IsMarked(const Node& object, std::string_view name, std::string_view value) {
  return std::ranges::any_of(
      Marks(object, name), [&](std::string_view mark) { return EqualsIgnoringCase(mark, value); });
}

// What substitution finds in an object, whose keys and values it reads alike.
struct Uses {
  bool changes = false;
  StringSet required;

  void Scan(const Node& node) {
    Scan(node.text());
    for (const Node& item : node.items()) Scan(item);
    for (const auto& [key, value] : node.members()) {
      Scan(key);
      Scan(value);
    }
  }

  void Scan(const std::string& text) {
    std::string_view rest = text;
    while (const auto dollar = Cut(rest, "$")) {
      rest = dollar->second;
      if (ConsumePrefix(rest, "$")) {
        changes = true;  // "$$" is an escape, and becomes "$"
      } else if (ConsumePrefix(rest, "{")) {
        changes = true;
        NoteVariable(rest);
      }
    }
  }

  // `expression` is what follows "${".
  void NoteVariable(std::string_view expression) {
    constexpr std::string_view kNameCharacters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    ConsumePrefix(expression, "#");
    const std::string_view name =
        expression.substr(0, expression.find_first_not_of(kNameCharacters));
    expression.remove_prefix(name.size());
    for (const std::string_view gives_default : {"=", ":=", ":-", ":+", ":?"}) {
      if (expression.starts_with(gives_default)) return;
    }
    if (!name.empty()) required.emplace(name);
  }
};

Uses UsesOf(const Node& object) {
  Uses uses;
  // Unlike the other directives, this one is case-sensitive.
  if (!IsCrd(object) && std::ranges::count(Marks(object, "substitute"), "disabled") == 0) {
    uses.Scan(object);
  }
  return uses;
}

}  // namespace

std::vector<std::string> Images(std::span<const Node> objects) {
  StringSet images;
  for (const Node& object : objects) {
    if (!IsCrd(object)) CollectImages(object["spec"], images);
  }
  return {images.begin(), images.end()};
}

Directives DirectivesOf(const Node& object) {
  const bool skip = IsMarked(object, "reconcile", "disabled") || IsMarked(object, "ssa", "Ignore");
  return {.skip = skip,
          .if_not_present = IsMarked(object, "ssa", "IfNotPresent"),
          .prune = !skip && !IsMarked(object, "prune", "disabled"),
          .force = IsMarked(object, "force", "enabled")};
}

std::vector<std::string> IgnoredPointers(const Node& object, const Node& kustomization) {
  std::vector<std::string> pointers;
  for (const Node& rule : kustomization["spec"]["ignore"].items()) {
    const Result<kustomize::Selector> target = kustomize::Selector::Parse(rule["target"]);
    if (!target || !target->MatchesId(kustomize::ResourceId::Of(object)) ||
        !target->MatchesMetadata(object)) {
      continue;
    }
    for (const Node& path : rule["paths"].items()) pointers.push_back(path.AsString());
  }
  return pointers;
}

bool IsSopsEncrypted(const Node& object) {
  if (KindOf(object) != "Secret") return !object["sops"]["mac"].is_null();
  // The controller refuses to apply a Secret with any such stanza until it has been decrypted.
  if (object.Find("sops") != nullptr) return true;
  // It also decrypts the files that a secretGenerator reads, which leave no stanza.
  return std::ranges::any_of(object["data"].members(), [](const Node::Member& entry) {
    return Base64Decode(entry.value.text()).value_or("").contains("ENC[AES256_GCM,");
  });
}

bool SubstitutesVariables(const Node& kustomization) {
  const Node& post_build = kustomization["spec"]["postBuild"];
  return !post_build["substitute"].members().empty() ||
         !post_build["substituteFrom"].items().empty() ||
         post_build["substituteStrategy"].text() == "Always";
}

bool NeedsSubstitution(const Node& object) { return UsesOf(object).changes; }

std::vector<std::string> RequiredVariables(const Node& object) {
  const StringSet required = UsesOf(object).required;
  return {required.begin(), required.end()};
}

}  // namespace flux::manifests
