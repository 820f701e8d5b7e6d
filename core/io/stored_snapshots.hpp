// The group /snapshots of a results file.
#pragma once

#include "core/io/hdf5.hpp"
#include "core/results/run_record.hpp"

namespace dqmc {

void write_snapshots(Hdf5Writer& file, const RunRecord& record);
void read_snapshots(const Hdf5Reader& file, RunRecord& record);

}  // namespace dqmc
