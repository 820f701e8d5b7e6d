#include "gpu/shared_library.hpp"

#include <cstdlib>
#include <filesystem>
#include <vector>

#ifndef DQMC_TOOLKIT_LIBRARIES
#define DQMC_TOOLKIT_LIBRARIES ""
#endif

namespace dqmc::gpu {
namespace {

// A wheel's program lies in dqmc/bin, and NVIDIA's wheels install beside dqmc. The empty path
// leaves the search to the loader.
std::vector<std::filesystem::path> folders_of_libraries() {
  std::vector<std::filesystem::path> folders{
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("../../nvidia/cu13/lib"),
      ""};
  if (const char* home = std::getenv("CUDA_HOME"))
    folders.push_back(std::filesystem::path(home) / "lib64");
  folders.insert(folders.end(), {DQMC_TOOLKIT_LIBRARIES, "/usr/local/cuda/lib64"});
  return folders;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name) {
  std::string cause;
  for (const std::filesystem::path& folder : folders_of_libraries()) {
    handle_ = dlopen((folder / name).c_str(), RTLD_LAZY);
    if (handle_ != nullptr) return;
    if (folder.empty() || std::filesystem::exists(folder / name)) cause = dlerror();
  }
  throw RunError(cause);
}

}  // namespace dqmc::gpu
