// Checking a configuration against the rules that its attributes declare.
#include "internal/tf/schema.h"
#include "internal/tf/walk.h"

namespace flux::tf {
namespace {

class SiteChecker {
 public:
  SiteChecker(const Site& site, Diagnostics& diagnostics)
      : site_(site), name_(site.path.ToString()), diagnostics_(diagnostics) {}

  void Check() {
    if (site_.value().is_null() && site_.attribute.required) {
      Report("Missing required attribute", fmt::format("`{}` must be set, and not null.", name_));
    }
    if (!site_.value().has_value()) return;
    CheckSiblings();
    CheckNestedObjects();
    for (const Validator& validator : site_.attribute.validators) Apply(validator);
  }

 private:
  void CheckSiblings() {
    for (const std::string& sibling : site_.attribute.conflicts_with) {
      if (!site_.object[sibling].has_value()) continue;
      Report("Conflicting attributes",
             fmt::format("`{}` cannot be set together with `{}`. Remove one.", name_, sibling));
    }
    for (const std::string& sibling : site_.attribute.needs) {
      if (!site_.object[sibling].is_null()) continue;
      Report("Missing required attribute",
             fmt::format("`{}` needs `{}` to be set as well.", name_, sibling));
    }
  }

  void CheckNestedObjects() {
    if (site_.attribute.nested.empty() || site_.attribute.type.kind() == Type::Kind::kObject)
      return;
    for (const Value& element : Elements()) {
      if (!element.is_null()) continue;
      Report("Invalid attribute value", fmt::format("`{}` must not contain null.", name_));
    }
  }

  void Apply(const Validator& validator) {
    switch (validator.target) {
      case Validator::Target::kWhole:
        return ApplyTo(site_.value(), validator, "");
      case Validator::Target::kEachElement:
        for (const Value& element : Elements()) ApplyTo(element, validator, "Each element of ");
        return;
      case Validator::Target::kEachKey:
        for (const auto& [key, member] : site_.value().members()) {
          ApplyTo(key, validator, "Each key of ");
        }
        return;
    }
  }

  void ApplyTo(const Value& value, const Validator& validator, std::string_view part) {
    if (value.is_null() || !value.IsWhollyKnown()) return;
    const Status status = validator.check(value);
    if (status) return;
    std::string detail = fmt::format("{}`{}` must be {}", part, name_, validator.requirement);
    if (!site_.sensitive) detail.append(": ").append(status.error().message);
    if (!detail.ends_with('.')) detail += '.';
    Report("Invalid attribute value", std::move(detail));
  }

  std::vector<Value> Elements() const {
    std::vector<Value> elements = site_.value().items();
    for (const auto& [key, member] : site_.value().members()) elements.push_back(member);
    return elements;
  }

  void Report(std::string summary, std::string detail) {
    diagnostics_.AddError(std::move(summary), std::move(detail), site_.path);
  }

  const Site& site_;
  std::string name_;
  Diagnostics& diagnostics_;
};

}  // namespace

void Schema::Validate(const Value& config, Diagnostics& diagnostics) const {
  Visit(attributes_, config, Value(),
        [&](const Site& site) { SiteChecker(site, diagnostics).Check(); });
}

void Schema::RefuseWriteOnly(const Value& config, Diagnostics& diagnostics) const {
  Visit(attributes_, config, Value(), [&](const Site& site) {
    if (!site.attribute.write_only || site.value().is_null()) return;
    diagnostics.AddError("Write-only attribute not supported",
                         fmt::format("`{}` is write-only, which needs Terraform or OpenTofu 1.11 "
                                     "or later.",
                                     site.path.ToString()),
                         site.path);
  });
}

}  // namespace flux::tf
