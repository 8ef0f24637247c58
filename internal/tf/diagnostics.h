// What the user is told: errors and warnings, each optionally pointing at an attribute.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"

namespace flux::tf {

// A place in a value: Path("objects").Index(0).Attribute("kind"). Empty means the whole.
class Path {
 public:
  struct Step {
    enum class Kind : uint8_t { kAttribute, kKey, kIndex };
    Kind kind;
    std::string name;
    int64_t index = 0;
  };

  Path() = default;
  // Attribute names, joined by dots: "git.ssh.private_key".
  Path(const char* names);

  [[nodiscard]] Path Attribute(std::string_view name) const;
  [[nodiscard]] Path Key(std::string_view key) const;
  [[nodiscard]] Path Index(size_t index) const;

  const std::vector<Step>& steps() const { return steps_; }
  // As a configuration would write it: controllers["all"].args[0]
  std::string ToString() const;

 private:
  Path Then(Step step) const;

  std::vector<Step> steps_;
};

struct Diagnostic {
  enum class Severity : uint8_t { kError, kWarning };
  Severity severity;
  std::string summary;
  std::string detail;
  Path path;
};

// Not safe to share between threads.
class Diagnostics {
 public:
  void AddError(std::string summary, std::string detail, Path path = {});
  // The error's own headline is used if it has one.
  void AddError(const Error& error, std::string_view fallback_summary, Path path = {});
  void AddWarning(std::string summary, std::string detail, Path path = {});

  bool HasError() const;
  const std::vector<Diagnostic>& all() const { return all_; }

 private:
  std::vector<Diagnostic> all_;
};

}  // namespace flux::tf
