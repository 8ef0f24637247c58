#include "internal/git/objects.h"

#include <git2.h>
#include <git2/sys/mempack.h>

#include <charconv>

#include "internal/base/c_handle.h"
#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/git/address.h"
#include "internal/git/libgit2.h"

namespace flux::git {

Result<Tree> ParseTree(std::string_view content) {
  Tree tree;
  while (!content.empty()) {
    // Each entry is "MODE NAME", a zero byte and a raw id.
    const size_t space = content.find(' ');
    const size_t end = content.find('\0');
    int mode = 0;
    if (end == std::string_view::npos || space >= end ||
        content.size() - end <= GIT_OID_SHA1_SIZE ||
        std::from_chars(content.begin(), &content[space], mode, 8).ptr != &content[space]) {
      return Fail(ErrorCode::kFailed, "a tree in the repository is malformed");
    }
    tree.emplace(content.substr(space + 1, end - space - 1),
                 TreeEntry{mode, HexEncode(content.substr(end + 1, GIT_OID_SHA1_SIZE))});
    content.remove_prefix(end + 1 + GIT_OID_SHA1_SIZE);
  }
  return tree;
}

std::string FormatTree(const Tree& tree) {
  // Git sorts a directory as if its name ended in a slash.
  std::map<std::string, const Tree::value_type*> sorted;
  for (const auto& item : tree) {
    sorted[item.first + (item.second.kind() == TreeEntry::kDirectory ? "/" : "")] = &item;
  }
  std::string content;
  for (const auto& [key, item] : sorted) {
    git_oid id;
    git_oid_fromstr(&id, item->second.id.c_str());
    content += fmt::format("{:o} {}{}", item->second.mode, item->first, '\0');
    content.append(reinterpret_cast<const char*>(id.id), GIT_OID_SHA1_SIZE);
  }
  return content;
}

Result<CommitLinks> ParseCommit(std::string_view content) {
  CommitLinks links;
  for (std::string_view line : Split(content.substr(0, content.find("\n\n")), '\n')) {
    if (links.tree.empty() && ConsumePrefix(line, "tree ")) {
      links.tree = line;
    } else if (ConsumePrefix(line, "parent ") && IsObjectId(line)) {
      links.parents.emplace_back(line);
    } else {
      break;
    }
  }
  if (!IsObjectId(links.tree)) return Fail(ErrorCode::kFailed, "the commit is malformed");
  return links;
}

Result<std::string> ObjectId(const Object& object) {
  InitialiseLibgit2();
  git_oid id;
  TRY(Libgit2Status(git_odb_hash(&id, object.content.data(), object.content.size(),
                                 static_cast<git_object_t>(object.type))));
  return git_oid_tostr_s(&id);
}

Result<std::string> BuildPack(const std::vector<Object>& objects) {
  InitialiseLibgit2();
  git_odb* database = nullptr;
  TRY(Libgit2Status(git_odb_new(&database)));
  const CHandle<git_odb, git_odb_free> database_owner(database);
  git_odb_backend* memory = nullptr;
  TRY(Libgit2Status(git_mempack_new(&memory)));
  TRY(Libgit2Status(git_odb_add_backend(database, memory, 1)));
  git_repository* repository = nullptr;
  TRY(Libgit2Status(git_repository_wrap_odb(&repository, database)));
  const CHandle<git_repository, git_repository_free> repository_owner(repository);
  git_packbuilder* builder = nullptr;
  TRY(Libgit2Status(git_packbuilder_new(&builder, repository)));
  const CHandle<git_packbuilder, git_packbuilder_free> builder_owner(builder);
  for (const auto& [type, content] : objects) {
    git_oid id;
    TRY(Libgit2Status(git_odb_write(&id, database, content.data(), content.size(),
                                    static_cast<git_object_t>(type))));
    TRY(Libgit2Status(git_packbuilder_insert(builder, &id, nullptr)));
  }
  git_buf pack = GIT_BUF_INIT;
  const CHandle<git_buf, git_buf_dispose> pack_owner(&pack);
  TRY(Libgit2Status(git_packbuilder_write_buf(&pack, builder)));
  return std::string(pack.ptr, pack.size);
}

}  // namespace flux::git
