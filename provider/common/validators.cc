#include "provider/common/validators.h"

#include <algorithm>

#include "internal/base/file_view.h"
#include "internal/base/strings.h"

namespace flux::provider {
namespace {

using tf::Value;

Status CheckPath(const std::string& path) {
  if (path.contains("-----BEGIN"))
    return Fail(ErrorCode::kInvalid, "it looks like a key, so it is not shown");
  if (path.contains('\\'))
    return Fail(ErrorCode::kInvalid, "separate directories with \"/\", on Windows too");
  const std::string clean = TRY(CleanPath(path));
  const auto is_git = [](std::string_view name) { return EqualsIgnoringCase(name, ".git"); };
  if (HasControlCharacter(path) || std::ranges::any_of(Split(clean, '/'), is_git)) {
    return Fail(ErrorCode::kInvalid, "Git cannot hold the path {}", Quote(path));
  }
  return {};
}

}  // namespace

tf::Validator DnsLabel() {
  return tf::Matches("an RFC 1123 label: at most 63 lower-case letters, digits and inner hyphens",
                     "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?");
}

tf::Validator DnsSubdomain() {
  return tf::Matches("an RFC 1123 subdomain: lower-case letters, digits, hyphens and dots",
                     R"([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)");
}

tf::Validator AnObject() {
  return {"an object", [](const Value& value) -> Status {
            if (value.kind() == Value::Kind::kMap) return {};
            return Fail(ErrorCode::kInvalid, "write it in HCL, or use yamldecode() on YAML text");
          }};
}

tf::Validator RepositoryPath() { return tf::Parses("a path inside the repository", CheckPath); }

tf::Attribute KubernetesName(std::string name, std::string description) {
  return tf::String(std::move(name), std::move(description))
      .Validate(DnsSubdomain())
      .Validate(tf::Satisfies("at most 253 characters long",
                              [](const std::string& text) { return text.size() <= 253; }));
}

}  // namespace flux::provider
