// What --overwrite does. Nothing is deleted, and a run that the config can resume stays, so that
// the same command may be given again.
#pragma once

#include "core/config/study.hpp"
#include "core/parallel/ranks.hpp"

namespace dqmc {

// Sets aside the output of one run, or those of a ladder, unless the configs can resume them.
// InputError, with the files as they were, if the new runs could not start.
void make_way(Backend& backend, Placement placement, const std::vector<Config>& configs);

// Sets aside the files in the scan's folder that are of another scan.
void clear_other_scans(const Study& study);

}  // namespace dqmc
