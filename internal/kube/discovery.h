// Finding out how a cluster serves a kind, in as few requests as will do.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "internal/kube/resource.h"
#include "internal/kube/transport.h"

namespace flux::kube {

// Safe to share between threads. `transport` must outlive it.
class Discovery {
 public:
  explicit Discovery(Transport& transport) : transport_(transport) {}

  // From what is known, or else as Refresh(). A miss is not remembered, since a CRD may yet come.
  Result<Resource> Resolve(const Context& context, std::string_view api_version,
                           std::string_view kind);
  // Asks the server about the groups that `api_version` can mean. kNotFound if none serves the
  // kind, and kInvalid if several do.
  Result<Resource> Refresh(const Context& context, std::string_view api_version,
                           std::string_view kind);
  // Asks the server. See Client::NamespacedKinds().
  Result<std::vector<Resource>> NamespacedKinds(const Context& context);
  void Learn(const Node& crd);

 private:
  // Each gives a group's versions in the server's order of preference.
  Result<std::vector<Resource>> FetchVersion(const Context& context, std::string_view api_version);
  Result<std::vector<Resource>> FetchGroup(const Context& context, std::string_view group,
                                           std::string_view kind);
  Result<std::vector<Resource>> FetchEverything(const Context& context);

  Transport& transport_;
  std::mutex mutex_;
  std::vector<Resource> learnt_;
  std::map<std::string, std::vector<Resource>, std::less<>> fetched_;  // by the API version asked
};

std::unexpected<Error> NotServed(std::string_view api_version, std::string_view kind);

// "/api/v1" or "/apis/GROUP/VERSION".
std::string PathOfVersion(std::string_view api_version);

}  // namespace flux::kube
