// The ways a command ends badly; main() turns them into exit statuses.
#pragma once

#include <stdexcept>

namespace dqmc {

// The user's input is wrong. The message names the file, line, key and cause where they exist.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The input was fine but the work could not be done.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A solve did not converge. Nothing was done with its result.
struct SolveError : RunError {
  using RunError::RunError;
};

}  // namespace dqmc
