#include "core/models/gauge.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/field/gauge_field.hpp"

namespace dqmc {
namespace {

void require_gauge_lattice(const Lattice& lattice) {
  if (const auto& crystal = lattice.crystal) {
    if (!crystal->square)
      throw Refusal("lattice.type", "u1_gauge takes the square lattice or a bond table");
    if (std::ranges::any_of(crystal->boundaries, [](Boundary own) { return own.twist != 0; }))
      throw Refusal("lattice.boundary", "the gauge field absorbs any twist; use periodic or open");
  }
  if (!lattice.sublattice_signs().empty()) return;
  const std::string need = "u1_gauge needs a bipartite lattice, and ";
  throw lattice.crystal
      ? Refusal("lattice.size", need + "a periodic side of odd length is not")
      : Refusal("lattice.l_bonds", need + "these bonds form a loop of odd length");
}

Model make_gauge(const ModelInput& input) {
  const ModelOptions& options = input.options;
  if (options.flavors % 2 != 0)
    throw Refusal("model.flavors", "must be even, or the weight is not positive");
  require_gauge_lattice(input.lattice);
  const auto fermions = std::make_shared<Fermions>(Fermions{
      input.lattice, input.time, {.on_bonds = true, .on_sites = false}, {{options.flavors}}});
  // A phase has no effect on how far a slice can stretch a vector.
  fermions->growth = fermions->growth_with({});
  const GaugeParameters parameters{options.t, options.own.at("J"), options.own.at("K"),
                                   options.own.at("compact") != 0};
  // Pseudofermions neither move the windings nor pass small singular values, so no size gets them
  // unasked.
  const bool is_exact = !input.sampler.wants_solves();
  Model model{fermions,
              hmc_sampler(fermions, gauge_field(*fermions, parameters, is_exact), is_exact),
              declare_gauge_observables};
  model.sampler_type = is_exact ? kExactHmc : kHmc;
  // The cosine's quartic term is of the relative size J dτ.
  if (parameters.compact) model.power_of_dtau = 1;
  model.explanation = {
      "sign: it is 1, because the determinant is real and the number of flavours is even"};
  if (parameters.k != 0 && input.lattice.plaquettes() == 0)
    model.remarks.emplace_back(
        "warning: model.K has no effect, because the lattice has no plaquettes");
  return model;
}

}  // namespace

ModelType gauge_type() {
  return {.name = "u1_gauge",
          .keys = {"model.t", "model.flavors", "lattice.plaquettes"},
          .fixed_keys = {"mu", "t2", "kinetic"},
          .couplings = {{"J", std::nullopt, 1e-9, 1e6},
                        {"K", std::nullopt, -1e6, 1e6},
                        {.key = "compact", .standard = 1, .is_flag = true}},
          .samplers = {kExactHmc, kHmc},
          .groups = {"green", "spin", "density", "pair", "dimer", "bond", "flux"},
          .time_displaced = true,
          .make = make_gauge};
}

}  // namespace dqmc
