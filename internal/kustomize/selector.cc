#include "internal/kustomize/selector.h"

#include <re2/re2.h>

#include <utility>

namespace flux::kustomize {
namespace {

// Text that every whole match of a regular expression starts with.
std::string_view LiteralPrefix(std::string_view expression) {
  if (expression.find_first_of("|)") != std::string_view::npos) return "";
  const size_t end = expression.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-:");
  if (end == std::string_view::npos) return expression;
  // What follows may make the last character optional.
  return expression.substr(0, end == 0 ? 0 : end - 1);
}

}  // namespace

Result<Pattern> Pattern::Compile(const std::string& expression) {
  Pattern pattern;
  pattern.compiled_ = std::make_shared<const RE2>(expression, RE2::Quiet);
  if (pattern.compiled_->ok()) return pattern;
  return Fail(ErrorCode::kInvalid, "invalid regular expression: {}", pattern.compiled_->error());
}

bool Pattern::Matches(std::string_view text) const {
  return !compiled_ || RE2::PartialMatch(text, *compiled_);
}

Result<Selector> Selector::Parse(const Node& fields) {
  Selector selector;
  for (const auto& [key, pattern] : {std::pair("group", &selector.group_),
                                     {"version", &selector.version_},
                                     {"kind", &selector.kind_},
                                     {"name", &selector.name_},
                                     {"namespace", &selector.namespace_}}) {
    if (fields[key].text().empty()) continue;
    *pattern = TRY(While(key, Pattern::Compile("^(?:" + fields[key].text() + ")$")));
    selector.has_id_ = true;
  }
  for (const auto& [key, parsed] : {std::pair("labelSelector", &selector.labels_),
                                    {"annotationSelector", &selector.annotations_}}) {
    *parsed = TRY(While(key, document::LabelSelector::Parse(fields[key].text())));
  }
  selector.name_prefix_ = LiteralPrefix(fields["name"].text());
  return selector;
}

bool Selector::MatchesKind(const Gvk& gvk) const {
  return kind_.Matches(gvk.kind) && group_.Matches(gvk.group) && version_.Matches(gvk.version);
}

bool Selector::MatchesId(const ResourceId& id) const {
  return MatchesKind(id.gvk) && name_.Matches(id.name) && namespace_.Matches(id.ns);
}

bool Selector::MatchesMetadata(const Node& object) const {
  const Node& metadata = object["metadata"];
  return labels_.Matches(metadata["labels"]) && annotations_.Matches(metadata["annotations"]);
}

bool Selector::Selects(const Resource& resource) const {
  if (!MatchesMetadata(resource.object) || !MatchesKind(Gvk::FromObject(resource.object))) {
    return false;
  }
  const std::vector<ResourceId> ids = resource.AllIds();
  const ResourceId& original = ids.front();
  const ResourceId& current = ids.back();
  return (name_.Matches(original.name) || name_.Matches(current.name)) &&
         (namespace_.Matches(original.EffectiveNamespace()) ||
          namespace_.Matches(current.EffectiveNamespace()));
}

}  // namespace flux::kustomize
