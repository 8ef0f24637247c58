#include "internal/readiness/snapshot.h"

#include <vector>

#include "internal/base/parallel.h"
#include "internal/readiness/kinds.h"

namespace flux::readiness {

using kube::ObjectRef;

namespace {

// Up to this length, a list is cheaper than a get for each of `wanted` objects.
size_t LongestUsefulList(size_t wanted) { return 200 + (5 * wanted); }

}  // namespace

void Snapshot::Extent::Add(const ObjectRef& ref) {
  ++count;
  if (!first) first = ref;
  many = many || *first != ref;
  many_namespaces = many_namespaces || first->ns != ref.ns;
}

Snapshot Snapshot::Next() const {
  Snapshot next;
  for (const auto& [name, kind] : kinds_) {
    next.kinds_[name] = {.expected = kind.asked, .may_list = kind.may_list};
  }
  return next;
}

Snapshot::Kind& Snapshot::KindOf(const ObjectRef& ref) {
  return kinds_[{std::string(ref.group()), ref.kind}];
}

Status Snapshot::Load(const Context& context, kube::Client& client,
                      std::span<const ObjectRef> refs) {
  for (const ObjectRef& ref : refs) {
    Kind& kind = KindOf(ref);
    kind.asked.Add(ref);
    kind.expected.Add(ref);
  }
  std::vector<ObjectRef> singles;
  for (const ObjectRef& ref : refs) {
    Kind& kind = KindOf(ref);
    if (objects_.contains(ref) || kind.listed.contains("") || kind.listed.contains(ref.ns))
      continue;
    const bool worth_listing = kind.expected.many && !IsDefinition(ref);
    if (worth_listing && kind.may_list) TRY(List(context, client, ref, kind));
    if (!worth_listing || !kind.may_list) singles.push_back(ref);
  }
  return Get(context, client, singles);
}

Status Snapshot::List(const Context& context, kube::Client& client, const ObjectRef& ref,
                      Kind& kind) {
  const std::string ns = kind.expected.many_namespaces ? "" : ref.ns;
  const size_t longest = LongestUsefulList(kind.expected.count);
  auto items = client.List(context, {.api_version = ref.api_version,
                                     .kind = ref.kind,
                                     .ns = ns,
                                     .metadata_only = IsReadyOnceItExists(ref),
                                     .max_items = longest + 1});
  if (FailedWith(items, ErrorCode::kForbidden) || (items && items->size() > longest)) {
    kind.may_list = false;
    return {};
  }
  kind.listed.insert(ns);
  if (FailedWith(items, ErrorCode::kNotFound)) return {};
  for (document::Node& item : TRY(std::move(items))) {
    ObjectRef key = ObjectRef::Of(item);
    objects_.try_emplace(std::move(key), std::move(item));
  }
  return {};
}

Status Snapshot::Get(const Context& context, kube::Client& client,
                     std::span<const ObjectRef> refs) {
  std::vector<Result<document::Node>> found(refs.size());
  TRY(ParallelFor(refs.size(), kube::kParallelRequests, [&](size_t i) -> Status {
    const Result<document::Node>& object = found[i] =
        client.Get(context, refs[i], {.metadata_only = IsReadyOnceItExists(refs[i])});
    if (object || FailedWith(object, ErrorCode::kNotFound) ||
        FailedWith(object, ErrorCode::kForbidden) || FailedWith(object, ErrorCode::kInvalid)) {
      return {};
    }
    return std::unexpected(object.error());
  }));
  for (size_t i = 0; i < refs.size(); ++i) objects_.try_emplace(refs[i], std::move(found[i]));
  return {};
}

const document::Node* Snapshot::Find(const ObjectRef& ref) const {
  const auto found = objects_.find(ref);
  return found != objects_.end() && found->second ? &*found->second : nullptr;
}

const Error* Snapshot::Refusal(const ObjectRef& ref) const {
  const auto found = objects_.find(ref);
  if (found == objects_.end() || found->second) return nullptr;
  return found->second.error().code == ErrorCode::kNotFound ? nullptr : &found->second.error();
}

}  // namespace flux::readiness
