// Trial states for the constrained path, where the order that they have decides the answer.
#pragma once

#include "core/models/model.hpp"

namespace dqmc {

// The lowest few Hartree–Fock states that grow from stripes, spirals and random fields. The
// interaction is weakened for them, since mean fields overrate order. `usual` has the usual trial
// state.
std::vector<ChosenTrial> ordered_states(const ModelInput& input, const Fermions& usual);

// Walkers keep the particles that their trial state has in each spin or band, and its symmetry. So
// this offers `wins` states with other numbers, for as long as it takes them, and then other
// fillings of an open shell. A list of particles leaves the spins alone.
void offer_other_sectors(const ModelInput& input, const Fermions& usual,
                         const std::function<bool(const ChosenTrial&)>& wins);

// The same state with its order turned from z to x, across the auxiliary fields. Empty if it has no
// such order, or a net spin, or if the model tells the two axes apart.
std::optional<ChosenTrial> turned_into_plane(const ModelInput& input, const ChosenTrial& trial);

}  // namespace dqmc
