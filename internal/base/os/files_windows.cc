#include <windows.h>
// These need windows.h first.
#include <aclapi.h>
#include <sddl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <random>

#include "internal/base/c_handle.h"
#include "internal/base/os/files.h"
#include "internal/base/os/handles_windows.h"
#include "internal/base/os/open_file.h"
#include "internal/base/os/paths.h"

namespace flux::os {
namespace {

// Others may replace or remove a file that we have open, as they may on other systems.
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

std::unexpected<Error> SystemError(std::string_view verb, std::string_view path) {
  const DWORD code = GetLastError();
  return Fail(MeansMissing(code) ? ErrorCode::kNotFound : ErrorCode::kFailed, "cannot {} {}: {}",
              verb, path, DescribeError(code));
}

PSID CurrentUser() {
  static const SE_TOKEN_USER* const kUser = [] {
    auto* user = new SE_TOKEN_USER{};
    DWORD size = 0;
    GetTokenInformation(GetCurrentProcessToken(), TokenUser, user, sizeof(*user), &size);
    return user;
  }();
  return kUser->TokenUser.User.Sid;
}

// Makes the user the owner and gives nobody else access, whatever the parent directory allows. What
// a library creates in such a directory inherits that.
SECURITY_ATTRIBUTES PrivateToUser() {
  static const PSECURITY_DESCRIPTOR kDescriptor = [] {
    char* user = nullptr;
    PSECURITY_DESCRIPTOR descriptor = nullptr;
    if (!ConvertSidToStringSidA(CurrentUser(), &user)) return descriptor;
    const std::string text = fmt::format("O:{0}D:P(A;OICI;FA;;;{0})", user);
    LocalFree(user);
    ConvertStringSecurityDescriptorToSecurityDescriptorA(text.c_str(), SDDL_REVISION_1, &descriptor,
                                                         nullptr);
    return descriptor;
  }();
  return {.nLength = sizeof(SECURITY_ATTRIBUTES), .lpSecurityDescriptor = kDescriptor};
}

bool CreatePrivateDirectory(const std::wstring& path) {
  SECURITY_ATTRIBUTES security = PrivateToUser();
  return CreateDirectoryW(path.c_str(), &security);
}

UniqueHandle CreatePrivateFile(const std::string& path, DWORD flags) {
  SECURITY_ATTRIBUTES security = PrivateToUser();
  return UniqueHandle(CreateFileW(Widen(path).c_str(), GENERIC_READ | GENERIC_WRITE, kShareAll,
                                  &security, CREATE_NEW, flags, nullptr));
}

UniqueHandle OpenExisting(const std::string& path, DWORD flags = FILE_ATTRIBUTE_NORMAL) {
  return UniqueHandle(CreateFileW(Widen(path).c_str(), GENERIC_READ, kShareAll, nullptr,
                                  OPEN_EXISTING, flags, nullptr));
}

// One of two thousand million names, whatever their case.
std::string WithRandomSuffix(std::string prefix) {
  constexpr std::string_view kCharacters = "0123456789abcdefghijklmnopqrstuvwxyz";
  std::random_device random;
  for (size_t i = 0; i < kUniqueSuffixLength; ++i)
    prefix += kCharacters[random() % kCharacters.size()];
  return prefix;
}

OVERLAPPED At(uint64_t offset) {
  OVERLAPPED position{};
  position.Offset = static_cast<DWORD>(offset);
  position.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return position;
}

DWORD PieceOf(size_t size) { return static_cast<DWORD>(std::min(size, size_t{1} << 30)); }

Status AppendAll(HANDLE file, std::string_view content, std::string_view path) {
  while (!content.empty()) {
    OVERLAPPED end = At(UINT64_MAX);
    DWORD count = 0;
    if (!WriteFile(file, content.data(), PieceOf(content.size()), &count, &end))
      return SystemError("write", path);
    content.remove_prefix(count);
  }
  return {};
}

Status Replace(const std::string& path, const std::function<Status(HANDLE)>& fill) {
  const std::string temporary = WithRandomSuffix(path + ".");
  UniqueHandle file = CreatePrivateFile(temporary, FILE_ATTRIBUTE_NORMAL);
  if (!file) return SystemError("write", path);
  Status status = fill(file.get());
  file = UniqueHandle();
  if (status &&
      !MoveFileExW(Widen(temporary).c_str(), Widen(path).c_str(), MOVEFILE_REPLACE_EXISTING))
    status = SystemError("write", path);
  if (!status) DeleteFileW(Widen(temporary).c_str());
  return status;
}

class WindowsFile final : public OpenFile {
 public:
  WindowsFile(UniqueHandle file, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {}

  uint64_t size() const override {
    LARGE_INTEGER size{};
    return GetFileSizeEx(file_.get(), &size) ? size.QuadPart : 0;
  }

  Status Append(std::string_view bytes) override { return AppendAll(file_.get(), bytes, name_); }

  Result<std::string> ReadAt(uint64_t offset, size_t size) const override {
    std::string bytes(size, '\0');
    size_t filled = 0;
    while (filled < size) {
      OVERLAPPED position = At(offset + filled);
      DWORD count = 0;
      if (!::ReadFile(file_.get(), bytes.data() + filled, PieceOf(size - filled), &count,
                      &position) &&
          GetLastError() != ERROR_HANDLE_EOF) {
        return SystemError("read", name_);
      }
      if (count == 0) break;
      filled += count;
    }
    bytes.resize(filled);
    return bytes;
  }

  Status CopyTo(const std::string& path) const override {
    return Replace(path, [&](HANDLE copy) {
      return ReadInPieces([&](std::string_view piece) { return AppendAll(copy, piece, path); });
    });
  }

 private:
  UniqueHandle file_;
  std::string name_;  // for messages
};

// The system and its administrators stand where root does on other systems.
bool LetsOthersWrite(const ACE_HEADER& entry) {
  constexpr ACCESS_MASK kWriting =
      FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  if (entry.AceType == ACCESS_DENIED_ACE_TYPE) return false;
  if (entry.AceType != ACCESS_ALLOWED_ACE_TYPE) return true;
  const auto& grant = reinterpret_cast<const ACCESS_ALLOWED_ACE&>(entry);
  const PSID holder = const_cast<DWORD*>(&grant.SidStart);
  return (grant.Mask & kWriting) != 0 && !EqualSid(holder, CurrentUser()) &&
         !IsWellKnownSid(holder, WinLocalSystemSid) &&
         !IsWellKnownSid(holder, WinBuiltinAdministratorsSid);
}

}  // namespace

Result<std::unique_ptr<OpenFile>> OpenFile::ForReading(const std::string& path) {
  UniqueHandle file = OpenExisting(path);
  if (!file) return SystemError("read", path);
  return std::make_unique<WindowsFile>(std::move(file), path);
}

Result<std::unique_ptr<OpenFile>> OpenFile::Temporary() {
  for (const std::string& directory : TemporaryDirectories()) {
    UniqueHandle file = CreatePrivateFile(WithRandomSuffix(directory + "/flux-"),
                                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
    if (file)
      return std::make_unique<WindowsFile>(std::move(file), "a temporary file in " + directory);
  }
  return Fail(ErrorCode::kFailed,
              "cannot create a temporary file. Set TMPDIR to a writable folder");
}

Status ReadFile(const std::string& path, const std::function<Status(std::string_view)>& sink) {
  return TRY(OpenFile::ForReading(path))->ReadInPieces(sink);
}

Status ReplaceWithPrivateFile(const std::string& path, std::string_view content) {
  return Replace(path, [&](HANDLE file) { return AppendAll(file, content, path); });
}

void CreatePrivateDirectories(const std::string& path) {
  std::filesystem::path reached;
  for (const std::filesystem::path& name : std::filesystem::path(Widen(path)))
    CreatePrivateDirectory((reached /= name).native());
}

Result<std::string> CreateUniqueDirectory(const std::string& prefix) {
  while (true) {
    std::string path = WithRandomSuffix(prefix);
    if (CreatePrivateDirectory(Widen(path))) return path;
    if (GetLastError() != ERROR_ALREADY_EXISTS) return SystemError("create the directory", path);
  }
}

bool IsWritableOnlyByUser(const std::string& path) {
  const UniqueHandle file = OpenExisting(path, FILE_FLAG_OPEN_REPARSE_POINT);
  BY_HANDLE_FILE_INFORMATION info{};
  if (!file || !GetFileInformationByHandle(file.get(), &info) ||
      (info.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)) != 0) {
    return false;
  }
  PSID owner = nullptr;
  ACL* entries = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (GetSecurityInfo(file.get(), SE_FILE_OBJECT,
                      OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, nullptr,
                      &entries, nullptr, &descriptor) != ERROR_SUCCESS) {
    return false;
  }
  const CHandle<void, LocalFree> descriptor_owner(descriptor);
  // A file with no list of entries is open to all.
  if (owner == nullptr || entries == nullptr || !EqualSid(owner, CurrentUser())) return false;
  for (DWORD i = 0; i < entries->AceCount; ++i) {
    void* entry = nullptr;
    if (!GetAce(entries, i, &entry) || LetsOthersWrite(*static_cast<ACE_HEADER*>(entry)))
      return false;
  }
  return true;
}

}  // namespace flux::os
