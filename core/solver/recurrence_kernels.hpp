// The cyclic recurrence y_l = decay · y_{l−1} + x_l along τ, on arrays of reals. τ is cut into
// chunks that run side by side, once each knows the value that enters it.
#pragma once

#include <cstdint>

#include "core/base/scalar.hpp"

namespace dqmc {

struct Recurrence {
  double decay;
  double round_trip;  // y_{−1} = round_trip · y_{ltrot−1}
  bool backwards;
};

// out = factor · line_factors · y, added to what is there if asked.
struct RecurrenceOutput {
  double* out;
  double factor = 1;
  const double* line_factors = nullptr;
  bool added = false;
};

struct RecurrencePass {
  enum Step : std::uint8_t {
    kSumChunks,  // one element for each line, chunk and column
    kSumLine,    // one for each line and column
    kEnter,      // likewise; it turns each chunk's sum into what enters it
    kRun,        // as the first
  };

  Step step;
  Recurrence recurrence;
  int slices;
  int chunk;
  int width;
  double chunk_decay;
  double last_chunk_decay;
  // What enters a line, as a multiple of `ends`.
  double closure;
  const double* in;
  double* chunks;  // [lines, chunks, width]
  double* ends;    // [lines, width]
  RecurrenceOutput output;

  [[nodiscard]] DQMC_HOST_DEVICE int count() const { return (slices + chunk - 1) / chunk; }

  DQMC_KERNEL void operator()(Index k) const {
    if (step == kSumChunks || step == kRun) return run_chunk(k);
    double* own = chunks + k / width * count() * width + k % width;
    double y = step == kEnter ? closure * ends[k] : 0;
    for (int c = 0; c < count(); ++c, own += width) {
      const double sum = *own;
      if (step == kEnter) *own = y;
      y = (c + 1 == count() ? last_chunk_decay : chunk_decay) * y + sum;
    }
    if (step == kSumLine) ends[k] = y;
  }

 private:
  DQMC_KERNEL void run_chunk(Index k) const {
    const Index row = k / width;
    const Index line = row / count();
    const int begin = static_cast<int>(row - line * count()) * chunk;
    const int length = slices - begin < chunk ? slices - begin : chunk;
    const Index stride = recurrence.backwards ? -width : width;
    Index at = (line * slices + (recurrence.backwards ? slices - 1 - begin : begin)) * width +
               (k - row * width);
    if (step == kSumChunks) {
      double y = 0;
      for (int l = 0; l < length; ++l, at += stride) y = recurrence.decay * y + in[at];
      chunks[k] = y;
      return;
    }
    const double factor =
        output.factor * (output.line_factors != nullptr ? output.line_factors[line] : 1);
    double y = chunks[k];
    for (int l = 0; l < length; ++l, at += stride) {
      y = recurrence.decay * y + in[at];
      output.out[at] = factor * y + (output.added ? output.out[at] : 0);
    }
  }
};

}  // namespace dqmc
