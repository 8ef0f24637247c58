#include "internal/tf/walk.h"

namespace flux::tf {
namespace {

struct Rewriter {
  Value InObject(const Attributes& attributes, const Value& object, const Value& other,
                 const Path& path, bool sensitive) const {
    if (object.kind() != Value::Kind::kMap) return object;
    // Members that the schema lacks are kept, so that encoding reports the misspelt name.
    Value::Members members = object.members();
    for (const Attribute& attribute : attributes) {
      const Path inner = path.Attribute(attribute.name);
      const Site site{attribute, inner, object, other, sensitive || attribute.sensitive};
      members[attribute.name] = InAttribute(site, rule(site));
    }
    return Value::Map(std::move(members));
  }

  Value InAttribute(const Site& site, const Value& value) const {
    const Attributes& nested = site.attribute.nested;
    const Value& other = site.other_value();
    if (nested.empty() || !value.has_value()) return value;
    if (site.attribute.type.kind() == Type::Kind::kObject) {
      return InObject(nested, value, other, site.path, site.sensitive);
    }
    if (value.is_sequence()) {
      std::vector<Value> items = value.items();
      for (size_t i = 0; i < items.size(); ++i) {
        const Value other_item = i < other.items().size() ? other.items()[i] : Value();
        items[i] = InObject(nested, items[i], other_item, site.path.Index(i), site.sensitive);
      }
      return Value::List(std::move(items));
    }
    Value::Members members = value.members();
    for (auto& [key, member] : members) {
      member = InObject(nested, member, other[key], site.path.Key(key), site.sensitive);
    }
    return Value::Map(std::move(members));
  }

  const std::function<Value(const Site&)>& rule;
};

}  // namespace

Value Rewrite(const Attributes& attributes, const Value& value, const Value& other,
              const std::function<Value(const Site&)>& rule) {
  return Rewriter{rule}.InObject(attributes, value, other, Path(), /*sensitive=*/false);
}

void Visit(const Attributes& attributes, const Value& value, const Value& other,
           const std::function<void(const Site&)>& visit) {
  Rewrite(attributes, value, other, [&](const Site& site) {
    visit(site);
    return site.value();
  });
}

}  // namespace flux::tf
