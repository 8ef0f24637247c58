// Files and environment variables that last for one test.
#pragma once

#include <ftw.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

#include "internal/base/local_files.h"
#include "tests/support/result_matchers.h"

namespace flux::test {

class ScratchDirectory {
 public:
  ScratchDirectory() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    const auto remove = [](const char* path, const struct stat*, int, FTW*) {
      return std::remove(path);
    };
    nftw(path_.c_str(), remove, 8, FTW_DEPTH | FTW_PHYS);
  }

  const std::string& path() const { return path_; }
  // Returns the file's path.
  std::string Write(const std::string& name, std::string_view content) const {
    std::string file = path_ + "/" + name;
    Must(WritePrivateFile(file, content));
    return file;
  }

 private:
  std::string path_ = ::testing::TempDir() + "scratch-XXXXXX";
};

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace flux::test
