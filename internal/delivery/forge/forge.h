// A forge is a Git host's API for pull requests, which GitLab calls merge requests.
//
// To add a host, implement Forge in a file of its own, and add it to the table in hosts.cc.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "internal/base/context.h"

namespace flux::delivery::forge {

struct PullRequest {
  enum class State : uint8_t { kOpen, kMerged, kClosed };

  int64_t number = 0;
  std::string url;  // of its page. It is empty if the host has no API
  State state = State::kOpen;
  std::string base;  // the branch that it is to be merged into
  std::string body;
  std::set<std::string> labels;
  // Only Forge::Get() is sure to set this. Gitea also sets it while it is still testing the merge.
  bool has_conflict = false;
};

// What the provider writes into a request.
struct Draft {
  std::string head;  // the branch that has the change
  std::string base;
  std::string title;
  std::string body;
};

// One repository's requests. For one thread at a time. Calls wait out rate limits, and retry what
// may clear by itself. A rejected token is kUnauthenticated, and one without the right kForbidden.
class Forge {
 public:
  virtual ~Forge() = default;

  // False if there is no API, so that the branch is all that there is of a request.
  virtual bool has_api() const { return true; }

  // Whether the token can read the repository's requests. Writes nothing.
  virtual Status CheckAccess(const Context& context) = 0;

  // These two pass over requests from a fork's branch of the same name. The second includes merged
  // requests, and may miss one that was closed long ago.
  virtual Result<std::optional<PullRequest>> FindOpen(const Context& context,
                                                      const std::string& head) = 0;
  virtual Result<std::optional<PullRequest>> FindLastClosed(const Context& context,
                                                            const std::string& head) = 0;
  virtual Result<PullRequest> Get(const Context& context, int64_t number) = 0;

  virtual Result<PullRequest> Open(const Context& context, const Draft& draft) = 0;
  virtual Status Update(const Context& context, int64_t number, const Draft& draft) = 0;
  virtual Status Close(const Context& context, int64_t number, const std::string& body) = 0;
  // Keeps the request's other labels, and creates any that the repository lacks.
  virtual Status AddLabels(const Context& context, int64_t number,
                           const std::set<std::string>& labels) = 0;

  // Asks the host to merge the request once its checks pass, provided that its branch is still at
  // `commit`. Returns "" if the host has agreed, or else its reason, which may clear.
  virtual Result<std::string> TryAutoMerge(const Context& context, int64_t number,
                                           const std::string& commit) = 0;
  // The names of the checks that have failed for `commit`.
  virtual Result<std::vector<std::string>> ListFailedChecks(const Context& context,
                                                            const std::string& commit) = 0;
};

}  // namespace flux::delivery::forge
