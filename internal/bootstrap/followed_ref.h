// The ref that the cluster really follows. A patch can make it differ from the branch that we push.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "internal/bootstrap/repository.h"

namespace flux::bootstrap {

// A GitRepository's spec.ref, reduced to the one field that source-controller obeys.
struct RefChoice {
  enum class Kind : uint8_t { kBranch, kTag, kSemver, kName, kCommit };

  static RefChoice Of(const Node& source);
  // `branch "development"`.
  std::string ToString() const;
  bool IsBranch(std::string_view branch) const;
  bool operator==(const RefChoice&) const = default;

  Kind kind = Kind::kBranch;
  std::string value;
};

// Whether two GitRepositories fetch the same ref from the same URL.
bool FollowSameRef(const Node& source, const Node& other);

// The host and the path, which a repository's HTTPS and SSH addresses have in common.
std::string RepositoryKey(std::string_view address);
// Whether an address is of the repository that we push to.
bool IsOurAddress(const GitSettings& settings, std::string_view address);

// The commit that a GitRepository's URL and ref name now.
Result<git::Snapshot> ReadFollowedCommit(const Task& task, const Repository& repository,
                                         const Node& source);
// The same for a live one, or else the commit that it last fetched. It contacts no server that the
// provider has no settings for, since one that Flux is leaving may well be gone.
Result<git::Snapshot> ReadPresentCommit(const Task& task, const Repository& repository,
                                        const Node& source);

struct FollowedRef {
  RefChoice ref;
  std::string url;
  // It is the branch that we commit to, so it will hold exactly what we push.
  bool is_our_branch = false;
  // Whether this machine has read the very URL that the cluster uses.
  bool reachable_from_here = false;
  // Null, with no snapshot, if this machine cannot read it.
  std::shared_ptr<git::Remote> remote;
  git::Snapshot snapshot;
  std::string directory;  // of Flux's files

  // `branch "development" of ssh://git@example.com/fleet.git`.
  std::string ToString() const;

  // Whether a revision, as Flux spells it, is the snapshot's commit, one that came after it, or a
  // tip that has replaced it and has the same files in `directory`.
  Result<bool> Accepts(const Context& context, std::string_view revision) const;
};

// Refuses a ref that does not exist, and warns of one that cannot be read from here. `ours` is what
// our branch holds, or will hold.
Result<FollowedRef> FindFollowedRef(const Task& task, const Repository& repository,
                                    const Spec& spec, const Node& source,
                                    const git::Snapshot& ours);

}  // namespace flux::bootstrap
