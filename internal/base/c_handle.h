#pragma once

#include <memory>

namespace flux {

template <auto Free>
struct CallFree {
  template <typename T>
  void operator()(T* handle) const {
    Free(handle);
  }
};

// Owns a C library's handle: CHandle<git_tree, git_tree_free>.
template <typename T, auto Free>
using CHandle = std::unique_ptr<T, CallFree<Free>>;

}  // namespace flux
