// Assertions on the text of warnings and errors, for tables of cases.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "internal/base/result.h"
#include "internal/base/warning.h"

namespace flux::test {

using Phrases = std::vector<std::string_view>;

// Each summary and detail, on lines of their own.
inline std::string TextOf(const Warnings& warnings) {
  std::string text;
  for (const Warning& warning : warnings) text += warning.summary + "\n" + warning.detail + "\n";
  return text;
}

// The error's summary and message, or "" on success.
template <typename T>
std::string ErrorText(const Result<T>& result) {
  return result ? "" : result.error().summary + "\n" + result.error().message;
}

// Whether `text` has all of `expected` and none of `absent`. If nothing is expected, `text` must be
// empty.
inline ::testing::AssertionResult Says(const std::string& text, const Phrases& expected,
                                       const Phrases& absent = {}) {
  const auto failure = [&](const char* problem, std::string_view phrase) {
    return ::testing::AssertionFailure() << problem << phrase << "\nin: " << text;
  };
  if (expected.empty() && !text.empty()) return failure("expected no message", "");
  for (const std::string_view phrase : expected) {
    if (!text.contains(phrase)) return failure("missing: ", phrase);
  }
  for (const std::string_view phrase : absent) {
    if (text.contains(phrase)) return failure("unexpected: ", phrase);
  }
  return ::testing::AssertionSuccess();
}

}  // namespace flux::test
