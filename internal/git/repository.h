#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "internal/base/cancellable_mutex.h"
#include "internal/git/object_store.h"
#include "internal/git/receive_pack.h"
#include "internal/git/upload_pack.h"

namespace flux::git {

// What every way of reaching one URL has in common.
struct SharedState {
  explicit SharedState(PackCache cache) : store(std::move(cache)) {}

  ObjectStore store;
  CancellableMutex fetches{
      "another fetch from the repository"};  // so that no commit is fetched twice
  CancellableMutex commits{"another commit to the repository"};
};

// One connection to a server, and the objects fetched over it. Safe to share between threads,
// which take turns on the connection. All but Push() retry a lost connection.
class Repository {
 public:
  Repository(std::unique_ptr<Transport> transport, std::shared_ptr<SharedState> shared)
      : transport_(std::move(transport)), upload_pack_(*transport_), shared_(std::move(shared)) {}

  // Callers that wait for the connection together share one listing.
  Result<Refs> ListRefs(const Context& context, const std::vector<std::string>& prefixes);

  // Fetches the commit and its files, unless they are here.
  Result<CommitLinks> ReadCommit(const Context& context, const std::string& commit);
  // An object among the files of `commit`. Fetches it if it was left out, or has been damaged.
  Result<std::string> ReadObject(const Context& context, const std::string& commit,
                                 const std::string& id, ObjectType type);
  // Fetches `depth` generations of commits, without their files if the server allows.
  Status FetchHistory(const Context& context, const std::string& commit, int depth);

  // As SendPush(). What was pushed need not be fetched afterwards.
  PushOutcome Push(const Context& context, const RefUpdate& update);
  Status CheckWriteAccess(const Context& context);
  Result<std::string> KnownHosts(const Context& context);

  SharedState& shared() { return *shared_; }

 private:
  struct Listing {
    TimePoint begun;
    Refs refs;
  };

  // Calls `attempt` while holding the connection, and again if the connection is lost.
  template <typename Attempt>
  auto OnConnection(const Context& context, const Attempt& attempt) -> decltype(attempt());

  // The caller of these holds `shared_->fetches`.
  Status FetchSnapshot(const Context& context, const std::string& commit);
  Status Fetch(const Context& context, FetchRequest request, const std::string& completes);

  // Guards the three members that follow.
  CancellableMutex connection_{"another request to the Git server"};
  std::unique_ptr<Transport> transport_;
  UploadPack upload_pack_;
  std::map<std::vector<std::string>, Listing> listings_;
  const std::shared_ptr<SharedState> shared_;
};

}  // namespace flux::git
