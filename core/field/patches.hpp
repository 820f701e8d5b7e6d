// Equal, open pieces of a large lattice. The fermions of a patch answer a change in its core almost
// as those of the whole lattice do, and their determinant costs far less.
#pragma once

#include "core/fermion/fermions.hpp"
#include "core/field/continuous_field.hpp"

namespace dqmc {

// Where a component of a patch's field lies in the whole one.
struct PatchPlace {
  int component;
  int sign;
  bool is_in_core;
};

// No patch holds a part of another's core, so they can all move at once.
struct Patches {
  std::shared_ptr<const Fermions> fermions;  // of one
  ContinuousField field;                     // whose moves change only the core
  int count;
  // As [patches, components], for a shift that is chosen by a number in (0, 1).
  std::function<std::vector<PatchPlace>(double shift)> places;
};

// One element for each walker, patch, slice and component.
struct CopyPatches {
  bool is_back;  // from the cores to the whole field
  int count;
  int ltrot;
  int components;
  int whole_components;
  const PatchPlace* places;
  double* patches;
  double* whole;

  DQMC_KERNEL void operator()(Index k) const {
    const Index patch = k / components / ltrot;
    const PatchPlace place = places[patch % count * components + k % components];
    double& there = whole[(patch / count * ltrot + k / components % ltrot) * whole_components +
                          place.component];
    if (!is_back) {
      patches[k] = place.sign * there;
    } else if (place.is_in_core) {
      there = place.sign * patches[k];
    }
  }
};

}  // namespace dqmc
