// The fields that run.save_fields keeps. They lie in a folder beside the results, in files that are
// written once, so that a checkpoint does not grow with them. A field is known by its sweeps done.
#pragma once

#include "core/io/hdf5.hpp"
#include "core/results/run_record.hpp"

namespace dqmc {

class FieldWriter {
 public:
  // What is held back before a file is written.
  static constexpr double kBufferBytes = 0x1p26;

  FieldWriter(const std::filesystem::path& results, const RunRecord& record);

  // The field after the record's last sweep, and what each walker's counts for.
  void add(const StoredField::Values& values, const std::vector<SampleWeight>& weights);
  // Before each checkpoint, so that all which that counts are on the disk.
  void flush();
  // Removes those that are not among the record's measured sweeps: a job that was killed leaves
  // later ones, and a longer warm-up earlier ones.
  void prune() const;

 private:
  std::filesystem::path results_;
  std::filesystem::path folder_;
  const RunRecord& record_;
  StoredField::Values held_;
  std::vector<std::int64_t> sweeps_;
  std::vector<double> weights_;
  std::vector<Complex> signs_;
};

class FieldReader {
 public:
  // InputError if any field that the run saved after `done` sweeps is missing.
  FieldReader(const std::filesystem::path& results, const RunRecord& source, Index done);

  // Throws DamagedFile.
  StoredField::Values after(Index sweeps);

 private:
  struct Place {
    std::filesystem::path file;
    Index row;
    Index rows;
  };

  Shape shape_;  // of one field
  std::map<Index, Place> places_;
  std::filesystem::path open_file_;
  StoredField::Values values_;  // of that file
};

}  // namespace dqmc
