#include <array>

#include "internal/base/c_handle.h"
#include "internal/base/os/handles_windows.h"
#include "internal/base/os/invocation_windows.h"
#include "internal/base/os/subprocess.h"

namespace flux::os {
namespace {

constexpr DWORD kPipeBytes = 64 << 10;
constexpr DWORD kPollMilliseconds = 10;

struct Pipe {
  UniqueHandle reader;
  UniqueHandle writer;
};

struct Child {
  UniqueHandle process;
  UniqueHandle job;  // the process and all that it starts
};

std::unexpected<Error> CannotRun(const Command& command) {
  return Fail(ErrorCode::kFailed, "cannot run {}: {}", command.program,
              DescribeError(GetLastError()));
}

Result<Pipe> OpenPipe(const Command& command) {
  HANDLE reader = nullptr;
  HANDLE writer = nullptr;
  if (!CreatePipe(&reader, &writer, nullptr, kPipeBytes)) return CannotRun(command);
  return Pipe{UniqueHandle(reader), UniqueHandle(writer)};
}

// A pipe that already holds all of the input, so that nothing waits for the program to read it.
Result<UniqueHandle> OpenInput(const Command& command) {
  const std::string& input = command.input;
  if (input.size() > kPipeBytes)
    return Fail(ErrorCode::kInvalid, "cannot run {}: its input is too long", command.program);
  Pipe pipe = TRY(OpenPipe(command));
  DWORD count = 0;
  if (!input.empty() && !WriteFile(pipe.writer.get(), input.data(),
                                   static_cast<DWORD>(input.size()), &count, nullptr))
    return CannotRun(command);
  return std::move(pipe.reader);
}

// The child inherits only these streams, whatever the libraries have opened.
Result<Child> Spawn(const Command& command, std::array<HANDLE, 3> streams) {
  Invocation invocation = TRY(PrepareInvocation(command));
  for (HANDLE stream : streams)
    SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> storage(size);
  auto* attributes = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  if (!InitializeProcThreadAttributeList(attributes, 1, 0, &size)) return CannotRun(command);
  const CHandle<_PROC_THREAD_ATTRIBUTE_LIST, DeleteProcThreadAttributeList> attributes_owner(
      attributes);

  STARTUPINFOEXW startup{.StartupInfo = {.cb = sizeof(STARTUPINFOEXW),
                                         .dwFlags = STARTF_USESTDHANDLES,
                                         .hStdInput = streams[0],
                                         .hStdOutput = streams[1],
                                         .hStdError = streams[2]},
                         .lpAttributeList = attributes};
  PROCESS_INFORMATION started{};
  if (!UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                 static_cast<void*>(streams.data()), sizeof(streams), nullptr,
                                 nullptr) ||
      !CreateProcessW(invocation.program.c_str(), invocation.command_line.data(), nullptr, nullptr,
                      TRUE,
                      CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                      invocation.environment.data(), nullptr, &startup.StartupInfo, &started)) {
    return CannotRun(command);
  }
  const UniqueHandle thread(started.hThread);
  Child child{UniqueHandle(started.hProcess), UniqueHandle(CreateJobObjectW(nullptr, nullptr))};
  AssignProcessToJobObject(child.job.get(), child.process.get());
  ResumeThread(thread.get());
  return child;
}

Status Drain(const UniqueHandle& reader, std::string& text, size_t limit) {
  ReadAvailable(reader.get(), text);
  if (text.size() > limit) return Fail(ErrorCode::kInvalid, "printed more than {} bytes", limit);
  return {};
}

}  // namespace

Result<CommandResult> RunCommand(const Context& context, const Command& command) {
  TRY(context.Check());
  const UniqueHandle in = TRY(OpenInput(command));
  const Pipe out = TRY(OpenPipe(command));
  const Pipe err = TRY(OpenPipe(command));
  const Child child = TRY(Spawn(command, {in.get(), out.writer.get(), err.writer.get()}));

  // The program's exit ends the wait, not the end of its output, which a daemon may hold open.
  CommandResult result;
  bool has_ended = false;
  const auto watch = [&]() -> Status {
    while (!has_ended) {
      const Status alive = context.Check();
      has_ended = WaitForSingleObject(child.process.get(), kPollMilliseconds) != WAIT_TIMEOUT;
      TRY(Drain(out.reader, result.out, command.max_output_bytes));
      TRY(Drain(err.reader, result.err, command.max_output_bytes));
      TRY(alive);  // only now, so that the program's last words are kept
    }
    DWORD status = 1;
    GetExitCodeProcess(child.process.get(), &status);
    if (status != 0) return Fail(ErrorCode::kFailed, "exited with status {}", status);
    return {};
  };
  result.outcome = watch();
  if (!has_ended) {
    TerminateJobObject(child.job.get(), 1);
    TerminateProcess(child.process.get(), 1);  // in case it could not join the job
  }
  return result;
}

}  // namespace flux::os
