#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>

#include "internal/base/result.h"

namespace flux {

// Runs task(0) to task(count - 1) on at most `workers` threads, the caller's among them, and
// returns when all that started have ended. After a failure no further task starts, and the error
// of the lowest index is returned. An exception from a task becomes an error.
Status ParallelFor(size_t count, size_t workers, const std::function<Status(size_t)>& task);

// ParallelFor() over different tasks, each on a thread of its own.
Status RunTogether(std::initializer_list<std::function<Status()>> tasks);

}  // namespace flux
