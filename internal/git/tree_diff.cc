#include "internal/git/tree_diff.h"

#include <set>

#include "internal/base/file_view.h"

namespace flux::git {
namespace {

struct DirectoryPair {
  std::string path;
  std::string before;
  std::string after;
};

Result<Tree> ReadTree(const std::string& id, const ObjectReader& read) {
  if (id.empty()) return Tree();
  const std::string content = TRY(read(id, ObjectType::kTree));
  return ParseTree(content);
}

bool IsDirectory(const TreeEntry& entry) { return entry.kind() == TreeEntry::kDirectory; }
bool IsLeaf(const TreeEntry& entry) { return !entry.id.empty() && !IsDirectory(entry); }

}  // namespace

Result<std::vector<std::string>> DiffTrees(const std::string& before, const std::string& after,
                                           const ObjectReader& read) {
  std::set<std::string> paths;
  std::vector<DirectoryPair> pending{{"", before, after}};
  while (!pending.empty()) {
    const DirectoryPair pair = std::move(pending.back());
    pending.pop_back();
    Tree old_entries = TRY(ReadTree(pair.before, read));
    Tree new_entries = TRY(ReadTree(pair.after, read));
    for (const auto& [name, entry] : new_entries) old_entries.try_emplace(name);
    for (const auto& [name, old_entry] : old_entries) {
      const TreeEntry& new_entry = new_entries[name];
      if (old_entry == new_entry) continue;
      const std::string path = JoinPath(pair.path, name);
      if (IsLeaf(old_entry) || IsLeaf(new_entry)) paths.insert(path);
      if (IsDirectory(old_entry) || IsDirectory(new_entry)) {
        pending.push_back({path, IsDirectory(old_entry) ? old_entry.id : "",
                           IsDirectory(new_entry) ? new_entry.id : ""});
      }
    }
  }
  return std::vector(paths.begin(), paths.end());
}

}  // namespace flux::git
