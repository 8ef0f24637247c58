#include "internal/forecast/found_syncs.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "internal/cluster/objects.h"
#include "internal/document/yaml.h"
#include "internal/forecast/flux_build.h"
#include "internal/kustomize/build.h"
#include "internal/manifests/paths.h"

namespace flux::forecast {
namespace {

using Syncs = std::vector<std::shared_ptr<const FoundSync>>;

// Notes whether a build has looked at anything outside one directory.
class WatchedFiles final : public FileView {
 public:
  WatchedFiles(const FileView& files, std::string directory)
      : files_(files), directory_(std::move(directory)) {}

  Result<Kind> Stat(std::string_view path) const override { return files_.Stat(Note(path)); }
  Result<std::string> Read(std::string_view path) const override { return files_.Read(Note(path)); }
  Result<std::vector<std::string>> List(std::string_view path) const override {
    return files_.List(Note(path));
  }

  bool stayed_inside() const { return stayed_inside_; }

 private:
  std::string_view Note(std::string_view path) const {
    if (!IsWithin(path, directory_)) stayed_inside_ = false;
    return path;
  }

  const FileView& files_;
  const std::string directory_;
  mutable std::atomic<bool> stayed_inside_ = true;
};

class Memory {
 public:
  using Key = std::pair<std::string, std::string>;  // a directory's content id, and its path

  std::optional<Syncs> Recall(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = found_.find(key);
    return found == found_.end() ? std::nullopt : std::optional(found->second);
  }

  void Remember(Key key, Syncs syncs) {
    const std::lock_guard lock(mutex_);
    found_.emplace(std::move(key), std::move(syncs));
  }

 private:
  std::mutex mutex_;
  std::map<Key, Syncs> found_;
};

// Builds a Flux directory for its two sync objects. The components take long to build, and a fleet
// has many copies, so they are left out unless the directory's patches need them.
Result<std::vector<Node>> BuildSyncObjects(const Context& context, const FileView& files,
                                           const std::string& directory) {
  const MemoryFiles small(files, {{JoinPath(directory, manifests::kComponentsFile), ""}});
  for (const FileView* view : {static_cast<const FileView*>(&small), &files}) {
    auto built =
        TRY(IfItBuilds(kustomize::Build(context, *view, directory, kustomize::kControllerOptions)));
    if (built) return std::move(built->objects);
  }
  const std::string path = JoinPath(directory, manifests::kSyncFile);
  return document::ParseYaml(files.Read(path).value_or(""), path).value_or(std::vector<Node>());
}

class Search {
 public:
  Search(const Context& context, const FileView& files, const std::string& own_directory)
      : context_(context), files_(files), own_directory_(own_directory) {}

  // Adds the syncs in and below `directory`. Returns whether they follow from its content alone.
  Result<bool> Visit(const std::string& directory, int depth = 0) {
    static Memory memory;
    TRY(context_.Check());
    if (depth > kMaxDepth) return true;
    Memory::Key key{IsWithin(own_directory_, directory) ? "" : files_.ContentId(directory),
                    directory};
    if (const std::optional<Syncs> known = memory.Recall(key)) {
      found_.insert(found_.end(), known->begin(), known->end());
      return true;
    }
    const std::ptrdiff_t first = std::ssize(found_);
    bool is_self_contained = true;
    for (const std::string& name : TRY(files_.List(directory))) {
      const std::string path = JoinPath(directory, name);
      if (name == manifests::kSyncFile && directory != own_directory_) {
        is_self_contained &= TRY(Add(directory));
      } else if (!name.ends_with(".yaml") && TRY(files_.Stat(path)) == FileView::Kind::kDirectory) {
        is_self_contained &= TRY(Visit(path, depth + 1));
      }
    }
    if (is_self_contained && !key.first.empty())
      memory.Remember(std::move(key), {found_.begin() + first, found_.end()});
    return is_self_contained;
  }

  Syncs TakeFound() { return std::move(found_); }

 private:
  static constexpr int kMaxDepth = 200;  // keeps an absurd repository off the stack

  Result<bool> Add(const std::string& directory) {
    const WatchedFiles watched(files_, directory);
    const std::vector<Node> objects = TRY(BuildSyncObjects(context_, watched, directory));
    const std::string ns = directory.substr(directory.rfind('/') + 1);
    found_.push_back(std::make_shared<FoundSync>(
        FoundSync{directory, cluster::FindObject(objects, cluster::SourceRef(ns)),
                  cluster::FindObject(objects, cluster::RootRef(ns))}));
    return watched.stayed_inside();
  }

  const Context& context_;
  const FileView& files_;
  const std::string& own_directory_;
  Syncs found_;
};

}  // namespace

Result<Syncs> FindOtherSyncs(const Context& context, const FileView& files,
                             const std::string& own_directory) {
  Search search(context, files, own_directory);
  TRY(search.Visit(""));
  return search.TakeFound();
}

}  // namespace flux::forecast
