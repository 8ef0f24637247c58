// Why an API server rejected an object, where the error's code does not say enough.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flux::kube {

struct Rejection {
  // An admission webhook or policy denied the request, or does not support dry runs. The same
  // object may be accepted from another user, or in a real apply.
  bool by_admission = false;
  // The fields that the kind's schema lacks, as the server names them:
  // .spec.containers[name="a"].colour. The server reports only one field of each map at a time.
  std::vector<std::string> unknown_fields;
};

// `server_message` is the message of the server's Status object. The server gives these reasons
// only as text.
Rejection ClassifyRejection(std::string_view server_message);

}  // namespace flux::kube
