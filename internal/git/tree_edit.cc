#include "internal/git/tree_edit.h"

#include "internal/base/strings.h"

namespace flux::git {
namespace {

constexpr size_t kMaxPathBytes = 4096;
constexpr int kNewFileMode = 0100644;

// Paths relative to one directory, to their new content or to null for a removal.
using Edits = std::map<std::string_view, const std::string*>;

// Includes the spellings that Windows and macOS take for the same folder.
bool NamesGitDirectory(std::string_view name) {
  name = name.substr(0, name.find(':'));
  name = name.substr(0, name.find_last_not_of(". ") + 1);
  return EqualsIgnoringCase(name, ".git") || EqualsIgnoringCase(name, "git~1");
}

Status CheckPath(std::string_view path) {
  if (path.size() > kMaxPathBytes) {
    return Fail(ErrorCode::kInvalid, "a path is longer than {} bytes", kMaxPathBytes);
  }
  if (path.empty() || HasControlCharacter(path) || CleanPath(path).value_or("") != path) {
    return Fail(ErrorCode::kInvalid, "{} is not a plain path inside the repository", Quote(path));
  }
  const std::string slashed = ReplaceAll(path, "\\", "/");
  for (const std::string_view name : Split(slashed, '/')) {
    if (NamesGitDirectory(name)) return Fail(ErrorCode::kInvalid, "{} is inside .git", Quote(path));
  }
  return {};
}

class Editor {
 public:
  explicit Editor(const ObjectReader& read) : read_(read) {}

  // The directory's new id, which is empty if nothing is left in it and it is not the root.
  Result<std::string> Edit(const std::string& id, const std::string& path, const Edits& edits) {
    Tree before;
    if (!id.empty()) {
      const std::string content = TRY(read_(id, ObjectType::kTree));
      before = TRY(ParseTree(content));
    }
    Tree tree = before;
    std::map<std::string, Edits> directories;
    Edits writes;
    // Removals come first and writes last, so a file and a directory can change places.
    for (const auto& [relative, content] : edits) {
      const auto parts = Cut(relative, "/");
      const std::string name(parts ? parts->first : relative);
      const int kind = KindAt(tree, name);
      if (kind == TreeEntry::kLink || kind == TreeEntry::kSubmodule) {
        return Fail(ErrorCode::kInvalid, "cannot change {}, since {} is a {}",
                    Quote(JoinPath(path, relative)), Quote(JoinPath(path, name)),
                    kind == TreeEntry::kLink ? "symbolic link" : "submodule");
      }
      if (parts) {
        directories[name].emplace(parts->second, content);
      } else if (content != nullptr) {
        writes.emplace(relative, content);
      } else if (kind == TreeEntry::kFile) {
        tree.erase(name);
      }
    }
    for (const auto& [name, inner] : directories) TRY(EditDirectory(tree, path, name, inner));
    for (const auto& [name, content] : writes) TRY(Write(tree, path, std::string(name), *content));
    if (tree == before) return id;
    if (tree.empty() && !path.empty()) return "";
    new_objects.push_back({ObjectType::kTree, FormatTree(tree)});
    return ObjectId(new_objects.back());
  }

  std::vector<Object> new_objects;

 private:
  static int KindAt(const Tree& tree, std::string_view name) {
    const auto entry = tree.find(name);
    return entry == tree.end() ? 0 : entry->second.kind();
  }

  Status EditDirectory(Tree& tree, const std::string& parent, const std::string& name,
                       const Edits& edits) {
    const std::string path = JoinPath(parent, name);
    const int kind = KindAt(tree, name);
    const std::string id =
        TRY(Edit(kind == TreeEntry::kDirectory ? tree[name].id : "", path, edits));
    if (id.empty()) {
      if (kind == TreeEntry::kDirectory) tree.erase(name);
      return {};
    }
    if (kind == TreeEntry::kFile) {
      return Fail(ErrorCode::kInvalid, "cannot write below {}, since it is a file", Quote(path));
    }
    tree[name] = {TreeEntry::kDirectory, id};
    return {};
  }

  Status Write(Tree& tree, const std::string& parent, const std::string& name,
               const std::string& content) {
    if (KindAt(tree, name) == TreeEntry::kDirectory) {
      return Fail(ErrorCode::kInvalid, "cannot write {}, since it is a directory",
                  Quote(JoinPath(parent, name)));
    }
    Object blob{ObjectType::kBlob, content};
    const std::string id = TRY(ObjectId(blob));
    TreeEntry& entry = tree.try_emplace(name, TreeEntry{.mode = kNewFileMode}).first->second;
    if (std::exchange(entry.id, id) != id) new_objects.push_back(std::move(blob));
    return {};
  }

  const ObjectReader& read_;
};

}  // namespace

Result<EditedTree> EditTree(const std::string& root, const FileChanges& changes,
                            const ObjectReader& read) {
  Edits edits;
  for (const auto& [path, content] : changes) {
    TRY(CheckPath(path));
    edits.emplace(path, content ? &*content : nullptr);
  }
  Editor editor(read);
  std::string new_root = TRY(editor.Edit(root, "", edits));
  return EditedTree{std::move(new_root), std::move(editor.new_objects)};
}

}  // namespace flux::git
