#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "internal/base/file_view.h"

namespace flux::forecast {

// A FileView that records which files are read through it. `files` must outlive it.
class ReadLog final : public FileView {
 public:
  explicit ReadLog(const FileView& files) : files_(files) {}

  Result<Kind> Stat(std::string_view path) const override { return files_.Stat(path); }
  Result<std::vector<std::string>> List(std::string_view path) const override {
    return files_.List(path);
  }
  Result<std::string> Read(std::string_view path) const override {
    const std::scoped_lock lock(mutex_);
    paths_.emplace(path);
    return files_.Read(path);
  }

  std::set<std::string> paths() const {
    const std::scoped_lock lock(mutex_);
    return paths_;
  }

 private:
  const FileView& files_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> paths_;
};

}  // namespace flux::forecast
