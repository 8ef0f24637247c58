#include "internal/kube/rest_client.h"

#include <algorithm>
#include <charconv>
#include <mutex>
#include <set>

#include "internal/base/retry.h"
#include "internal/base/strings.h"
#include "internal/base/url.h"
#include "internal/kube/discovery.h"
#include "internal/kube/transport.h"

namespace flux::kube {
namespace {

constexpr size_t kPageSize = 500;
constexpr size_t kTrimmedPageSize = 200;

// What a call is aimed at.
struct Target {
  ObjectRef ref;
  enum class Scope : uint8_t { kObject, kNamespace, kAnyNamespace } scope = Scope::kObject;
};

std::string Accept(bool metadata_only, std::string_view suffix = "") {
  if (!metadata_only) return "application/json";
  return fmt::format(
      "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1,"
      "application/json",
      suffix);
}

// Leaves out parameters with no value.
std::string Query(std::initializer_list<std::pair<std::string_view, std::string_view>> parameters) {
  std::string query;
  for (const auto& [name, value] : parameters) {
    if (value.empty()) continue;
    query += fmt::format("{}{}={}", query.empty() ? '?' : '&', name, PercentEncode(value));
  }
  return query;
}

// An empty or dotted name would turn a request for one object into one for its whole collection.
Result<std::string> Segment(std::string_view noun, std::string_view name) {
  if (name.empty()) return Fail(ErrorCode::kInvalid, "it has no {}", noun);
  if (name == "." || name == ".." || name.contains('/')) {
    return Fail(ErrorCode::kInvalid, "{} is not a valid {}", Quote(name), noun);
  }
  return "/" + PercentEncode(name, ":");
}

Result<std::string> PathOf(const Resource& resource, const Target& target) {
  const ObjectRef& ref = target.ref;
  std::string path = PathOfVersion(resource.ApiVersion());
  if (resource.namespaced && (!ref.ns.empty() || target.scope != Target::Scope::kAnyNamespace)) {
    path += "/namespaces" + TRY(Segment("namespace", ref.ns));
  }
  path += TRY(Segment("plural", resource.plural));
  if (target.scope == Target::Scope::kObject) path += TRY(Segment("name", ref.name));
  return path;
}

// A list's items, and metadata-only replies, do not say what they are.
void SetType(Node& object, const Resource& resource) {
  object.Ensure("apiVersion") = resource.ApiVersion();
  object.Ensure("kind") = resource.kind;
}

void KeepOnlyMetadata(Node& object) {
  std::erase_if(object.members(), [](const Node::Member& member) {
    return member.key != "apiVersion" && member.key != "kind" && member.key != "metadata";
  });
}

// Managed clusters write "33+".
int LeadingNumber(std::string_view text) {
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

class RestClient final : public Client {
 public:
  RestClient(const Connection& connection, std::shared_ptr<http::Client> http,
             std::shared_ptr<RateLimiter> limiter)
      : transport_(connection, std::move(http), std::move(limiter)) {}

  const std::string& address() const override { return transport_.address(); }

  Result<Node> Get(const Context& context, const ObjectRef& ref,
                   const GetOptions& options) override {
    return While(Attempt("get", ref), Read(context, {ref}, "", options.metadata_only));
  }

  Result<std::vector<Node>> List(const Context& context, const ListQuery& query) override {
    // The server forgets a list after some minutes, and then it has to start again.
    const auto expired = [](const Error& error) { return error.code == ErrorCode::kConflict; };
    return While(fmt::format("cannot list {} objects{}{} at {}", query.kind,
                             query.ns.empty() ? "" : " in ", query.ns, address()),
                 Retry(context, {.max_attempts = 3, .retryable = expired},
                       [&] { return ListPages(context, query); }));
  }

  Result<Node> Apply(const Context& context, const Node& object,
                     const ApplyOptions& options) override {
    if (options.rejection != nullptr) *options.rejection = {};
    return Act(context, "apply", {ObjectRef::Of(object)},
               {.method = "PATCH",
                .path = Query({{"fieldManager", options.manager},
                               {"force", "true"},
                               {"dryRun", options.dry_run ? "All" : ""}}),
                .accept = Accept(options.metadata_only),
                .content_type = "application/apply-patch+yaml",
                .body = &object,
                .rejection = options.rejection});
  }

  Result<Node> Patch(const Context& context, const ObjectRef& ref, const Node& patch,
                     const PatchOptions& options) override {
    const std::string subresource =
        options.subresource.empty() ? "" : "/" + PercentEncode(options.subresource);
    return Act(context, "patch", {ref},
               {.method = "PATCH",
                .path = subresource + Query({{"fieldManager", options.manager}}),
                .accept = Accept(options.metadata_only),
                .content_type = "application/merge-patch+json",
                .body = &patch});
  }

  Result<Node> Create(const Context& context, const Node& object) override {
    const ObjectRef ref = ObjectRef::Of(object);
    return Act(context, "create", {ref, Target::Scope::kNamespace},
               {.method = "POST", .body = &object, .repeatable = ref.kind.ends_with("Review")});
  }

  Status Delete(const Context& context, const ObjectRef& ref) override {
    const Node body = Node::Map({{"propagationPolicy", "Background"}});
    TRY(Act(context, "delete", {ref}, {.method = "DELETE", .accept = Accept(true), .body = &body}));
    return {};
  }

  Result<ServerVersion> Version(const Context& context) override {
    if (const std::scoped_lock lock(mutex_); version_) return *version_;
    const Node reply = TRY(While("cannot get the Kubernetes version at " + address(),
                                 transport_.Send(context, {.path = "/version"})));
    const std::scoped_lock lock(mutex_);
    version_ = {LeadingNumber(reply["major"].text()), LeadingNumber(reply["minor"].text()),
                reply["gitVersion"].text()};
    // A server that emulates an older release has only that release's APIs.
    if (const int emulated = LeadingNumber(reply["emulationMinor"].text());
        emulated > 0 && emulated < version_->minor) {
      version_->minor = emulated;
      version_->text += fmt::format(", emulating {}.{}", version_->major, emulated);
    }
    return *version_;
  }

  Result<Resource> Resolve(const Context& context, std::string_view api_version,
                           std::string_view kind) override {
    return discovery_.Resolve(context, api_version, kind);
  }

  Result<std::vector<Resource>> NamespacedKinds(const Context& context) override {
    return While("cannot list the kinds at " + address(), discovery_.NamespacedKinds(context));
  }

  void LearnKinds(std::span<const Node> objects) override {
    for (const Node& object : objects) {
      if (IsCrd(object)) discovery_.Learn(object);
    }
  }

 private:
  // Sends `call`, whose path is what follows the target's own.
  Result<Node> Send(const Context& context, const Target& target, Call call) {
    const ObjectRef& ref = target.ref;
    const std::string suffix = call.path;
    bool unserved = false;
    call.unserved = &unserved;
    const auto send_as = [&](const Resource& resource) -> Result<Node> {
      call.path = TRY(PathOf(resource, target)) + suffix;
      call.concerns_secret = resource.Matches("v1", "Secret");
      Node reply = TRY(transport_.Send(context, call));
      if (target.scope != Target::Scope::kAnyNamespace) {
        SetType(reply, resource);
      } else if (Node* items = reply.Find("items")) {
        for (Node& item : items->items()) SetType(item, resource);
      }
      return reply;
    };

    const Resource known = TRY(discovery_.Resolve(context, ref.api_version, ref.kind));
    Result<Node> reply = send_as(known);
    if (!unserved) return reply;
    if (FindBuiltinResource(known.ApiVersion(), known.kind)) {
      // Taking this for "no such object" would make a wrong address look like an empty cluster.
      return Fail(ErrorCode::kFailed, "nothing is served at {}: is this a Kubernetes API server?",
                  call.path);
    }
    if (VersionOf(ref.api_version).empty()) {
      // The version was our choice, and the cluster may serve another.
      const Resource served = TRY(discovery_.Refresh(context, ref.api_version, ref.kind));
      if (served != known) return send_as(served);
    }
    return NotServed(ref.api_version, ref.kind);
  }

  std::string Attempt(std::string_view verb, const ObjectRef& ref) const {
    return fmt::format("cannot {} {} at {}", verb, Trim(ref.ToString()), address());
  }

  Result<Node> Act(const Context& context, std::string_view verb, const Target& target, Call call) {
    return While(Attempt(verb, target.ref), Send(context, target, std::move(call)));
  }

  // Gets an object or a page of a list. Some proxies, such as older releases of Teleport, refuse a
  // request for metadata alone. That kind is then read whole, and cut down here.
  Result<Node> Read(const Context& context, const Target& target, const std::string& query,
                    bool metadata_only) {
    const bool is_list = target.scope == Target::Scope::kAnyNamespace;
    if (metadata_only && !IsReadWhole(target.ref.kind)) {
      int status = 0;
      Result<Node> reply =
          Send(context, target,
               {.path = query, .accept = Accept(true, is_list ? "List" : ""), .status = &status});
      if (status != 400 && status != 406) return reply;
    }
    Node reply = TRY(Send(context, target, {.path = query}));
    if (!metadata_only) return reply;
    if (is_list) {
      std::ranges::for_each(reply.Ensure("items").items(), KeepOnlyMetadata);
    } else {
      KeepOnlyMetadata(reply);
    }
    const std::scoped_lock lock(mutex_);
    kinds_read_whole_.insert(target.ref.kind);
    return reply;
  }

  bool IsReadWhole(const std::string& kind) {
    const std::scoped_lock lock(mutex_);
    return kinds_read_whole_.contains(kind);
  }

  Result<std::vector<Node>> ListPages(const Context& context, const ListQuery& query) {
    const Target target{{query.api_version, query.kind, query.ns}, Target::Scope::kAnyNamespace};
    const size_t wanted = query.max_items == 0 ? SIZE_MAX : query.max_items;
    // The server's limit counts the items that `keep` drops too.
    const size_t page_size = query.keep || query.trim != nullptr ? kTrimmedPageSize : kPageSize;
    const std::string limit = std::to_string(query.keep ? page_size : std::min(wanted, page_size));
    std::vector<Node> items;
    std::string token;
    do {
      const std::string parameters = Query({{"labelSelector", query.label_selector},
                                            {"fieldSelector", query.field_selector},
                                            {"limit", limit},
                                            {"continue", token}});
      Node page = TRY(Read(context, target, parameters, query.metadata_only));
      for (Node& item : page.Ensure("items").items()) {
        if (items.size() == wanted || (query.keep && !query.keep(item))) continue;
        if (query.trim != nullptr) query.trim(item);
        items.push_back(std::move(item));
      }
      token = page["metadata"]["continue"].AsString();
    } while (!token.empty() && items.size() < wanted);
    return items;
  }

  Transport transport_;
  Discovery discovery_{transport_};
  std::mutex mutex_;
  std::optional<ServerVersion> version_;
  std::set<std::string> kinds_read_whole_;
};

}  // namespace

std::shared_ptr<Client> NewRestClient(const Connection& connection,
                                      std::shared_ptr<http::Client> http,
                                      std::shared_ptr<RateLimiter> limiter) {
  return std::make_shared<RestClient>(connection, std::move(http), std::move(limiter));
}

}  // namespace flux::kube
