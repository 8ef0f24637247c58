#include "internal/kube/rejection.h"

#include "internal/base/strings.h"

namespace flux::kube {

Rejection ClassifyRejection(std::string_view server_message) {
  Rejection rejection{.by_admission =
                          server_message.contains("denied") || server_message.contains("dry run")};
  for (const std::string_view line : Split(server_message, '\n')) {
    const auto parts = Cut(line, ": field not declared in schema");
    if (!parts) continue;
    // The path starts with a dot, after a space or at the start of the line.
    const size_t space = parts->first.rfind(" .");
    const std::string_view path = parts->first.substr(space == line.npos ? 0 : space + 1);
    if (path.starts_with('.')) rejection.unknown_fields.emplace_back(path);
  }
  return rejection;
}

}  // namespace flux::kube
