// A run's results and checkpoint are one HDF5 file; docs/files.md describes it.
#pragma once

#include "core/base/error.hpp"
#include "core/io/hdf5.hpp"
#include "core/run/run_state.hpp"

namespace dqmc {

// The attributes that every output has. `content` is the command that wrote it.
void write_header(Hdf5Writer& file, const std::string& content, const std::string& device);

std::vector<char> results_image(const RunRecord& record);

// A sound HDF5 file of another kind.
struct NotResults : InputError {
  using InputError::InputError;
};

enum class WithField : bool { kNo, kYes };
RunRecord read_results(const std::filesystem::path& path, WithField with_field);

}  // namespace dqmc
