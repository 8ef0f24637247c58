#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <tuple>

#include "internal/base/os/descriptors_posix.h"
#include "internal/base/os/process.h"

namespace flux::os {
namespace {

constexpr int kParentCheckMilliseconds = 200;

sigset_t TerminationSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

class PipeWaiter final : public ShutdownWaiter {
 public:
  explicit PipeWaiter(Pipe requests) : requests_(std::move(requests)) {}

  void RequestShutdown() override { std::ignore = write(requests_.writer.get(), "", 1); }

  void Await() override {
    // Linux reports at once that nothing reads stdout, though no event is asked for. macOS does
    // not, but an orphan gets another parent.
    std::array<pollfd, 2> watched{
        {{.fd = requests_.reader.get(), .events = POLLIN}, {.fd = STDOUT_FILENO}}};
    while (poll(watched.data(), watched.size(), kParentCheckMilliseconds) <= 0 &&
           getppid() == parent_) {
    }
  }

 private:
  Pipe requests_;
  pid_t parent_ = getppid();
};

}  // namespace

int64_t ProcessId() { return getpid(); }

void IgnoreBrokenPipes() { std::signal(SIGPIPE, SIG_IGN); }

void IgnoreInterrupts() { std::signal(SIGINT, SIG_IGN); }

void DeferTermination() {
  const sigset_t signals = TerminationSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void AwaitTermination() {
  const sigset_t signals = TerminationSignals();
  int received = 0;
  sigwait(&signals, &received);
}

Result<std::unique_ptr<ShutdownWaiter>> ShutdownWaiter::Create() {
  std::optional<Pipe> requests = OpenPipe();
  if (!requests) return Fail(ErrorCode::kFailed, "cannot make a pipe: too many files are open");
  return std::make_unique<PipeWaiter>(*std::move(requests));
}

}  // namespace flux::os
