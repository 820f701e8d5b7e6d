#pragma once

namespace dqmc {

constexpr const char* kProgramVersion = "0.1.0";
// Of every HDF5 file the program writes. A change needs a migration in the reader.
constexpr int kFormatVersion = 1;

}  // namespace dqmc
