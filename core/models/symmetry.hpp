// What a slice's symmetries say of its matrices and of the sign. Each is found by applying the
// slice, with a random field, to a random vector.
#pragma once

#include <optional>
#include <vector>

#include "core/models/slice.hpp"

namespace dqmc {

// Why the weight is positive for every field.
enum class Protection : std::uint8_t {
  kNone,
  kMirroredPair,     // the two flavours' determinants are conjugates
  kEvenPower,        // a real determinant, an even number of times
  kSplitOrthogonal,  // real, and its own image under the exchange of particles and holes
  kKramers,          // time reversal, with some sign on each site, pairs the eigenvalues
};

struct Symmetry {
  // How the second of two matrices follows from the first, if it does.
  std::optional<Mirror> mirror;
  std::vector<int> mirror_signs;
  Protection protection = Protection::kNone;
  // Whether exchanging particles and holes leaves the weight as it is, so that it is half filled.
  bool is_half_filled = false;
};

Symmetry symmetry_of(const Slice& slice, double dtau, double mu);

// Leaves out the second matrix. What its determinant differs by goes into the vertices' weights.
void drop_mirrored(Slice& slice, Mirror mirror);

}  // namespace dqmc
