// Errors as values. Nothing in this project reports a failure by throwing.
#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include "internal/base/format.h"

namespace flux {

// What a caller can branch on. Everything else about a failure is in its message.
enum class ErrorCode {
  kInvalid,           // the input is wrong, or past a stated limit
  kNotFound,          // the object, ref or file does not exist
  kConflict,          // someone else got there first; read again before trying again
  kUnauthenticated,   // the credentials were not accepted
  kForbidden,         // the credentials were accepted, and the action refused
  kProxyRefused,      // a proxy would not connect to the server, and trying again will not help
  kUnavailable,       // may clear by itself: a lost connection, a 429, a 5xx
  kDeadlineExceeded,  // the Context's deadline passed
  kCancelled,         // the Context was cancelled
  kFailed,            // anything else that trying again will not cure
};

struct Error {
  ErrorCode code = ErrorCode::kFailed;
  // What was attempted, on what, why it failed and what to do. Never holds a secret.
  std::string message;
  // A headline for the user, such as "Flux cannot fetch the repository". May be empty.
  std::string summary;
};

template <typename T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

// return Fail(ErrorCode::kInvalid, "{} is not a duration", text);
template <typename... Args>
[[nodiscard]] std::unexpected<Error> Fail(ErrorCode code, fmt::format_string<Args...> format,
                                          Args&&... args) {
  return std::unexpected(Error{code, fmt::vformat(format, fmt::make_format_args(args...))});
}

// A refusal: the error of a change that must not be made. An error with any other code means that
// something could not be found out, or could not be finished.
[[nodiscard]] inline std::unexpected<Error> Refuse(std::string summary, std::string detail) {
  return std::unexpected(Error{ErrorCode::kInvalid, std::move(detail), std::move(summary)});
}

// On failure, adds `note` to the message as a paragraph of its own.
template <typename T>
[[nodiscard]] Result<T> AppendNote(std::string_view note, Result<T> result) {
  if (!result) result.error().message.append("\n\n").append(note);
  return result;
}

// On failure, puts "`attempt`: " before the message.
template <typename T>
[[nodiscard]] Result<T> While(std::string_view attempt, Result<T> result) {
  if (!result) result.error().message.insert(0, std::string(attempt).append(": "));
  return result;
}

// On failure, sets the headline, unless code closer to the cause has already chosen one.
template <typename T>
[[nodiscard]] Result<T> WithSummary(std::string_view summary, Result<T> result) {
  if (!result && result.error().summary.empty()) result.error().summary = summary;
  return result;
}

template <typename T>
[[nodiscard]] bool FailedWith(const Result<T>& result, ErrorCode code) {
  return !result && result.error().code == code;
}

}  // namespace flux

// Yields the value of a Result, or returns its error from the enclosing function:
//   Url url = TRY(ParseUrl(text));
//   TRY(context.Check());
// Not for use inside a braced initialiser, where g++ 12 leaks the members already built.
#define TRY(...)                                                            \
  ({                                                                        \
    auto try_result = (__VA_ARGS__);                                        \
    if (!try_result) return std::unexpected(std::move(try_result).error()); \
    *std::move(try_result);                                                 \
  })
