#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "internal/base/c_handle.h"
#include "internal/base/os/descriptors_posix.h"
#include "internal/base/os/subprocess.h"

// POSIX leaves this declaration to the program.
extern "C" char** environ;  // NOLINT(readability-redundant-declaration)

namespace flux::os {
namespace {

std::unexpected<Error> CannotRun(const Command& command, int number) {
  return Fail(number == ENOENT ? ErrorCode::kNotFound : ErrorCode::kFailed, "cannot run {}: {}",
              command.program, std::generic_category().message(number));
}

Result<Pipe> OpenOutput(const Command& command) {
  std::optional<Pipe> pipe = OpenPipe();
  if (!pipe) return CannotRun(command, errno);
  fcntl(pipe->reader.get(), F_SETFL, O_NONBLOCK);
  return *std::move(pipe);
}

// A pipe that already holds all of the input, so that nothing waits for the program to read it.
Result<UniqueFd> OpenInput(const Command& command) {
  std::optional<Pipe> pipe = OpenPipe();
  if (!pipe) return CannotRun(command, errno);
  fcntl(pipe->writer.get(), F_SETFL, O_NONBLOCK);
  const std::string& input = command.input;
  if (write(pipe->writer.get(), input.data(), input.size()) != std::ssize(input)) {
    return Fail(ErrorCode::kInvalid, "cannot run {}: its input is too long", command.program);
  }
  return std::move(pipe->reader);
}

std::vector<std::string> Environment(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.env.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : command.env) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

Result<pid_t> Spawn(const Command& command, int in, int out, int err, bool own_group) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  const CHandle<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> files_owner(&files);
  posix_spawn_file_actions_adddup2(&files, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err, STDERR_FILENO);
  const int flags = CloseOtherFilesOnSpawn(files) | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                    (own_group ? POSIX_SPAWN_SETPGROUP : 0);

  // The child must not inherit the signals that this process ignores or blocks.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const CHandle<posix_spawnattr_t, posix_spawnattr_destroy> attributes_owner(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, static_cast<short>(flags));

  std::vector<std::string> args = command.args;
  args.insert(args.begin(), command.program);
  std::vector<std::string> env = Environment(command);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.program.c_str(), &files, &attributes,
                                 Pointers(args).data(), Pointers(env).data());
  if (error != 0) return CannotRun(command, error);
  return child;
}

// Reads what is waiting, and closes `reader` at the end of its stream.
Status Drain(UniqueFd& reader, std::string& text, size_t limit) {
  std::array<char, 16384> buffer;
  while (reader) {
    const ssize_t count = read(reader.get(), buffer.data(), buffer.size());
    if (count < 0) break;
    if (count == 0) reader = UniqueFd();
    text.append(buffer.data(), count);
    if (text.size() > limit) return Fail(ErrorCode::kInvalid, "printed more than {} bytes", limit);
  }
  return {};
}

Status Outcome(int status) {
  if (!WIFEXITED(status))
    return Fail(ErrorCode::kFailed, "was ended by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) == 0) return {};
  return Fail(ErrorCode::kFailed, "exited with status {}", WEXITSTATUS(status));
}

}  // namespace

Result<CommandResult> RunCommand(const Context& context, const Command& command) {
  TRY(context.Check());
  const UniqueFd in = TRY(OpenInput(command));
  Pipe out = TRY(OpenOutput(command));
  Pipe err = TRY(OpenOutput(command));
  // A group of its own lets us kill the program's children too, but would stop it from asking for
  // a password on the terminal.
  const bool own_group = !UniqueFd(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const pid_t child = TRY(Spawn(command, in.get(), out.writer.get(), err.writer.get(), own_group));
  out.writer = UniqueFd();
  err.writer = UniqueFd();

  // The program's exit ends the wait, not the end of its output, which a daemon may hold open.
  CommandResult result;
  bool has_ended = false;
  const auto watch = [&]() -> Status {
    int status = 0;
    while (!has_ended) {
      const Status alive = context.Check();
      std::array<pollfd, 2> streams{{{out.reader.get(), POLLIN}, {err.reader.get(), POLLIN}}};
      poll(streams.data(), streams.size(), out.reader || err.reader ? 50 : 2);
      const pid_t ended = waitpid(child, &status, WNOHANG);
      if (ended < 0) return CannotRun(command, errno);
      has_ended = ended == child;
      TRY(Drain(out.reader, result.out, command.max_output_bytes));
      TRY(Drain(err.reader, result.err, command.max_output_bytes));
      TRY(alive);  // only now, so that the program's last words are kept
    }
    return Outcome(status);
  };
  result.outcome = watch();
  if (!has_ended) {
    kill(own_group ? -child : child, SIGKILL);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  return result;
}

}  // namespace flux::os
