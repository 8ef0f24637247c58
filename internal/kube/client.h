// The Kubernetes API, over objects of any kind.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "internal/base/context.h"
#include "internal/kube/object.h"
#include "internal/kube/rejection.h"
#include "internal/kube/resource.h"

namespace flux::kube {

// How many independent requests to send at once. They share one connection and one round trip, and
// the rate limit still paces them.
inline constexpr size_t kParallelRequests = 64;

// With `metadata_only`, in any of these options, an object comes back with apiVersion, kind and
// metadata alone. That spares the server and the wire a CRD's schema, or a Secret's values.
struct GetOptions {
  bool metadata_only = false;
};

struct ListQuery {
  std::string api_version;
  std::string kind;
  std::string ns;              // empty: every namespace
  std::string label_selector;  // "app=web,tier in (a,b)"
  std::string field_selector;  // "involvedObject.name=web"
  bool metadata_only = false;
  size_t max_items = 0;  // stop once this many are kept; 0: list them all
  // These two run as each page arrives, so that a long list is never in memory whole. One chooses
  // the items to return, and the other cuts those down.
  std::function<bool(const Node&)> keep;
  void (*trim)(Node&) = nullptr;
};

struct ApplyOptions {
  std::string manager;  // required
  bool dry_run = false;
  bool metadata_only = false;
  // If given, receives the server's reasons for rejecting the object. It is left empty otherwise.
  Rejection* rejection = nullptr;
};

struct PatchOptions {
  std::string manager;
  std::string subresource;  // such as "status"
  bool metadata_only = false;
};

struct ServerVersion {
  int major = 0;
  int minor = 0;
  std::string text;  // "v1.33.2-eks-1234"
};

// Safe to share between threads. Each request waits its turn in the cluster's token bucket, and a
// fault that may clear is retried a few times. An error names the action and the object, and never
// holds a Secret's values. Its code is:
//   kNotFound         no such object, or the cluster does not serve the kind
//   kUnauthenticated  401
//   kForbidden        403; the message names the user, the verb and the resource
//   kConflict         409
//   kInvalid          400, 413 or 422, or an object that does not fit its schema
//   kUnavailable      the server cannot be reached, or kept answering 429 or 5xx
//   kProxyRefused     the server cannot be reached through the proxy, and a retry will not help
class Client {
 public:
  virtual ~Client() = default;

  // The API server's URL, which identifies the cluster.
  virtual const std::string& address() const = 0;

  virtual Result<Node> Get(const Context& context, const ObjectRef& ref,
                           const GetOptions& options = {}) = 0;
  // Reads every page. Each item has its apiVersion and kind.
  virtual Result<std::vector<Node>> List(const Context& context, const ListQuery& query) = 0;
  // Server-side apply, which takes fields from other managers. This, Patch() and Create() return
  // the object as the server then holds it.
  virtual Result<Node> Apply(const Context& context, const Node& object,
                             const ApplyOptions& options) = 0;
  // A merge patch (RFC 7386).
  virtual Result<Node> Patch(const Context& context, const ObjectRef& ref, const Node& patch,
                             const PatchOptions& options = {}) = 0;
  virtual Result<Node> Create(const Context& context, const Node& object) = 0;
  // Starts the deletion; finalizers may keep the object for a while, and its dependants go later.
  virtual Status Delete(const Context& context, const ObjectRef& ref) = 0;

  // Asks the server once.
  virtual Result<ServerVersion> Version(const Context& context) = 0;
  // Costs no request for a built-in kind, a learnt one, or one that was resolved before. So success
  // does not prove that the cluster serves the kind now.
  virtual Result<Resource> Resolve(const Context& context, std::string_view api_version,
                                   std::string_view kind) = 0;
  // One version of each kind whose objects are deleted with their namespace.
  virtual Result<std::vector<Resource>> NamespacedKinds(const Context& context) = 0;
  // Notes the kinds that the CRDs among `objects` define, which saves discovering them.
  virtual void LearnKinds(std::span<const Node> objects) = 0;

  // Makes every later read ask the server. That is always so, except with ShareReads().
  virtual void StopSharingReads() {}
};

}  // namespace flux::kube
