// The ways a command ends badly; main() turns them into exit statuses.
#pragma once

#include <stdexcept>

namespace dqmc {

// The user's input is wrong. The message names the file, line, key and cause where they exist.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Every rank has this one, so only the first reports it.
struct InputErrorOfAll : InputError {
  using InputError::InputError;
};

// A file is not what was written. An earlier copy may still be whole.
struct DamagedFile : InputError {
  using InputError::InputError;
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
