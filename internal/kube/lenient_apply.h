// Applying as a Go client does, which loses the fields that Kubernetes' own types lack.
#pragma once

#include <string>
#include <vector>

#include "internal/kube/builtin_types.h"
#include "internal/kube/client.h"

namespace flux::kube {

struct Applied {
  Node object;  // as the server holds it, or would
  // The fields that were left out, as the server names them: .spec.containers[name="a"].colour.
  std::vector<std::string> unknown_fields;
};

// Client::Apply(), but without the fields that the server says a built-in kind does not have.
Result<Applied> ApplyKnownFields(const Context& context, Client& client, Node object,
                                 ApplyOptions options);

}  // namespace flux::kube
