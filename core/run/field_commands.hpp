// The work of `dqmc solve` and `dqmc green`. Each returns a line for the user.
#pragma once

#include "core/backend/backend.hpp"
#include "core/config/config.hpp"
#include "core/parallel/communicator.hpp"

namespace dqmc {

// Collective: the ranks split τ.
std::string solve_field(Backend& backend, const Communicator& ranks, const Config& config,
                        const std::filesystem::path& input, const std::filesystem::path& output);
std::string green_of_field(Backend& backend, const Config& config,
                           const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace dqmc
