// Only in a wheel's plain program: before main(), it becomes its twin if the CPU has AVX2.
#include <unistd.h>

#include <filesystem>

namespace {

// glibc passes the arguments of main() to such a function.
[[gnu::constructor]] void become_wider_twin(int /*argc*/, char** argv) {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return;
  std::error_code ignored;
  execv(std::filesystem::read_symlink("/proc/self/exe", ignored)
            .replace_filename("dqmc-avx2")
            .c_str(),
        argv);
}

}  // namespace
