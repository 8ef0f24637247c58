#include "internal/git/tree_view.h"

#include <mutex>

#include "internal/base/strings.h"

namespace flux::git {
namespace {

constexpr int kMaxLinks = 40;

class TreeView final : public FileView {
 public:
  TreeView(std::string root, ObjectReader read, Links links)
      : root_{TreeEntry::kDirectory, std::move(root)}, read_(std::move(read)), links_(links) {}

  Result<Kind> Stat(std::string_view path) const override { return KindOf(TRY(Find(path))); }

  Result<std::string> Read(std::string_view path) const override {
    const TreeEntry* entry = TRY(Find(path));
    if (KindOf(entry) != Kind::kFile)
      return Fail(ErrorCode::kNotFound, "there is no file {}", Quote(path));
    return While(Quote(path), read_(entry->id, ObjectType::kBlob));
  }

  Result<std::vector<std::string>> List(std::string_view path) const override {
    const TreeEntry* entry = TRY(Find(path));
    if (KindOf(entry) != Kind::kDirectory) {
      return Fail(ErrorCode::kNotFound, "there is no directory {}", Quote(path));
    }
    std::vector<std::string> names;
    if (entry->kind() == TreeEntry::kSubmodule) return names;
    const Tree* tree = TRY(Load(entry->id));
    for (const auto& [name, child] : *tree) {
      if (!IsLeftOut(child)) names.push_back(name);
    }
    return names;
  }

  // A link that is followed may lead out of the directory, to files that its tree does not name.
  std::string ContentId(std::string_view directory) const override {
    if (links_ == Links::kFollowed) return "";
    const TreeEntry* entry = Find(directory).value_or(nullptr);
    return entry != nullptr && entry->kind() == TreeEntry::kDirectory ? entry->id : "";
  }

  Result<std::string> SubmoduleAt(std::string_view path) const {
    Trail trail = {&root_};
    int links = 0;
    TRY(Walk(path, trail, links));
    return trail.back()->kind() == TreeEntry::kSubmodule ? trail.back()->id : "";
  }

 private:
  // The directories from the root down to where a lookup has got to.
  using Trail = std::vector<const TreeEntry*>;

  static Kind KindOf(const TreeEntry* entry) {
    if (entry == nullptr) return Kind::kMissing;
    return entry->kind() == TreeEntry::kFile ? Kind::kFile : Kind::kDirectory;
  }

  bool IsLeftOut(const TreeEntry& entry) const {
    return links_ == Links::kLeftOut && entry.kind() == TreeEntry::kLink;
  }

  // Null if there is nothing at `path`.
  Result<const TreeEntry*> Find(std::string_view path) const {
    Trail trail = {&root_};
    int links = 0;
    const Result<bool> found = Walk(path, trail, links);
    if (!found) return While<const TreeEntry*>(Quote(path), std::unexpected(found.error()));
    return *found ? trail.back() : nullptr;
  }

  Result<bool> Walk(std::string_view path, Trail& trail, int& links) const {
    for (const std::string_view name : Split(path, '/')) {
      if (name.empty() || name == ".") continue;
      if (trail.back()->kind() != TreeEntry::kDirectory) return false;
      if (name == "..") {
        if (trail.size() == 1) return Fail(ErrorCode::kInvalid, "it leads out of the repository");
        trail.pop_back();
        continue;
      }
      const Tree* tree = TRY(Load(trail.back()->id));
      const auto child = tree->find(name);
      if (child == tree->end() || IsLeftOut(child->second)) return false;
      if (child->second.kind() != TreeEntry::kLink) {
        trail.push_back(&child->second);
        continue;
      }
      if (++links > kMaxLinks) {
        return Fail(ErrorCode::kInvalid, "its symbolic links form a loop, or number more than {}",
                    kMaxLinks);
      }
      const std::string target = TRY(read_(child->second.id, ObjectType::kBlob));
      if (target.starts_with('/'))
        return Fail(ErrorCode::kInvalid, "it leads out of the repository");
      if (!TRY(Walk(target, trail, links))) return false;
    }
    return true;
  }

  Result<const Tree*> Load(const std::string& id) const {
    {
      const std::lock_guard lock(mutex_);
      if (const auto known = trees_.find(id); known != trees_.end()) return &known->second;
    }
    const std::string content = TRY(read_(id, ObjectType::kTree));
    Tree tree = TRY(ParseTree(content));
    const std::lock_guard lock(mutex_);
    return &trees_.emplace(id, std::move(tree)).first->second;
  }

  TreeEntry root_;
  ObjectReader read_;
  Links links_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Tree> trees_;  // only grows, so pointers into it stay valid
};

}  // namespace

std::shared_ptr<const FileView> ViewTree(std::string root, ObjectReader read, Links links) {
  return std::make_shared<TreeView>(std::move(root), std::move(read), links);
}

std::function<Result<std::string>(std::string_view)> SubmoduleFinder(std::string root,
                                                                     ObjectReader read) {
  const auto view = std::make_shared<TreeView>(std::move(root), std::move(read), Links::kLeftOut);
  return [view](std::string_view path) { return view->SubmoduleAt(path); };
}

}  // namespace flux::git
