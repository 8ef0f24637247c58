#pragma once

#include <functional>
#include <future>
#include <stop_token>

#include "internal/base/context.h"

namespace flux {

// Work on a thread of its own, whose result may turn out not to be needed. The destructor cancels
// the work's context and then waits for it, so leaving early costs little.
template <typename T>
class Background {
 public:
  Background(const Context& context, std::function<Result<T>(const Context&)> work)
      : pass_on_stop_(context.stop_token(), [this] { stop_.request_stop(); }),
        result_(
            std::async(std::launch::async, std::move(work), context.WithStop(stop_.get_token()))) {}
  ~Background() { stop_.request_stop(); }

  // At most once.
  Result<T> Await() { return result_.get(); }

 private:
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> pass_on_stop_;
  std::future<Result<T>> result_;
};

}  // namespace flux
