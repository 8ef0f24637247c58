#include "internal/kube/refusal.h"

#include <algorithm>
#include <vector>

#include "internal/base/encoding.h"
#include "internal/base/strings.h"
#include "internal/document/json.h"

namespace flux::kube {
namespace {

constexpr std::string_view kHidden = "(hidden)";

// Null unless the body is a Status. Any other body comes from a proxy, which may echo the request.
Node StatusOf(const http::Response& response) {
  Node body = document::ParseJson(response.body).value_or(Node());
  return body["kind"].AsString() == "Status" ? body : Node();
}

ErrorCode CodeOf(int status, std::string_view message) {
  switch (status) {
    case 400:
    case 413:
    case 422:
      return ErrorCode::kInvalid;
    case 401:
      return ErrorCode::kUnauthenticated;
    case 403:
      return ErrorCode::kForbidden;
    case 404:
      return ErrorCode::kNotFound;
    case 409:
    case 410:
      return ErrorCode::kConflict;
    case 500:
      // This is how server-side apply reports an object that does not fit its schema.
      return message.contains("failed to create typed") ? ErrorCode::kInvalid
                                                        : ErrorCode::kUnavailable;
    case 408:
    case 429:
    case 502:
    case 503:
    case 504:
      return ErrorCode::kUnavailable;
    default:
      return ErrorCode::kFailed;
  }
}

void CollectValues(const Node& node, std::vector<std::string>& values) {
  values.push_back(node.text());
  for (const std::string& text : {node.text(), Base64Decode(node.text()).value_or("")}) {
    for (const std::string_view line : Split(text, '\n')) values.emplace_back(Trim(line));
  }
  for (const Node& item : node.items()) CollectValues(item, values);
  for (const auto& member : node.members()) CollectValues(member.value, values);
}

// The length of the Go value that starts `text`: a quoted string, or anything up to ": ".
size_t ValueLength(std::string_view text) {
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quoted && text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && text.substr(i).starts_with(": ")) {
      return i;
    }
  }
  return text.size();
}

}  // namespace

Error DescribeRefusal(const http::Response& response) {
  const std::string said = StatusOf(response)["message"].AsString();
  Error error{CodeOf(response.status, said), said};
  if (response.status == 401) {
    error.message = response.url.starts_with("http:")
                        ? "the server wants credentials, which are never sent over plain HTTP"
                        : "the server did not accept the credentials, which are missing, wrong or "
                          "expired (HTTP 401)";
  } else if (said.empty()) {
    error.message = fmt::format("the server answered HTTP {}", response.status);
  } else if (error.code == ErrorCode::kUnavailable) {
    error.message = fmt::format("the server answered HTTP {}: {}", response.status, said);
  }
  return error;
}

Rejection RejectionIn(const http::Response& response) {
  return ClassifyRejection(StatusOf(response)["message"].AsString());
}

bool IsUnservedPath(const http::Response& response) {
  return response.status == 404 && StatusOf(response)["details"]["name"].is_null();
}

std::string WithoutSecretValues(std::string message, const Node& sent) {
  constexpr std::string_view kMarker = "Invalid value: ";
  for (size_t at = message.find(kMarker); at != message.npos; at = message.find(kMarker, at)) {
    at += kMarker.size();
    message.replace(at, ValueLength(std::string_view(message).substr(at)), kHidden);
  }
  std::vector<std::string> values;
  CollectValues(sent["data"], values);
  CollectValues(sent["stringData"], values);
  for (const Node& operation : sent.items()) CollectValues(operation["value"], values);
  // Longest first, so that a value that contains another is hidden whole.
  std::ranges::sort(values, std::greater(), &std::string::size);
  for (const std::string& value : values) {
    const std::string quoted = Quote(value);
    message = ReplaceAll(message, value, "\x01");
    message = ReplaceAll(message, quoted.substr(1, quoted.size() - 2), "\x01");
  }
  return ReplaceAll(message, "\x01", kHidden);
}

}  // namespace flux::kube
