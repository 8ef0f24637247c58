// This process: its start, its signals, and what ends it.
#pragma once

#include <cstdint>
#include <memory>

#include "internal/base/result.h"

namespace flux::os {

// Sets up the C library: which shared libraries it may load, and the process's limits and standard
// streams. Call it first in main().
void PrepareProcess();

int64_t ProcessId();

// Makes a write to a closed pipe or socket fail, instead of ending the process.
void IgnoreBrokenPipes();
// Makes Ctrl-C do nothing.
void IgnoreInterrupts();

// Keeps Ctrl-C and a request to terminate from ending the process, so that AwaitTermination() can
// receive them. Call it before any thread starts.
void DeferTermination();
// Returns on Ctrl-C or a request to terminate, even one made earlier, since DeferTermination().
void AwaitTermination();

// Lets one thread wait until another asks it to stop, or until the parent process has died.
class ShutdownWaiter {
 public:
  static Result<std::unique_ptr<ShutdownWaiter>> Create();
  virtual ~ShutdownWaiter() = default;

  // Safe to call from any thread, before or during Await().
  virtual void RequestShutdown() = 0;
  virtual void Await() = 0;
};

}  // namespace flux::os
