#include "internal/tf/diagnostics.h"

#include <algorithm>

#include "internal/base/strings.h"

namespace flux::tf {

Path::Path(const char* names) {
  for (const std::string_view name : Split(names, '.')) {
    if (!name.empty()) steps_.push_back({Step::Kind::kAttribute, std::string(name)});
  }
}

Path Path::Attribute(std::string_view name) const {
  return Then({Step::Kind::kAttribute, std::string(name)});
}

Path Path::Key(std::string_view key) const { return Then({Step::Kind::kKey, std::string(key)}); }

Path Path::Index(size_t index) const {
  return Then({Step::Kind::kIndex, "", static_cast<int64_t>(index)});
}

Path Path::Then(Step step) const {
  Path longer = *this;
  longer.steps_.push_back(std::move(step));
  return longer;
}

std::string Path::ToString() const {
  std::string text;
  for (const Step& step : steps_) {
    if (step.kind == Step::Kind::kAttribute) {
      text.append(text.empty() ? "" : ".").append(step.name);
    } else {
      text += fmt::format(
          "[{}]", step.kind == Step::Kind::kKey ? Quote(step.name) : std::to_string(step.index));
    }
  }
  return text;
}

void Diagnostics::AddError(std::string summary, std::string detail, Path path) {
  all_.push_back(
      {Diagnostic::Severity::kError, std::move(summary), std::move(detail), std::move(path)});
}

void Diagnostics::AddError(const Error& error, std::string_view fallback_summary, Path path) {
  AddError(error.summary.empty() ? std::string(fallback_summary) : error.summary, error.message,
           std::move(path));
}

void Diagnostics::AddWarning(std::string summary, std::string detail, Path path) {
  all_.push_back(
      {Diagnostic::Severity::kWarning, std::move(summary), std::move(detail), std::move(path)});
}

bool Diagnostics::HasError() const {
  return std::ranges::count(all_, Diagnostic::Severity::kError, &Diagnostic::severity) > 0;
}

}  // namespace flux::tf
