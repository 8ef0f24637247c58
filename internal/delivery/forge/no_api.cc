// host = "none": the provider pushes the branch, and someone else opens and merges the request.
#include "internal/delivery/forge/hosts.h"

namespace flux::delivery::forge {
namespace {

class NoApi final : public Forge {
 public:
  bool has_api() const override { return false; }
  Status CheckAccess(const Context& /*context*/) override { return {}; }

  Result<std::optional<PullRequest>> FindOpen(const Context& /*context*/,
                                              const std::string& /*head*/) override {
    return std::nullopt;
  }
  Result<std::optional<PullRequest>> FindLastClosed(const Context& /*context*/,
                                                    const std::string& /*head*/) override {
    return std::nullopt;
  }
  Result<PullRequest> Get(const Context& /*context*/, int64_t /*number*/) override { return {}; }

  Result<PullRequest> Open(const Context& /*context*/, const Draft& /*draft*/) override {
    return {};
  }
  Status Update(const Context& /*context*/, int64_t /*number*/, const Draft& /*draft*/) override {
    return {};
  }
  Status Close(const Context& /*context*/, int64_t /*number*/,
               const std::string& /*body*/) override {
    return {};
  }
  Status AddLabels(const Context& /*context*/, int64_t /*number*/,
                   const std::set<std::string>& /*labels*/) override {
    return {};
  }

  Result<std::string> TryAutoMerge(const Context& /*context*/, int64_t /*number*/,
                                   const std::string& /*commit*/) override {
    return "there is no API to ask";
  }
  Result<std::vector<std::string>> ListFailedChecks(const Context& /*context*/,
                                                    const std::string& /*commit*/) override {
    return {};
  }
};

}  // namespace

std::unique_ptr<Forge> NewForgeWithoutApi() { return std::make_unique<NoApi>(); }

}  // namespace flux::delivery::forge
