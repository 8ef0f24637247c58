// The objects of the `secrets` and `config_maps` attributes, as plain values.
//
// Terms:
//   supplied  a Secret or a ConfigMap that the provider keeps in the cluster for Flux to read, and
//             that never goes to Git. A label on it names the namespace of the Flux that it is for
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "internal/cluster/objects.h"

namespace flux::cluster {

inline constexpr const char* kSuppliedToLabel = "terraform-provider-flux/supplied-to";

struct SuppliedObject {
  Node object;  // with the label. It may hold credentials: never log it
  // False if the data is write-only, and Terraform does not give it to this operation.
  bool has_data = true;

  ObjectRef ref() const { return ObjectRef::Of(object); }
};

// Null if `supplied` has no such object.
const SuppliedObject* FindSupplied(std::span<const SuppliedObject> supplied, const ObjectRef& ref);

// Whether a live object was supplied to the Flux in `namespace_name`.
bool IsSuppliedTo(const Node& live, const std::string& namespace_name);

struct SuppliedChange {
  Node desired;
  bool exists = false;
  // "data.token", "labels.app" or "type". They never include a value.
  std::vector<std::string> fields;
  std::vector<std::string> stale_keys;  // of the live data
  bool must_be_replaced = false;        // the type of a Secret cannot be changed

  // One sentence, which names keys and never values.
  std::string Describe() const;
};

// Nothing if `live`, which may be null, needs no change. The data must be exactly the desired data,
// but others may add labels and annotations.
std::optional<SuppliedChange> CompareSupplied(const SuppliedObject& desired, const Node& live);

}  // namespace flux::cluster
