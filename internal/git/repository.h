#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "internal/base/cancellable_mutex.h"
#include "internal/git/commit_queue.h"
#include "internal/git/object_store.h"
#include "internal/git/receive_pack.h"
#include "internal/git/upload_pack.h"

namespace flux::git {

// What every way of reaching one URL has in common.
struct SharedState {
  explicit SharedState(const PackCache& packs) : cache(packs), store(packs) {}

  const PackCache cache;
  ObjectStore store;
  CancellableMutex fetches{
      "another fetch from the repository"};  // so that no commit is fetched twice
  CommitQueue commits;
};

// One connection to a server, and the objects fetched over it. Safe to share between threads,
// which take turns on the connection. All but Push() retry what may clear, with Patience.
class Repository {
 public:
  Repository(std::unique_ptr<Transport> transport, std::shared_ptr<SharedState> shared)
      : transport_(std::move(transport)),
        upload_pack_(*transport_, shared->cache),
        shared_(std::move(shared)) {}

  // Callers that wait for the connection together share one listing.
  Result<Refs> ListRefs(const Context& context, const std::vector<std::string>& prefixes);
  // Asks the server where the next commit on the branch `ref` would start.
  Result<BranchPosition> FindBranch(const Context& context, const std::string& ref);
  // What FindBranch() or a push last showed, with no I/O. Others may have pushed since.
  std::optional<BranchPosition> RecallBranch(const std::string& ref);
  void ForgetBranch(const std::string& ref) { Remember(ref, std::nullopt); }

  // Fetches the commit and its files, unless they are here.
  Result<CommitLinks> ReadCommit(const Context& context, const std::string& commit);
  // An object among the files of `commit`. Fetches it if it was left out, or has been damaged.
  Result<std::string> ReadObject(const Context& context, const std::string& commit,
                                 const std::string& id, ObjectType type);
  // Fetches `depth` generations of commits, without their files if the server allows.
  Status FetchHistory(const Context& context, const std::string& commit, int depth);

  // As SendPush(), with the objects of `top` and the drafts below it. `top` may be null. What was
  // pushed need not be fetched afterwards.
  PushOutcome Push(const Context& context, RefUpdate update, const Draft* top);
  Status CheckWriteAccess(const Context& context);
  Result<std::string> KnownHosts(const Context& context, OutdatedPins outdated);
  void ConnectEarly() const { transport_->ConnectEarly(); }

  SharedState& shared() { return *shared_; }

 private:
  struct Listing {
    TimePoint begun;
    Refs refs;
  };

  // Calls `attempt` while holding the connection, and again if the connection is lost.
  template <typename Attempt>
  auto OnConnection(const Context& context, const Attempt& attempt) -> decltype(attempt());

  // The caller holds the connection. Lists anew unless a listing has begun since `asked`.
  Result<Refs> ListSince(const Context& context, const std::vector<std::string>& prefixes,
                         TimePoint asked);
  void Remember(const std::string& ref, std::optional<BranchPosition> position);
  Result<bool> CanAskFor(const Context& context, const std::string& object);

  // The caller of these holds `shared_->fetches`.
  Status FetchSnapshot(const Context& context, const std::string& commit);
  Status Fetch(const Context& context, FetchRequest request, const std::string& completes);

  // Guards the three members that follow.
  CancellableMutex connection_{"another request to the Git server"};
  std::unique_ptr<Transport> transport_;
  UploadPack upload_pack_;
  std::map<std::vector<std::string>, Listing> listings_;
  const std::shared_ptr<SharedState> shared_;

  std::mutex positions_mutex_;
  std::map<std::string, std::optional<BranchPosition>> positions_;
};

}  // namespace flux::git
