// A fast Fourier transform over the cells of a grid of any size, for a team, so that a kernel can
// transform what it holds in scratch. It is Stockham's scheme, with the indices in tables.
#pragma once

#include <vector>

#include "core/lattice/crystal.hpp"

namespace dqmc {

struct FourierPass {
  int radix;
  int stride;  // between the inputs of one output
};

struct FourierSource {
  int first;
  int turn;  // input r is multiplied by root number r · turn
};

struct Fourier {
  int cells;
  int passes;
  const FourierPass* pass;
  const FourierSource* sources;  // [passes, cells]
  const Complex* roots;          // e^{−2πi k/cells}

  // Σ_r e^{−iq·r} values(r) for `count` arrays. Returns which of the two holds it. The team must
  // have synchronized since writing the values, and has on return.
  template <class Team>
  DQMC_KERNEL Complex* transform(const Team& team, int count, Complex* values,
                                 Complex* spare) const {
    for (int p = 0; p < passes; ++p) {
      const FourierPass own = pass[p];
      team.each(count, cells, [&](int array, int cell) {
        const FourierSource source = sources[Index{p} * cells + cell];
        const Complex* in = values + Index{array} * cells + source.first;
        Complex sum = in[0];
        for (int r = 1, turn = 0; r < own.radix; ++r) {
          turn += turn + source.turn < cells ? source.turn : source.turn - cells;
          sum = multiply_add(roots[turn], in[Index{r} * own.stride], sum);
        }
        spare[Index{array} * cells + cell] = sum;
      });
      team.sync();
      Complex* const result = spare;
      spare = values;
      values = result;
    }
    return values;
  }
};

// On the host.
struct FourierTables {
  explicit FourierTables(Grid grid);

  std::vector<FourierPass> passes;
  std::vector<FourierSource> sources;
  std::vector<Complex> roots;
};

// e^{−2πi k/n} for k = 0 … n − 1.
std::vector<Complex> roots_of_unity(int n);

}  // namespace dqmc
