#include "internal/manifests/parsed_files.h"

#include <utility>

#include "internal/document/yaml.h"

namespace flux::manifests {

Result<std::vector<document::Node>> ParsedFiles::Parse(const std::string& text,
                                                       std::string_view name) {
  std::unique_lock lock(mutex_);
  auto found = objects_.find(text);
  if (found == objects_.end()) {
    std::vector<document::Node> objects = TRY(document::ParseYaml(text, name));
    found = objects_.emplace(text, std::move(objects)).first;
  }
  // An entry never changes or goes, so it is copied without the lock.
  lock.unlock();
  return found->second;
}

size_t ParsedFiles::size() const {
  const std::scoped_lock lock(mutex_);
  return objects_.size();
}

}  // namespace flux::manifests
