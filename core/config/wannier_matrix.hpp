// The Hamiltonian that Wannier90 writes to NAME_hr.dat and NAME_wsvec.dat.
#pragma once

#include <map>
#include <vector>

#include "core/config/document.hpp"

namespace dqmc {

// The file has six decimals.
constexpr double kWannierRounding = 1e-5;

// Hermitian, with the degeneracies and shifts applied.
struct WannierMatrix {
  int functions;
  std::map<Offset, std::vector<Complex>> blocks;  // ⟨m, 0| H |n, R⟩ as [m, n], for each R
};

// `file` names the _hr.dat within `folder`, and must have this many functions. Shifts beyond the
// first `dimensions` directions are left out, since the lattice has no momentum along those.
WannierMatrix read_wannier_matrix(const Value& file, const std::filesystem::path& folder,
                                  int functions, int dimensions);

// With the two spins of each orbital next to each other. `section` may have the key spin_order;
// without it, time reversal decides.
WannierMatrix with_spins_interleaved(WannierMatrix matrix, const Value& section);

}  // namespace dqmc
