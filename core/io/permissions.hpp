#pragma once

#include <filesystem>

namespace dqmc {

// Gives a file, or a folder and the files in it, the mode, group and owner of `pattern`, as far as
// this process may. Links are left alone, and so is everything if `pattern` does not exist.
void follow_permissions(const std::filesystem::path& pattern, const std::filesystem::path& path);

}  // namespace dqmc
