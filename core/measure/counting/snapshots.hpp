#pragma once

#include "core/measure/catalogue.hpp"

namespace dqmc {

// They are no observable, and go to WalkerValues::snapshots.
void add_snapshots(Catalogue& catalogue);

}  // namespace dqmc
