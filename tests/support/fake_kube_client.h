#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "internal/base/strings.h"
#include "internal/document/merge_patch.h"
#include "internal/kube/client.h"

namespace flux::test {

// A cluster in memory. It serves the built-in kinds, those of the CRDs that it holds or has learnt,
// and those of the objects given to Put(). It keeps uid, generation, resourceVersion and
// finalizers, establishes CRDs at once and allows every access review. It has no defaults,
// validation, field ownership or garbage collection, and selectors know only `=`, `!=` and a key.
class FakeKubeClient final : public kube::Client {
 public:
  using Node = document::Node;
  using ObjectRef = kube::ObjectRef;

  // Runs before each request, for one request at a time, and may change the cluster. An error from
  // it is the request's result. The verbs are get, list, apply, dry-run, patch, create and delete.
  std::function<Status(std::string_view verb, const ObjectRef&)> before_request;
  // Whether an access review with these resourceAttributes is allowed.
  std::function<bool(const Node& attributes)> allows = [](const Node&) { return true; };
  kube::ServerVersion version{1, 33, "v1.33.0"};

  // Put(), Remove() and Peek() are the test's own access, and count as no request.
  void Put(Node object) {
    const std::scoped_lock lock(mutex_);
    const ObjectRef ref = ObjectRef::Of(object);
    if (!Lookup(ref.api_version, ref.kind)) {
      resources_.push_back({std::string(ref.group()), std::string(kube::VersionOf(ref.api_version)),
                            ref.kind, ToLower(ref.kind) + "s", !ref.ns.empty()});
    }
    Learn(object);
    objects_[ref] = std::move(object);
  }
  void Remove(const ObjectRef& ref) {
    const std::scoped_lock lock(mutex_);
    objects_.erase(ref);
  }
  // Null if there is no such object.
  Node Peek(const ObjectRef& ref) const {
    const std::scoped_lock lock(mutex_);
    const Result<ObjectRef> key = KeyOfExisting(ref);
    return key ? objects_.at(*key) : Node();
  }
  // Each as "get Deployment flux-system/web" or "list Pod flux-system/".
  std::vector<std::string> requests() const {
    const std::scoped_lock lock(mutex_);
    return requests_;
  }

  const std::string& address() const override { return address_; }

  Result<Node> Get(const Context& context, const ObjectRef& ref,
                   const kube::GetOptions& options = {}) override {
    const auto lock = TRY(Begin(context, "get", ref));
    return Reply(objects_.at(TRY(KeyOfExisting(ref))), options.metadata_only);
  }

  Result<std::vector<Node>> List(const Context& context, const kube::ListQuery& query) override {
    const auto lock = TRY(Begin(context, "list", {query.api_version, query.kind, query.ns}));
    const kube::Resource resource = TRY(Lookup(query.api_version, query.kind));
    std::vector<Node> items;
    for (const auto& [ref, object] : objects_) {
      if (ref.group() == resource.group && ref.kind == resource.kind &&
          (query.ns.empty() || !resource.namespaced || ref.ns == query.ns) &&
          Selects(query.label_selector, object["metadata"]["labels"], false) &&
          Selects(query.field_selector, object, true) &&
          (!query.keep || query.keep(Reply(object, query.metadata_only))) &&
          (query.max_items == 0 || items.size() < query.max_items)) {
        items.push_back(Reply(object, query.metadata_only));
      }
    }
    return items;
  }

  Result<Node> Apply(const Context& context, const Node& object,
                     const kube::ApplyOptions& options) override {
    const ObjectRef ref = ObjectRef::Of(object);
    auto begun = Begin(context, options.dry_run ? "dry-run" : "apply", ref);
    if (options.rejection != nullptr) {
      // The message of an error from before_request stands for the server's.
      *options.rejection = kube::ClassifyRejection(begun ? "" : begun.error().message);
    }
    const auto lock = TRY(std::move(begun));
    const ObjectRef key = TRY(Key(ref));
    if (options.dry_run) return Reply(object, options.metadata_only);
    Node next = object;
    if (const auto old = objects_.find(key); old != objects_.end()) {
      next.Ensure("metadata") = old->second["metadata"];
      document::ApplyMergePatch(next.Ensure("metadata"), object["metadata"]);
      if (const Node* status = old->second.Find("status")) next.Ensure("status") = *status;
    }
    if (kube::IsCrd(next) && next["status"].is_null()) {
      next.Ensure({"status", "conditions"})
          .Append(Node::Map({{"type", "Established"}, {"status", "True"}}));
    }
    return Reply(Store(key, std::move(next)), options.metadata_only);
  }

  Result<Node> Patch(const Context& context, const ObjectRef& ref, const Node& patch,
                     const kube::PatchOptions& options = {}) override {
    const auto lock = TRY(Begin(context, "patch", ref));
    const ObjectRef key = TRY(KeyOfExisting(ref));
    Node next = objects_.at(key);
    TRY(Require(key, "resourceVersion", patch["metadata"]["resourceVersion"].AsString()));
    document::ApplyMergePatch(next, patch);
    return Reply(Store(key, std::move(next)), options.metadata_only);
  }

  Result<Node> Create(const Context& context, const Node& object) override {
    const ObjectRef ref = ObjectRef::Of(object);
    const auto lock = TRY(Begin(context, "create", ref));
    Node reply = object;
    if (ref.kind == "SelfSubjectAccessReview") {
      reply.Ensure({"status", "allowed"}) = allows(object["spec"]["resourceAttributes"]);
    } else if (ref.kind == "SelfSubjectReview") {
      reply.Ensure({"status", "userInfo", "username"}) = "tester";
    } else if (KeyOfExisting(ref)) {
      return Fail(ErrorCode::kConflict, "{} already exists", ref.ToString());
    } else {
      reply = Store(TRY(Key(ref)), object);
    }
    return reply;
  }

  Status Delete(const Context& context, const ObjectRef& ref) override {
    const auto lock = TRY(Begin(context, "delete", ref));
    const ObjectRef key = TRY(KeyOfExisting(ref));
    Node next = objects_.at(key);
    next.Ensure({"metadata", "deletionTimestamp"}) = "2027-01-15T08:00:00Z";
    Store(key, std::move(next));
    return {};
  }

  Result<kube::ServerVersion> Version(const Context&) override { return version; }

  Result<kube::Resource> Resolve(const Context&, std::string_view api_version,
                                 std::string_view kind) override {
    const std::scoped_lock lock(mutex_);
    return Lookup(api_version, kind);
  }

  Result<std::vector<kube::Resource>> NamespacedKinds(const Context&) override {
    std::vector<kube::Resource> kinds;
    for (const char* kind : {"ConfigMap", "Secret", "Service", "ServiceAccount"}) {
      kinds.push_back(*kube::FindBuiltinResource("v1", kind));
    }
    return kinds;
  }

  void LearnKinds(std::span<const Node> objects) override {
    const std::scoped_lock lock(mutex_);
    for (const Node& object : objects) Learn(object);
  }

 private:
  Result<std::unique_lock<std::mutex>> Begin(const Context& context, std::string_view verb,
                                             const ObjectRef& ref) {
    TRY(context.Check());
    const std::scoped_lock one_at_a_time(hook_mutex_);
    const Status injected = before_request ? before_request(verb, ref) : Status();
    std::unique_lock lock(mutex_);
    requests_.push_back(fmt::format("{} {}", verb, ref.ToString()));
    TRY(injected);
    return lock;
  }

  void Learn(const Node& object) {
    if (!kube::IsCrd(object)) return;
    for (kube::Resource& resource : kube::ResourcesOfCrd(object)) {
      if (!Lookup(resource.ApiVersion(), resource.kind)) resources_.push_back(std::move(resource));
    }
  }

  Result<kube::Resource> Lookup(std::string_view api_version, std::string_view kind) const {
    if (auto builtin = kube::FindBuiltinResource(api_version, kind)) return *std::move(builtin);
    for (const kube::Resource& resource : resources_) {
      if (resource.Matches(api_version, kind)) return resource;
    }
    return Fail(ErrorCode::kNotFound, "the cluster does not serve the kind {}", kind);
  }

  Result<ObjectRef> Key(const ObjectRef& ref) const {
    const kube::Resource resource = TRY(Lookup(ref.api_version, ref.kind));
    return ObjectRef{resource.ApiVersion(), ref.kind, resource.namespaced ? ref.ns : "", ref.name};
  }

  Result<ObjectRef> KeyOfExisting(const ObjectRef& ref) const {
    ObjectRef key = TRY(Key(ref));
    if (!objects_.contains(key)) return Fail(ErrorCode::kNotFound, "{} not found", ref.ToString());
    return key;
  }

  Status Require(const ObjectRef& key, std::string_view field, std::string_view value) const {
    if (value.empty() || objects_.at(key)["metadata"][field].AsString() == value) return {};
    return Fail(ErrorCode::kConflict, "{} has another {}", key.ToString(), field);
  }

  Node Store(const ObjectRef& key, Node next) {
    Learn(next);
    Node& stored = objects_[key];
    if (next != stored) {
      const std::string serial = std::to_string(++writes_);
      const bool new_spec = stored.is_null() || next["spec"] != stored["spec"];
      Node& metadata = next.Ensure("metadata");
      if (stored.is_null()) metadata.Ensure("uid") = "uid-" + serial;
      if (new_spec) metadata.Ensure("generation") = stored["metadata"]["generation"].AsInt() + 1;
      metadata.Ensure("resourceVersion") = serial;
      stored = next;
    }
    const Node& metadata = next["metadata"];
    if (metadata.Find("deletionTimestamp") && metadata["finalizers"].items().empty()) {
      objects_.erase(key);
    }
    return next;
  }

  static Node Reply(const Node& object, bool metadata_only) {
    if (!metadata_only) return object;
    return Node::Map({{"apiVersion", object["apiVersion"]},
                      {"kind", object["kind"]},
                      {"metadata", object["metadata"]}});
  }

  static bool Selects(std::string_view selector, const Node& root, bool dotted_paths) {
    return selector.empty() || std::ranges::all_of(Split(selector, ','), [&](auto term) {
             const auto comparison = Cut(term, "=");
             if (!comparison) return root.Find(term) != nullptr;
             auto [key, value] = *comparison;
             const bool negated = ConsumeSuffix(key, "!");
             const Node* found = &root;
             for (const auto step : dotted_paths ? Split(key, '.') : std::vector{key}) {
               found = &(*found)[step];
             }
             return (found->text() == value) != negated;
           });
  }

  const std::string address_ = "https://cluster.test";
  std::recursive_mutex hook_mutex_;
  mutable std::mutex mutex_;
  std::map<ObjectRef, Node> objects_;
  std::vector<kube::Resource> resources_;
  std::vector<std::string> requests_;
  int writes_ = 0;
};

}  // namespace flux::test
