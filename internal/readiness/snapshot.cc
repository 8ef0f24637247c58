#include "internal/readiness/snapshot.h"

#include "internal/readiness/kinds.h"

namespace flux::readiness {

using kube::ObjectRef;

void Snapshot::Extent::Add(const ObjectRef& ref) {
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
  for (const ObjectRef& ref : refs) {
    Kind& kind = KindOf(ref);
    if (objects_.contains(ref) || kind.listed.contains("") || kind.listed.contains(ref.ns))
      continue;
    const bool worth_listing = kind.expected.many && !IsDefinition(ref);
    if (worth_listing && kind.may_list) TRY(List(context, client, ref, kind));
    if (!worth_listing || !kind.may_list) TRY(Get(context, client, ref));
  }
  return {};
}

Status Snapshot::List(const Context& context, kube::Client& client, const ObjectRef& ref,
                      Kind& kind) {
  const std::string ns = kind.expected.many_namespaces ? "" : ref.ns;
  auto items = client.List(context, {.api_version = ref.api_version,
                                     .kind = ref.kind,
                                     .ns = ns,
                                     .metadata_only = IsReadyOnceItExists(ref)});
  if (FailedWith(items, ErrorCode::kForbidden)) {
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

Status Snapshot::Get(const Context& context, kube::Client& client, const ObjectRef& ref) {
  auto object = client.Get(context, ref, {.metadata_only = IsReadyOnceItExists(ref)});
  if (!object && !FailedWith(object, ErrorCode::kNotFound) &&
      !FailedWith(object, ErrorCode::kForbidden) && !FailedWith(object, ErrorCode::kInvalid)) {
    return std::unexpected(std::move(object).error());
  }
  objects_.try_emplace(ref, std::move(object));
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
