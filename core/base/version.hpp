#pragma once

namespace dqmc {

extern const char* const kProgramVersion;
extern const char* const kCommit;
// Of every HDF5 file the program writes. A change needs a migration in the reader.
constexpr int kFormatVersion = 3;

}  // namespace dqmc
