// Files and environment variables that last for one test.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "internal/base/local_files.h"
#include "internal/base/os/files.h"
#include "tests/support/result_matchers.h"

namespace flux::test {

// Tests whose stand-in for a program is a shell script are skipped there.
inline constexpr bool kIsWindows = std::filesystem::path::preferred_separator != '/';

class ScratchDirectory {
 public:
  ScratchDirectory() = default;
  ScratchDirectory(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  // Returns the file's path.
  std::string Write(const std::string& name, std::string_view content) const {
    std::string file = path_ + "/" + name;
    Must(WritePrivateFile(file, content));
    return file;
  }

 private:
  std::string path_ = Must(os::CreateUniqueDirectory(::testing::TempDir() + "scratch-"));
};

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    Set(value.c_str());
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable() { Set(old_ ? old_->c_str() : nullptr); }

 private:
  // Null removes the variable.
  void Set(const char* value) const;

  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace flux::test
