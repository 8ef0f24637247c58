// Handles, text and errors, for the Windows files of this folder only.
#pragma once

#include <windows.h>

#include <string>
#include <string_view>
#include <utility>

namespace flux::os {

// Owns a handle. Windows marks a failure with null in some calls, and INVALID_HANDLE_VALUE in
// others.
class UniqueHandle {
 public:
  explicit UniqueHandle(HANDLE handle = nullptr)
      : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  UniqueHandle(UniqueHandle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  UniqueHandle& operator=(UniqueHandle other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~UniqueHandle() {
    if (handle_ != nullptr) CloseHandle(handle_);
  }

  HANDLE get() const { return handle_; }
  explicit operator bool() const { return handle_ != nullptr; }

 private:
  HANDLE handle_;
};

// From UTF-8 to UTF-16, and back.
std::wstring Widen(std::string_view text);
std::string Narrow(std::wstring_view text);

// The system's words for an error, without a full stop.
std::string DescribeError(DWORD code);
bool MeansMissing(DWORD code);

// Appends what is waiting in a pipe, without blocking. False once the other end has closed.
bool ReadAvailable(HANDLE pipe, std::string& text);

}  // namespace flux::os
