#include "internal/git/ancestry.h"

#include <set>

namespace flux::git {
namespace {

enum class Reach { kYes, kNo, kUnknown };

// Follows parents through the commits that have been fetched.
Reach Search(ObjectStore& store, const std::string& from, const std::string& target) {
  Reach otherwise = Reach::kNo;
  std::set<std::string> seen = {from};
  std::vector<std::string> queue = {from};
  for (size_t next = 0; next < queue.size(); ++next) {
    if (queue[next] == target) return Reach::kYes;
    const auto links = ParseCommit(store.Read(queue[next], ObjectType::kCommit).value_or(""));
    if (!links) {
      otherwise = Reach::kUnknown;
      continue;
    }
    for (const std::string& parent : links->parents) {
      if (seen.insert(parent).second) queue.push_back(parent);
    }
  }
  return otherwise;
}

}  // namespace

Result<bool> FindAncestor(const Context& context, Repository& repository, const std::string& commit,
                          const std::string& ancestor) {
  ObjectStore& store = repository.shared().store;
  for (const int depth : {0, 16, 128, 1024}) {
    if (depth > 0) TRY(repository.FetchHistory(context, commit, depth));
    const Reach forward = Search(store, commit, ancestor);
    if (forward != Reach::kUnknown) return forward == Reach::kYes;
    // Usually the reason is that `commit` is the older, which a short look the other way shows.
    if (depth > 0) {
      const Status fetched = repository.FetchHistory(context, ancestor, depth);
      if (FailedWith(fetched, ErrorCode::kNotFound)) return false;
      TRY(fetched);
    }
    if (Search(store, ancestor, commit) == Reach::kYes) return false;
  }
  return false;
}

}  // namespace flux::git
