#include "internal/tf/schema.h"

#include <algorithm>

#include "internal/tf/walk.h"

namespace flux::tf {
namespace {

Value StoredValue(const Site& site) {
  if (site.attribute.write_only) return {};
  const bool defaulted = site.value().is_null() && site.attribute.computed;
  return defaulted ? site.attribute.default_value : site.value();
}

// Terraform refuses a plan in which an unknown entry of a map could hold a write-only value. Such
// an entry becomes an object of unknown attributes, whose write-only ones can then be null.
Value ExpandUnknownEntries(const Attribute& attribute, Value map) {
  if (attribute.type.kind() != Type::Kind::kMap ||
      std::ranges::none_of(attribute.nested, &Attribute::write_only))
    return map;
  Value expanded;
  for (const Attribute& nested : attribute.nested) expanded.Put(nested.name, Value::Unknown());
  for (const auto& [key, entry] : Value::Members(map.members())) {
    if (entry.is_unknown()) map.Put(key, expanded);
  }
  return map;
}

}  // namespace

Schema::Schema(std::string description, Attributes attributes)
    : description_(std::move(description)),
      attributes_(std::move(attributes)),
      type_(ObjectType(attributes_)) {}

Value Schema::Stored(const Value& value) const {
  return Rewrite(attributes_, value, Value(), StoredValue);
}

Value Schema::Effective(const Value& value) const {
  return Rewrite(attributes_, value, Value(), [](const Site& site) {
    return site.value().is_null() ? site.attribute.default_value : site.value();
  });
}

Value Schema::Planned(const Value& config, const Value& prior) const {
  return Rewrite(attributes_, config, prior, [](const Site& site) {
    Value stored = ExpandUnknownEntries(site.attribute, StoredValue(site));
    if (!stored.is_null() || !site.attribute.computed) return stored;
    return site.other_object.is_null() ? Value::Unknown() : site.other_value();
  });
}

std::vector<Path> Schema::Replacements(const Value& prior, const Value& planned) const {
  std::vector<Path> paths;
  if (prior.is_null() || planned.is_null()) return paths;
  Visit(attributes_, planned, prior, [&](const Site& site) {
    if (site.attribute.requires_replace && site.value() != site.other_value()) {
      paths.push_back(site.path);
    }
  });
  return paths;
}

Schema Schema::Identity() const {
  Attributes identifying;
  for (const Attribute& attribute : attributes_) {
    if (attribute.identifies) identifying.push_back(attribute);
  }
  return {"", std::move(identifying)};
}

}  // namespace flux::tf
