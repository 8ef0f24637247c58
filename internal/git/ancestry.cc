#include "internal/git/ancestry.h"

#include <set>

namespace flux::git {
namespace {

enum class Reach { kYes, kNo, kUnknown };

Result<std::vector<std::string>> ParentsOf(ObjectStore& store, const std::string& commit) {
  const std::string content = TRY(store.Read(commit, ObjectType::kCommit));
  return TRY(ParseCommit(content)).parents;
}

// Follows parents through the commits that have been fetched.
Reach Search(ObjectStore& store, const std::string& from, const std::string& target) {
  Reach otherwise = Reach::kNo;
  // Nothing at or behind the target's own parents can descend from it.
  const std::vector<std::string> floor =
      ParentsOf(store, target).value_or(std::vector<std::string>());
  std::set<std::string> seen(floor.begin(), floor.end());
  if (!seen.insert(from).second) return otherwise;
  std::vector<std::string> queue = {from};
  for (size_t next = 0; next < queue.size(); ++next) {
    if (queue[next] == target) return Reach::kYes;
    const auto parents = ParentsOf(store, queue[next]);
    if (!parents) {
      otherwise = Reach::kUnknown;
      continue;
    }
    for (const std::string& parent : *parents) {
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
