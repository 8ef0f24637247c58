#include "internal/kustomize/field_config.h"

#include <algorithm>
#include <utility>

#include "internal/kustomize/order.h"
#include "internal/kustomize/shapes.h"

namespace flux::kustomize {
namespace {

// Sorts positions rather than the items, which keeps this cheap to compile.
template <typename T>
void SortByKind(std::vector<T>& items, Gvk T::* gvk) {
  std::multimap<Gvk, size_t, decltype(&KindComesFirst)> positions(KindComesFirst);
  for (size_t i = 0; i < items.size(); ++i) positions.emplace(items[i].*gvk, i);
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (const auto& [kind, i] : positions) sorted.push_back(std::move(items[i]));
  items = std::move(sorted);
}

}  // namespace

FieldSpecs FieldConfig::For(std::string_view key) const {
  const auto found = specs.find(key);
  return found != specs.end() ? found->second : FieldSpecs();
}

void FieldConfig::Sort() {
  for (auto& [key, list] : specs) SortByKind(list, &FieldSpec::gvk);
  SortByKind(name_references, &NameReference::target);
}

Status FieldConfig::Merge(const FieldConfig& other) {
  for (const auto& [key, list] : other.specs) TRY(While(key, MergeFieldSpecs(specs[key], list)));
  for (const NameReference& reference : other.name_references) {
    const auto same = std::ranges::find(name_references, reference.target, &NameReference::target);
    if (same == name_references.end()) {
      name_references.push_back(reference);
    } else {
      TRY(While("nameReference", MergeFieldSpecs(same->referrers, reference.referrers)));
    }
  }
  Sort();
  return {};
}

Result<FieldConfig> ReadFieldConfig(const Source& source) {
  Node settings = TRY(ReadSettings(source));
  TRY(Conform(settings, "Configuration", source.name));
  FieldConfig config;
  for (const auto& [key, list] : settings.members()) {
    if (key != "nameReference") config.specs[key] = ToFieldSpecs(list);
  }
  for (const Node& reference : settings["nameReference"].items()) {
    config.name_references.push_back(
        {Gvk::FromFields(reference), ToFieldSpecs(reference["fieldSpecs"])});
  }
  config.Sort();
  return config;
}

Status MergeInto(SharedFieldConfig& config, const SharedFieldConfig& other) {
  if (other == DefaultFieldConfig() && (!config || config == other)) {
    config = other;
    return {};
  }
  FieldConfig merged = config ? *config : FieldConfig();
  TRY(merged.Merge(*other));
  config = std::make_shared<const FieldConfig>(std::move(merged));
  return {};
}

}  // namespace flux::kustomize
