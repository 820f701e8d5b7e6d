// Fields of harmonic oscillators, and the two ways in which they enter a slice.
#pragma once

#include "core/field/continuous_field.hpp"

namespace dqmc {

struct Fermions;

// A displacement X multiplies this hopping by 1 + slope · X, to which other modes may add.
struct HoppingSlope {
  int hopping;
  double slope;
};

// One component.
struct OscillatorMode {
  double omega;  // infinite for a Gaussian field that is drawn anew on each slice
  int family;    // modes of one family may be swapped, and follow each other
  double centre = 0;
  std::vector<HoppingSlope> slopes;
  double source = 0;
  double farthest = HUGE_VAL;  // that a sound trajectory takes it
};

// A mode sets one factor of one matrix to e^{at_rest + slope · X}. The first layer adds dτ μ.
struct LayerPivot {
  int diagonal;  // layer · modes + mode
  int matrix;
  double at_rest;
  Complex slope;
};

// With their places among all modes, the spare ones too.
std::vector<std::vector<LayerPivot>> among_all_modes(std::vector<std::vector<LayerPivot>> pivots,
                                                     const Fermions& fermions);

// A mode adds slope · X to one target in the plain slice: log D of each site, and then the angle θ
// of each bond, whose factor is e^{θ σ⁺ + h.c.}.
struct PlainTap {
  int place;  // the target, or in a target's list the component
  Complex slope;
};

// Without a coupling.
ContinuousField oscillator_field(const std::vector<OscillatorMode>& modes, double roughness);

using CouplingMaker = decltype(ContinuousField::make_coupling);
// From a list for each mode. The first has exact forces, and the second those of pseudofermions,
// with all of τ on one rank. Either goes into a boson_coupling().
CouplingMaker layer_coupling(std::vector<std::vector<LayerPivot>> pivots);
CouplingMaker plain_coupling(std::vector<Complex> targets_at_rest,
                             std::vector<std::vector<PlainTap>> taps);

}  // namespace dqmc
