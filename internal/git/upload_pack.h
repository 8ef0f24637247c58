// Listing refs and fetching packs, in versions 0 and 2 of Git's protocol: see gitprotocol-pack(5)
// and gitprotocol-v2(5). libgit2's own client has only version 0, so it can neither ask for a few
// refs out of many nor leave large files on the server.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "internal/git/advertisement.h"
#include "internal/git/pack_cache.h"

namespace flux::git {

struct FetchRequest {
  std::string object;
  int depth = 1;  // generations of commits; 0 for an object that is not a commit
  // Commits whose files need not be sent. Nothing is claimed about their history.
  std::vector<std::string> haves;
  std::string filter;  // used if the server allows it
};

struct FetchOutcome {
  Status status;
  bool filter_refused = false;  // the server advertises filters, but does not allow this one
};

// For one thread at a time. `transport` must outlive it.
class UploadPack {
 public:
  using PackSink = std::function<Status(std::string_view)>;

  explicit UploadPack(Transport& transport, PackCache cache = {"", ""})
      : transport_(transport), cache_(std::move(cache)) {}

  Result<Refs> ListRefs(const Context& context, const std::vector<std::string>& prefixes);

  // Whether Fetch() can ask for `object` itself. If not, it asks for every branch and tag instead,
  // and so finds the object only if `depth` reaches it. Some servers tell only by refusing, so the
  // answer can change once a Fetch() has failed with kNotFound.
  Result<bool> CanAskFor(const Context& context, std::string_view object);
  // Streams a pack, which may be thin, to `sink`. kNotFound if the server has no such object.
  FetchOutcome Fetch(const Context& context, const FetchRequest& request, const PackSink& sink);

  // Ends a run of the service that knows only the refs of the time when it began.
  void EndUnlessReusable();

 private:
  Status Start(const Context& context);
  bool TakesWant(std::string_view object) const;
  // Nothing if the cache's note that the server speaks version 2 is missing or seems wrong.
  Result<std::optional<Advertisement>> ListWithoutGreeting(
      const Context& context, const std::vector<std::string>& prefixes);
  Result<Advertisement> List(const Context& context, const std::vector<std::string>& prefixes);
  Result<std::vector<std::string>> ChooseWants(const Context& context, const std::string& object);
  // Sets `server_error` to the server's own explanation of a failure, if it gives one.
  Status DownloadPack(const Context& context, FetchRequest request, const PackSink& sink,
                      std::string& server_error);

  Transport& transport_;
  const PackCache cache_;
  bool may_skip_greeting_ = true;
  // Objects that no ref points at, and that the server would not send when asked for them.
  std::set<std::string, std::less<>> not_tips_;
  std::string
      last_unanswered_;  // the object of the last Fetch(), if that got no pack and no reason
  std::optional<Service> service_;  // kept while it can take another request
};

}  // namespace flux::git
