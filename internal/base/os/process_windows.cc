#include <fcntl.h>
#include <io.h>
#include <windows.h>
// This needs windows.h first.
#include <winternl.h>

#include <array>
#include <cstdio>

#include "internal/base/os/handles_windows.h"
#include "internal/base/os/process.h"

namespace flux::os {
namespace {

bool IsInterrupt(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

UniqueHandle NewEvent() { return UniqueHandle(CreateEventW(nullptr, TRUE, FALSE, nullptr)); }

HANDLE TerminationEvent() {
  static const UniqueHandle kEvent = NewEvent();
  return kEvent.get();
}

// Null if the parent cannot be watched.
UniqueHandle OpenParent() {
  PROCESS_BASIC_INFORMATION own{};
  if (NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &own, sizeof(own),
                                nullptr) != 0)
    return UniqueHandle();
  return UniqueHandle(
      OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(own.InheritedFromUniqueProcessId)));
}

class EventWaiter final : public ShutdownWaiter {
 public:
  explicit EventWaiter(UniqueHandle requested) : requested_(std::move(requested)) {}

  void RequestShutdown() override { SetEvent(requested_.get()); }

  void Await() override {
    const std::array<HANDLE, 2> watched{requested_.get(), parent_.get()};
    WaitForMultipleObjects(parent_ ? 2 : 1, watched.data(), FALSE, INFINITE);
  }

 private:
  UniqueHandle requested_;
  UniqueHandle parent_ = OpenParent();
};

}  // namespace

void PrepareProcess() {
  // The working directory is the user's configuration, where anyone may have put a DLL.
  SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32);
  for (std::FILE* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
}

int64_t ProcessId() { return GetCurrentProcessId(); }

void IgnoreBrokenPipes() {}  // such a write only ever fails

// Unlike the system's own switch for this, a handler is not inherited by a credential plugin.
void IgnoreInterrupts() {
  SetConsoleCtrlHandler([](DWORD event) -> BOOL { return IsInterrupt(event); }, TRUE);
}

void DeferTermination() {
  SetConsoleCtrlHandler(
      [](DWORD event) -> BOOL { return IsInterrupt(event) && SetEvent(TerminationEvent()); }, TRUE);
}

void AwaitTermination() { WaitForSingleObject(TerminationEvent(), INFINITE); }

Result<std::unique_ptr<ShutdownWaiter>> ShutdownWaiter::Create() {
  UniqueHandle requested = NewEvent();
  if (!requested)
    return Fail(ErrorCode::kFailed, "cannot make an event: {}", DescribeError(GetLastError()));
  return std::make_unique<EventWaiter>(std::move(requested));
}

}  // namespace flux::os
