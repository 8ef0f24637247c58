#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/document/node.h"

namespace flux::manifests {

// Remembers the objects in the files of releases, so that each file is parsed once however many
// resources render it. Files are known by their text, since a local release can be edited during a
// run. Safe to share between threads.
class ParsedFiles {
 public:
  // As document::ParseYaml(). A failure is not remembered.
  Result<std::vector<document::Node>> Parse(const std::string& text, std::string_view name);

  size_t size() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<document::Node>, std::less<>> objects_;
};

}  // namespace flux::manifests
