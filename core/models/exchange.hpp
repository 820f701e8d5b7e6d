// The exchange between two sites, and the hopping of pairs, as squares of hoppings.
#pragma once

#include "core/models/places.hpp"
#include "core/sampler/options.hpp"

namespace dqmc {

// Those between which two particles interact, or a pair hops.
std::vector<Place> interacting_pairs(const TwoBody& two_body);

// With D = Σ c†_i c_j, the λ for which λ :D D†: takes most of the spins' exchange; −J/2 for J S·S.
double singlet_exchange(const TwoBody& two_body, Place pair);

// Without these, all that is left between the two sites are products of their densities and spins.
std::vector<FoundSquare> exchange_squares(const TwoBody& two_body, Place pair,
                                          ChannelOfExchange channel);

}  // namespace dqmc
