// Git's objects. An id is always 40 hexadecimal digits.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"

namespace flux::git {

// The numbers are those of Git's packs.
enum class ObjectType { kCommit = 1, kTree = 2, kBlob = 3 };

struct Object {
  ObjectType type;
  std::string content;
};

// The content of an object that is expected to have this type.
using ObjectReader = std::function<Result<std::string>(const std::string& id, ObjectType type)>;

struct TreeEntry {
  static constexpr int kDirectory = 040000;
  static constexpr int kFile = 0100000;
  static constexpr int kLink = 0120000;
  static constexpr int kSubmodule = 0160000;

  int mode = 0;
  std::string id;

  // One of the constants above: the mode without its permissions.
  int kind() const { return mode & 0170000; }
  bool operator==(const TreeEntry&) const = default;
};

using Tree = std::map<std::string, TreeEntry, std::less<>>;

struct CommitLinks {
  std::string tree;
  std::vector<std::string> parents;
};

// A commit that has been made here, and may never reach the server.
struct Draft {
  std::string commit;
  std::map<std::string, Object> objects;  // those that it adds, by id
  std::shared_ptr<const Draft> parent;    // null if its parent is on the server
  std::string base;  // the nearest of its ancestors that is on the server; may be empty
};

// libgit2 reads trees and commits only from a repository that has every object they name, which a
// shallow, filtered fetch does not give.
Result<Tree> ParseTree(std::string_view content);
std::string FormatTree(const Tree& tree);
Result<CommitLinks> ParseCommit(std::string_view content);

Result<std::string> ObjectId(const Object& object);
Result<std::string> BuildPack(const std::vector<Object>& objects);

}  // namespace flux::git
