#pragma once

#include <dlfcn.h>

#include <string>

#include "core/base/error.hpp"

namespace dqmc::gpu {

// One of CUDA's, from NVIDIA's wheels or a toolkit. Only some commands need it, and the others
// start without it. It stays loaded.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name);

  template <class Function>
  Function* function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw RunError(dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace dqmc::gpu
