// A run's results and checkpoint are one HDF5 file; docs/files.md describes it.
#pragma once

#include "core/base/error.hpp"
#include "core/io/hdf5.hpp"
#include "core/results/run_record.hpp"

namespace dqmc {

// The attributes that every output has. `content` is the command that wrote it.
void write_header(Hdf5Writer& file, const std::string& content, const std::string& device);

// The stamp ties the file to its parity.
std::vector<char> results_image(const RunRecord& record, const std::string& stamp);

// A sound HDF5 file of another kind.
struct NotResults : InputError {
  using InputError::InputError;
};

// Each reader takes every format, and throws DamagedFile for a file that is not as it was written.

// All of it. InputError if this program could not go on with the run.
RunRecord read_checkpoint(const std::filesystem::path& path);

using ArrayChoice = std::function<bool(const std::string& name)>;
inline bool no_arrays(const std::string& /*name*/) { return false; }
enum class WithField : bool { kNo, kYes };
// The scalars, the chosen arrays, and what they are derived from.
RunRecord read_results(const std::filesystem::path& path, const ArrayChoice& chosen,
                       WithField with_field = WithField::kNo);

// The two configs, the sweeps done and what was tuned, which is fast.
RunRecord read_configs(const std::filesystem::path& path);

}  // namespace dqmc
