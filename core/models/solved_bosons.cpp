#include "core/models/solved_bosons.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/models/boson_layout.hpp"
#include "core/models/decoupling.hpp"
#include "core/models/mode_hoppings.hpp"
#include "core/models/solved_fields.hpp"

namespace dqmc {
namespace {

using BondNumbers = std::map<std::pair<int, int>, int>;

BondNumbers hopping_bonds(const Lattice& graph) {
  BondNumbers numbers;
  for (int b = 0; b < graph.bonds(); ++b) {
    if (abs2(graph.hopping[b]) > 0)
      numbers.try_emplace({graph.l_bonds[b].i, graph.l_bonds[b].j}, b);
  }
  return numbers;
}

bool joins(const BondNumbers& bonds, int i, int j) {
  return bonds.contains({i, j}) || bonds.contains({j, i});
}

class SolvedBosons {
 public:
  SolvedBosons(const Hamiltonian& hamiltonian, const ModelInput& input, double mu,
               std::optional<double> tuned_density)
      : hamiltonian_(hamiltonian),
        input_(input),
        decoupling_(choose_decoupling(hamiltonian, {.of_u = ChannelOfU::kReal}, input.time, mu,
                                      tuned_density)),
        u_(hamiltonian.lattice.interaction) {
    for (std::size_t i = 0; i < hamiltonian.u_of_long_range.size(); ++i)
      u_[i] -= hamiltonian.u_of_long_range[i];
    if (hamiltonian.flavors == 1 || std::ranges::count(u_, 0) == std::ssize(u_)) u_.clear();
    for (const std::vector<Square>* list : {&hamiltonian.squares, &hamiltonian.driven})
      std::ranges::copy_if(*list, std::back_inserter(driven_),
                           [](const Square& own) { return own.oscillator >= 0; });
  }

  [[nodiscard]] bool is_half_filled() const { return decoupling_.symmetry.is_half_filled; }

  [[nodiscard]] const char* obstacle() const {
    const BosonSystem& system = *hamiltonian_.bosons;
    const Symmetry& symmetry = decoupling_.symmetry;
    if (hamiltonian_.projected) return "needs time.beta";
    if (system.scalars() < system.coordinates()) return "can't flip Ising spins";
    if (system.fixed_numbers > 0) return "has no canonical ensemble";
    if (driven_.empty()) return "needs a field that the fermions feel";
    if (std::ranges::any_of(decoupling_.slice.summaries,
                            [](const auto& own) { return own.first != Square::kOfU; }))
      return "takes no interaction of the fermions but U and long_range";
    if (symmetry.protection == Protection::kNone || (layout().matrices > 1 && !symmetry.mirror))
      return "needs a positive weight of flavours that a symmetry relates, and none was found";
    if (!u_.empty() && (hamiltonian_.flavors != 2 || decoupling_.slice.mixes ||
                        (mirrors_holes() ? std::ranges::min(u_) < 0 : std::ranges::max(u_) > 0)))
      return "takes U beside bosons for two spins that do not mix, with U < 0 or at half filling";
    const auto hops = [](const Square& own) {
      return std::ranges::any_of(
          own.op, [](const Element& element) { return element.row != element.column; });
    };
    if (input_.options.exact_kinetic && std::ranges::any_of(driven_, hops))
      return "needs model.kinetic: checkerboard where a boson multiplies a hopping";
    return nullptr;
  }

  void set_up(const std::shared_ptr<Fermions>& fermions, Model& model) {
    const double dtau = input_.time.dtau;
    set_sectors(*fermions);
    const Lattice& graph = fermions->layers.hoppings.emplace_back(graph_with_driven_bonds());
    std::vector<Complex> at_rest =
        targets_at_rest(std::span(decoupling_.slice.energies).first(layout().modes), graph, dtau);
    const BondNumbers bonds = hopping_bonds(graph);
    for (const auto& [ends, bond] : bonds) {
      if (!joins(fixed_bonds_, ends.first, ends.second)) at_rest[layout().modes + bond] = {};
    }
    PlainOscillators plain{hamiltonian_.oscillators};
    if (!u_.empty()) plain.add_gaussians(u_, input_.sampler.alpha, dtau);
    const int phonons = static_cast<int>(hamiltonian_.oscillators.size());
    const int gaussians = static_cast<int>(plain.taps.size());
    std::vector<DrivenFactor> factors;
    factors.reserve(gaussians + driven_.size());
    for (int k = 0; k < gaussians; ++k) factors.push_back({phonons + k, {}});
    for (const Square& square : driven_) {
      const Complex step = -dtau * square.g * (square.is_phase ? Complex{0, 1} : Complex{1, 0});
      Complex source = square.shift * step;
      for (const auto [target, slope] : plain.taps.emplace_back(taps_of(square.op, step, bonds))) {
        fermions->layers.on_bonds = fermions->layers.on_bonds || target >= layout().modes;
        // The holes' determinant is that of the particles over det B.
        if (target < layout().modes && mirrors_holes()) source += conj(slope);
      }
      factors.push_back(
          {square.oscillator + (square.oscillator < phonons ? 0 : gaussians), {source.re, 0}});
    }
    BosonLayout bosons(*hamiltonian_.bosons, std::move(plain.modes), factors, input_.time);
    fermions->layers.oscillators = hamiltonian_.bosons->coordinates() + phonons;
    estimate_growth(*fermions);
    const bool has_phases = !u_.empty() || decoupling_.slice.layers.turns_phases;
    // The many ratios of a root each have a weak force.
    constexpr double kRoughnessOfRoot = 0.002;
    const double roughness = fermions->copies() % 2 != 0 ? kRoughnessOfRoot : fermions->copies();
    ContinuousField field = boson_field(bosons.plan, has_phases ? kRoughnessOfU : roughness);
    field.make_coupling = boson_coupling(plain_coupling(std::move(at_rest), std::move(plain.taps)),
                                         std::move(bosons.drives));
    field.hasenbusch_mass = std::max(graph.hopping_bound(), 1.0) / 4;
    field.zeros = has_phases ? Zeros::kAlways : Zeros::kWhereItsSignChanges;
    field.starts_at_random = !has_phases;
    model.sampler = hmc_sampler(fermions, field);
    model.sampler_type = kHmc;
    model.explanation = hamiltonian_.bosons->explanation;
    if (!u_.empty())
      model.explanation.emplace_back("decoupling of U: two Gaussian fields on each site");
    model.explanation.push_back(fmt::format(
        "they move by HMC with pseudofermions{}",
        fermions->copies() % 2 == 0 ? "" : ", and a rational function for the root of det M+M"));
    model.explanation.push_back(explain(decoupling_, hamiltonian_).back());
  }

 private:
  [[nodiscard]] ModeLayout layout() const { return decoupling_.slice.layout; }
  [[nodiscard]] bool mirrors_holes() const {
    return Sector{1, 0, decoupling_.symmetry.mirror.value_or(Mirror::kSame)}.swaps_holes();
  }

  void set_sectors(Fermions& fermions) const {
    const Mirror mirror = decoupling_.symmetry.mirror.value_or(Mirror::kSame);
    if (mirror != Mirror::kSame || !u_.empty()) {
      fermions.sectors = {{1}, {1, 0, mirror != Mirror::kSame ? mirror : Mirror::kConjugate}};
    } else {
      fermions.sectors = {{.flavors = hamiltonian_.flavors, .mixes = decoupling_.slice.mixes}};
    }
    fermions.mirror_signs = decoupling_.symmetry.mirror_signs;
  }

  // A bond that only a field gives a hopping gets one in name, which sets the form of its gate.
  Lattice graph_with_driven_bonds() {
    fixed_bonds_ = hopping_bonds(decoupling_.slice.layers.hoppings.front());
    std::set<std::pair<int, int>> missing;
    for (const Square& square : driven_) {
      for (const auto [row, column, value] : square.op) {
        if (row != column && std::max(row, column) < layout().modes &&
            !joins(fixed_bonds_, row, column))
          missing.emplace(row, column);
      }
    }
    Hamiltonian widened = hamiltonian_;
    for (const auto& [row, column] : missing) widened.fields.push_back({row, column, {-1, 0}});
    return mode_hoppings(widened, layout()).front();
  }

  [[nodiscard]] std::vector<PlainTap> taps_of(const OneBody& op, Complex step,
                                              const BondNumbers& bonds) const {
    std::vector<PlainTap> taps;
    for (const auto [row, column, value] : op) {
      if (row == column && row < layout().modes) taps.push_back({row, step * value});
      // Of two bonds between the same modes, one takes it.
      const auto bond = bonds.find({row, column});
      if (bond != bonds.end() && (row < column || !bonds.contains({column, row})))
        taps.push_back({layout().modes + bond->second, 0.5 * (step * value)});
    }
    return taps;
  }

  void estimate_growth(Fermions& fermions) const {
    const Slice& slice = decoupling_.slice;
    const double dtau = input_.time.dtau;
    for (int mode = 0; mode < layout().modes; ++mode) {
      fermions.growth =
          std::max(fermions.growth,
                   slice.field_sizes[mode] + std::abs(dtau * (fermions.mu - slice.energies[mode])));
      fermions.field_noise += abs2(slice.field_sizes[mode] / dtau) / (16 * layout().modes);
    }
    fermions.growth += dtau * slice.layers.hoppings.front().hopping_bound();
  }

  const Hamiltonian& hamiltonian_;
  const ModelInput& input_;
  Decoupling decoupling_;
  std::vector<double> u_;  // that the long-range field leaves; empty for none
  std::vector<Square> driven_;
  BondNumbers fixed_bonds_;
};

}  // namespace

bool set_up_solved_bosons(const Hamiltonian& hamiltonian, const ModelInput& input,
                          const std::shared_ptr<Fermions>& fermions, Model& model) {
  // Tuning would move μ off a symmetry that gives half filling by itself.
  const bool is_half_filled = model.tuned_density == hamiltonian.flavors / 2.0 &&
                              SolvedBosons(hamiltonian, input, fermions->mu, {}).is_half_filled();
  const std::optional<double> tuned = is_half_filled ? std::nullopt : model.tuned_density;
  SolvedBosons solved(hamiltonian, input, fermions->mu, tuned);
  if (const char* cause = solved.obstacle()) {
    if (input.sampler.type != kHmc) return false;
    throw Refusal("sampler.type", fmt::format("hmc {}; leave this key out", cause));
  }
  model.tuned_density = tuned;
  solved.set_up(fermions, model);
  return true;
}

}  // namespace dqmc
