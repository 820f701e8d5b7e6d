#include "core/models/transport.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/currents.hpp"
#include "core/models/operators.hpp"
#include "core/models/term_traits.hpp"

namespace dqmc {
namespace {

constexpr const char* kTransportKey = "measure.transport";

bool has_random_hoppings(const ModelOptions& options) {
  return options.disorder && options.disorder->of_hoppings != 0;
}

void require_currents(const Catalogue& catalogue, const ModelOptions& options) {
  constexpr int kMostFlavors = 8;
  const auto& crystal = catalogue.crystal();
  if (!crystal || !crystal->periodic())
    throw Refusal(kTransportKey, "needs a generated lattice with no open edge");
  if (options.flavors > kMostFlavors)
    throw Refusal(kTransportKey, fmt::format("takes at most {} flavours", kMostFlavors));
  const auto moves = [&](const ModelTerm& term) { return moves_particles(*crystal, term); };
  const auto moves_in_some_cells = [&](const ModelTerm& term) { return term.cells && moves(term); };
  if (options.type->phonons == OwnPhonons::kOnBonds || std::ranges::any_of(options.phonons, moves))
    throw Refusal(kTransportKey, "cannot take phonons that change a hopping");
  if (std::ranges::any_of(options.boson_terms, moves))
    throw Refusal(kTransportKey, "cannot take bosons that change a hopping");
  for (const auto* terms : {&options.fields, &options.interactions, &options.terms}) {
    if (std::ranges::any_of(*terms, moves_in_some_cells))
      throw Refusal(kTransportKey, "cannot take a term that moves particles in only some cells");
  }
  if (catalogue.options().transport != TotalCurrents::kChargeAndEnergy) return;
  const auto refuse_energy = [](const char* with) {
    throw Refusal(
        kTransportKey,
        fmt::format("there is no energy current here with {}; `charge` gives the other one", with));
  };
  if (options.has_phonons() || !options.bosons.empty()) refuse_energy("phonons or bosons");
  if (options.long_range) refuse_energy("model.long_range");
  if (crystal->has_flux()) refuse_energy("model.flux");
  if (!options.potential.empty() || !catalogue.cells_are_alike() || has_random_hoppings(options))
    refuse_energy("a potential, disorder or a term on only some cells");
}

// The total currents on a lattice. Hoppings that differ from cell to cell, in a magnetic field or
// by disorder, are taken from its bonds, and all that repeats from the unit cell.
class LatticeCurrents {
 public:
  LatticeCurrents(const Catalogue& catalogue, const ModelOptions& options)
      : fermions_(catalogue.fermions()),
        takes_bonds_(catalogue.crystal()->has_flux() || has_random_hoppings(options)),
        crystal_(takes_bonds_ ? without_bonds(*catalogue.crystal()) : *catalogue.crystal()),
        repeating_(catalogue.lattice(), crystal_, options) {}

  [[nodiscard]] Operator of_charge(int axis) const {
    return on_lattice(repeating_.of_charge(axis)) +
           on_bonds({0, -1}, [&](const Vector& hop) { return hop.at(axis); });
  }
  [[nodiscard]] Operator diamagnetic(int axis, int other) const {
    return on_lattice(repeating_.diamagnetic(axis, other)) +
           on_bonds({1, 0}, [&](const Vector& hop) { return hop.at(axis) * hop.at(other); });
  }
  [[nodiscard]] Operator of_energy(int axis) const {
    return on_lattice(repeating_.of_energy(axis));
  }

 private:
  static Crystal without_bonds(Crystal crystal) {
    for (Hopping& hopping : crystal.cell.hoppings) {
      if (crystal.ends_on_its_site(hopping)) continue;
      hopping.amplitude = {};
      hopping.with_spin.reset();
    }
    return crystal;
  }

  [[nodiscard]] Operator on_lattice(const NormalForm& form) const {
    return expand(fermions_->lattice, {form.products(fermions_->flavors())}).op;
  }

  // Σ factor · weight(r_j − r_i) t_ij c†_i c_j + h.c.
  [[nodiscard]] Operator on_bonds(Complex factor,
                                  const std::function<double(const Vector&)>& weight) const {
    constexpr double kRounding = 1e-12;
    Operator sum{crystal_.grid.cells()};
    for (int kind = 0; takes_bonds_ && kind < std::ssize(crystal_.cell.hoppings); ++kind) {
      const Hopping& hopping = crystal_.cell.hoppings[kind];
      Vector hop = crystal_.position(hopping.offset, hopping.to);
      std::ranges::transform(hop, crystal_.position({}, hopping.from), hop.begin(), std::minus());
      if (std::abs(weight(hop)) < kRounding) continue;
      const Steps steps = [kind, fermions = fermions_](int cell) {
        return fermions->lattice.steps_of_hopping[kind][cell];
      };
      sum = sum + weight(hop) * factor * hop_operator(fermions_, sum.anchors, steps, true);
    }
    return sum + adjoint(sum);
  }

  SharedFermions fermions_;
  bool takes_bonds_;
  Crystal crystal_;
  Currents repeating_;
};

void add_correlator(Catalogue& catalogue, Probe later, const Probe& earlier,
                    const std::string& name, const std::string& definition) {
  later.channel.earlier = earlier.channel.later;
  catalogue.add_sum(&Channel::uniform_in_tau, later, true, name, definition, {catalogue.tau()});
}

std::string correlator_name(const Probe& later, const Probe& earlier) {
  return fmt::format("transport_{}_{}_tau", later.later_symbol, earlier.later_symbol);
}

// For Hermitian currents, Im ⟨a(τ) b⟩ is the part that is odd under their exchange. A sum keeps its
// real part alone, and the later operator enters as its adjoint, so that one is multiplied by i.
void add_hall_correlators(Catalogue& catalogue, std::span<const Probe> of_charge) {
  for (auto later = of_charge.begin(); later != of_charge.end(); ++later) {
    const Probe turned = catalogue.probe(Complex{0, 1} * *later->channel.later, "");
    for (const Probe& earlier : std::span(later + 1, of_charge.end())) {
      const std::string name = correlator_name(*later, earlier);
      add_correlator(catalogue, turned, earlier, name + "_imag", "the imaginary part of " + name);
    }
  }
}

}  // namespace

void declare_transport(Catalogue& catalogue, const ModelOptions& options) {
  require_currents(catalogue, options);
  const Crystal& crystal = *catalogue.crystal();
  const LatticeCurrents currents(catalogue, options);
  const std::string_view axes = std::string_view("xyz").substr(0, crystal.dimensions());
  std::vector<Probe> probes;
  const auto add_current = [&](const std::string& name, const char* kind, const Operator& op) {
    catalogue.add_mean(
        "transport_" + name,
        fmt::format("<{0}>/N, {0} = the total {1} current along {2}", name, kind, name[1]), {op});
    probes.push_back(catalogue.probe(op, name));
  };
  for (int a = 0; a < crystal.dimensions(); ++a) {
    add_current({'j', axes[a]}, "charge", currents.of_charge(a));
    for (int b = a; b < crystal.dimensions(); ++b)
      catalogue.add_mean(
          fmt::format("diamagnetic_{}{}", axes[a], axes[b]),
          fmt::format("<[P_{}, [H, P_{}]]>/N, P = the sum of all positions", axes[a], axes[b]),
          {currents.diamagnetic(a, b)});
  }
  for (int a = 0;
       a < crystal.dimensions() && catalogue.options().transport == TotalCurrents::kChargeAndEnergy;
       ++a)
    add_current({'e', axes[a]}, "energy", currents.of_energy(a));
  for (auto later = probes.begin(); later != probes.end(); ++later) {
    for (const Probe& earlier : std::span(later, probes.end()))
      add_correlator(
          catalogue, *later, earlier, correlator_name(*later, earlier),
          fmt::format("Re <{}(tau) {}(0)>/N", later->later_symbol, earlier.later_symbol));
  }
  if (catalogue.fermions()->is_complex() || crystal.has_flux())
    add_hall_correlators(catalogue, std::span(probes).first(axes.size()));
}

}  // namespace dqmc
