// One round's reads.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "internal/kube/client.h"

namespace flux::readiness {

// Reads objects with one request for each kind: a get for a single object, a list of one namespace,
// or a list of all. CRDs are read singly, for their size. So is a kind that the user may not list,
// or whose list is mostly other people's objects. A kind without status is read as metadata, so no
// Secret's value is ever fetched.
class Snapshot {
 public:
  Snapshot() = default;
  // An empty snapshot that expects to be asked for what this one was, and so reads each kind widely
  // enough at the first go.
  Snapshot Next() const;

  // Reads those that it has not read yet.
  Status Load(const Context& context, kube::Client& client, std::span<const kube::ObjectRef> refs);

  // Null if it does not exist, or was refused. Valid for as long as the snapshot.
  const document::Node* Find(const kube::ObjectRef& ref) const;
  // Why the server would not show it, or null.
  const Error* Refusal(const kube::ObjectRef& ref) const;

 private:
  // The narrowest request that covers some objects of one kind.
  struct Extent {
    std::optional<kube::ObjectRef> first;
    size_t count = 0;  // an object counts each time that it is added
    bool many = false;
    bool many_namespaces = false;

    void Add(const kube::ObjectRef& ref);
  };
  struct Kind {
    Extent asked;
    Extent expected;
    std::set<std::string> listed;  // namespaces; "" stands for all
    bool may_list = true;
  };
  using KindName = std::pair<std::string, std::string>;

  Kind& KindOf(const kube::ObjectRef& ref);
  Status List(const Context& context, kube::Client& client, const kube::ObjectRef& ref, Kind& kind);
  Status Get(const Context& context, kube::Client& client, std::span<const kube::ObjectRef> refs);

  std::map<KindName, Kind> kinds_;
  std::map<kube::ObjectRef, Result<document::Node>> objects_;
};

}  // namespace flux::readiness
