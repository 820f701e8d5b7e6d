// Two-body terms as products A B of operators at two places, and those as the cross terms of
// squares: 2 A B = ±[(A ± B)² − A² − B²].
#pragma once

#include "core/models/places.hpp"
#include "core/sampler/options.hpp"

namespace dqmc {

// Without these, each term that is left lies on a site, or is an exchange or the hop of a pair
// between two.
std::vector<FoundSquare> squares_with_hoppings(const TwoBody& two_body,
                                               const std::map<Place, int>& bonds,
                                               ChannelOfProducts channel);

// For the products of the densities and spins of two sites.
std::vector<FoundSquare> squares_of_sites(const TwoBody& two_body, ChannelOfProducts channel);

}  // namespace dqmc
