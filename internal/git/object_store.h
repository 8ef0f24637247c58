#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/git/objects.h"
#include "internal/git/pack_cache.h"

struct git_odb;

namespace flux::git {

// The objects of one repository that have been fetched, in this run or an earlier one. They stay
// on disk, and each is checked against its id when it is read. Safe to share between threads.
class ObjectStore {
 public:
  // Writes the bytes of one pack to the function that it is given.
  using PackSource = std::function<Status(const std::function<Status(std::string_view)>&)>;

  explicit ObjectStore(PackCache cache) : cache_(std::move(cache)) {}

  // kNotFound if the object is missing or damaged; kInvalid if it has another type or is too large.
  Result<std::string> Read(const std::string& id, ObjectType type);

  // Indexes a pack, which may be thin. `commit`, unless it is empty, is one whose files the store
  // has once the pack is in. If the cache cannot take the pack, `source` is called again.
  Status AddPack(const Context& context, const std::string& commit, const PackSource& source);

  // The commits whose files are here, newest last.
  std::vector<std::string> Snapshots();
  void AddSnapshot(const std::string& commit);

  // Lets Read() find a draft's objects, for as long as anyone holds the draft.
  void AddDraft(const std::shared_ptr<const Draft>& draft);
  // Null unless `commit` is such a draft, and is yet to be pushed.
  std::shared_ptr<const Draft> FindDraft(const std::string& commit);
  // Notes that the push of `top` and the drafts below it is over, however it went.
  void EndDrafts(const Draft* top);

  // Forgets everything, on disk too, after damage has been found.
  void Clear();

 private:
  Result<std::shared_ptr<git_odb>> Database();
  std::vector<std::shared_ptr<const Draft>> Drafts();

  const PackCache cache_;
  std::mutex mutex_;
  // Windows cannot remove these until the database has closed their packs.
  std::vector<TemporaryFolder> folders_in_use_;
  std::shared_ptr<git_odb> database_;  // opened at first use
  std::vector<std::string> snapshots_;
  struct HeldDraft {
    std::weak_ptr<const Draft> draft;
    bool is_pending = true;
  };
  std::vector<HeldDraft> drafts_;
  bool use_earlier_packs_ = true;  // a read-only cache keeps its damage after Clear()
};

}  // namespace flux::git
