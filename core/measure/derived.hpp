// Observables that follow from the means of correlators.
#pragma once

#include "core/measure/catalogue.hpp"
#include "core/measure/correlators.hpp"

namespace dqmc {

// NAME, with NAME_imag if there is one.
Correlator correlator(const Means& means, const std::string& name);

void add_array(Catalogue& catalogue, const std::string& name, const std::string& definition,
               const std::vector<Axis>& axes, bool with_imaginary, const Formula& formula);
// Over the leading axis of `source`, which is τ. A ground state has none.
void add_integral(Catalogue& catalogue, const std::string& name, const std::string& source,
                  std::vector<Axis> axes, bool with_imaginary = false);
// STEM_q from STEM_r, or in τ that and chi_STEM_q. A fermion has STEM_k, and no susceptibility.
void add_in_q(Catalogue& catalogue, const std::string& stem, const Probe& probe, bool in_tau,
              bool is_fermion = false);

}  // namespace dqmc
