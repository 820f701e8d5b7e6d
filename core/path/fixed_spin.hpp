// A walker that starts with several values of a conserved Sz soon keeps one of them by chance, and
// so does its population, whose walkers have few ancestors. On a large lattice that is mostly an
// excited state. So walkers start with one value.
#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

// Replaces one determinant's orthonormal orbitals of both spins with the nearest that have one spin
// each. So many are down, or as near to that as leaves an overlap.
template <class Scalar>
void fix_spin(Backend& backend, Matrices<Scalar> orbitals, int wanted_down);

}  // namespace dqmc
