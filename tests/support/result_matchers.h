// Assertions on Result.
#pragma once

#include <gtest/gtest.h>

#include <stdexcept>
#include <string_view>

#include "internal/base/result.h"

namespace flux::test {

// The value of a Result that must have succeeded. Otherwise the test fails with its message.
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error("unexpected error: " + result.error().message);
  return *std::move(result);
}

// EXPECT_TRUE(Fails(ParseUrl("x"), ErrorCode::kInvalid, "scheme"));
template <typename T>
::testing::AssertionResult Fails(const Result<T>& result, ErrorCode code, std::string_view words) {
  if (result) return ::testing::AssertionFailure() << "it succeeded";
  const Error& error = result.error();
  if (error.code == code && error.message.contains(words)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "it failed with code " << static_cast<int>(error.code) << ": " << error.message;
}

}  // namespace flux::test
