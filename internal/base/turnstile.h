#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "internal/base/context.h"

namespace flux {

// A mutex for long holds: waiting for it ends with the waiter's Context.
class Turnstile {
  struct Leave {
    void operator()(Turnstile* self) const {
      const std::lock_guard lock(self->mutex_);
      self->taken_ = false;
      self->left_.notify_all();
    }
  };

 public:
  using Turn = std::unique_ptr<Turnstile, Leave>;

  // `holder` completes "waiting for ...", in the error of a wait that ends.
  explicit Turnstile(std::string_view holder) : waiting_(fmt::format("waiting for {}", holder)) {}

  Result<Turn> Enter(const Context& context) {
    std::unique_lock lock(mutex_);
    while (taken_) {
      TRY(While(waiting_, context.Check()));
      left_.wait_for(lock, std::chrono::milliseconds(100));
    }
    taken_ = true;
    return Turn(this);
  }

 private:
  const std::string waiting_;
  std::mutex mutex_;
  std::condition_variable left_;
  bool taken_ = false;
};

}  // namespace flux
