#pragma once

#include "core/config/config.hpp"

namespace dqmc {

// The config in a results file. It means what it did to the run, even where a new one would be
// refused; `notes` then gains a warning.
Config parse_stored_config(const std::string& text, const std::string& source,
                           std::vector<std::string>& notes);

}  // namespace dqmc
