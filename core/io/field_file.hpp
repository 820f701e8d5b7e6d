// The files of `dqmc solve` and `dqmc green`.
#pragma once

#include "core/config/config.hpp"
#include "core/io/hdf5.hpp"
#include "core/io/output_file.hpp"

namespace dqmc {

// /zep as [ltrot, bonds], checked to be unit phases.
std::vector<Complex> read_phases(const Hdf5Reader& file, const Config& config);

// /zep as [ltrot, ndim], checked to be of moderate size: the site factors of one spin.
std::vector<Complex> read_site_factors(const Hdf5Reader& file, const Config& config);

// The shape of /b, checked to be [ltrot, ndim] or [nrhs, ltrot, ndim].
Shape right_side_shape(const Hdf5Reader& file, const Config& config);
std::vector<Complex> read_right_sides(const Hdf5Reader& file, const Config& config);

// The output of one command on one input. An existing file is replaced only if it is that too.
class FieldOutput {
 public:
  FieldOutput(const std::filesystem::path& path, const std::string& command, const Config& config,
              const std::string& device, const std::vector<std::span<const Complex>>& inputs);

  Hdf5Writer& contents() { return contents_; }
  void save() { file_.replace(contents_.finish()); }

 private:
  OutputFile file_;
  Hdf5Writer contents_;
};

}  // namespace dqmc
