#pragma once

#include <string>

namespace dqmc {

// A leading ~ is the home folder, as to a shell, which leaves it alone in quotes and after `=`.
std::string with_home(const std::string& path);

}  // namespace dqmc
