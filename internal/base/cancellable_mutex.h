#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "internal/base/context.h"

namespace flux {

// A mutex that may be held for a long time, such as across a download. A thread stops waiting for
// it when its Context is cancelled or times out.
class CancellableMutex {
  struct Unlock {
    void operator()(CancellableMutex* self) const {
      const std::lock_guard lock(self->mutex_);
      self->locked_ = false;
      self->unlocked_.notify_all();
    }
  };

 public:
  // Unlocks the mutex when it is reset or destroyed.
  using Guard = std::unique_ptr<CancellableMutex, Unlock>;

  // `holder` completes "waiting for ..." in the error of a Lock() that gives up.
  explicit CancellableMutex(std::string_view holder)
      : waiting_for_(fmt::format("waiting for {}", holder)) {}

  Result<Guard> Lock(const Context& context) {
    std::unique_lock lock(mutex_);
    while (locked_) {
      TRY(While(waiting_for_, context.Check()));
      unlocked_.wait_for(lock, std::chrono::milliseconds(100));
    }
    locked_ = true;
    return Guard(this);
  }

 private:
  const std::string waiting_for_;
  std::mutex mutex_;
  std::condition_variable unlocked_;
  bool locked_ = false;
};

}  // namespace flux
