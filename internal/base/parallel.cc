#include "internal/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace flux {
namespace {

Status RunCatching(const std::function<Status(size_t)>& task, size_t index) {
  try {
    return task(index);
  } catch (const std::exception& exception) {
    return Fail(ErrorCode::kFailed, "internal error: {}", exception.what());
  }
}

}  // namespace

Status ParallelFor(size_t count, size_t workers, const std::function<Status(size_t)>& task) {
  std::vector<Status> results(count);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      results[index] = RunCatching(task, index);
      if (!results[index]) next = count;
    }
  };
  {
    std::vector<std::jthread> threads;
    for (size_t i = 1; i < std::min(count, workers) && next < count; ++i) {
      try {
        threads.emplace_back(work);
      } catch (const std::system_error&) {
        break;  // the system has no more threads to give, so the others share the tasks
      }
    }
    work();
  }
  for (const Status& result : results) {
    if (!result) return result;
  }
  return {};
}

Status RunTogether(std::initializer_list<std::function<Status()>> tasks) {
  return ParallelFor(tasks.size(), tasks.size(), [&](size_t i) { return tasks.begin()[i](); });
}

}  // namespace flux
