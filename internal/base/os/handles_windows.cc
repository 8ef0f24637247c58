#include "internal/base/os/handles_windows.h"

#include <system_error>

namespace flux::os {

std::wstring Widen(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                  wide.data(), static_cast<int>(wide.size())));
  return wide;
}

std::string Narrow(std::wstring_view text) {
  std::string narrow(3 * text.size(), '\0');
  narrow.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                    narrow.data(), static_cast<int>(narrow.size()), nullptr,
                                    nullptr));
  return narrow;
}

std::string DescribeError(DWORD code) {
  std::string words = std::system_category().message(static_cast<int>(code));
  words.erase(words.find_last_not_of(". \r\n") + 1);
  return words;
}

bool MeansMissing(DWORD code) {
  return code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND;
}

bool ReadAvailable(HANDLE pipe, std::string& text) {
  DWORD waiting = 0;
  if (!PeekNamedPipe(pipe, nullptr, 0, nullptr, &waiting, nullptr)) return false;
  if (waiting == 0) return true;
  std::string piece(waiting, '\0');
  if (!::ReadFile(pipe, piece.data(), waiting, &waiting, nullptr)) return false;
  text.append(piece, 0, waiting);
  return true;
}

}  // namespace flux::os
