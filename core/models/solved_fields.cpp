#include "core/models/solved_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/field/boson_field.hpp"
#include "core/field/gaussian_field.hpp"

namespace dqmc {
namespace {

bool has_u(const Lattice& lattice) {
  return std::ranges::count(lattice.interaction, 0) < lattice.ndim;
}

// Ten deviations beyond the largest shift that the fermions can give a mode.
double farthest_value(const OscillatorMode& mode, const std::vector<PlainTap>& taps,
                      const Fermions& fermions) {
  constexpr double kDeviations = 10;
  double force = std::abs(mode.source);
  for (const PlainTap& tap : taps) force += 2 * fermions.flavors() * magnitude(tap.slope);
  return force / std::tanh(mode.omega * fermions.time.dtau / 2) +
         kDeviations / std::sqrt(std::tanh(mode.omega * fermions.time.beta() / 2));
}

}  // namespace

std::vector<Complex> targets_at_rest(std::span<const double> energies, const Lattice& graph,
                                     double dtau) {
  std::vector<Complex> values;
  for (const double energy : energies) values.push_back({-dtau * energy, 0});
  for (const Complex hopping : graph.hopping) values.push_back(dtau / 2 * hopping);
  return values;
}

// A phonon on a site takes the opposite sign for holes.
bool SolvedFields::mirrors_holes() const {
  const Lattice& lattice = hamiltonian_.lattice;
  return std::ranges::min(lattice.interaction) >= 0 && is_symmetric_ &&
         (hamiltonian_.oscillators.empty() ||
          (has_u(lattice) && input_.options.type->phonons == OwnPhonons::kOnBonds));
}

const char* SolvedFields::obstacle_of_sign() const {
  const Lattice& lattice = hamiltonian_.lattice;
  const bool has_phonons = !hamiltonian_.oscillators.empty();
  if (hamiltonian_.flavors % 2 != 0) return "the number of flavours is odd";
  if (has_phonons && lattice.is_complex()) return "phonons need real hoppings and boundaries";
  if (mirrors_holes()) return nullptr;
  const auto [lowest, highest] = std::ranges::minmax(lattice.interaction);
  if (lowest < 0 && highest > 0) return "U has both signs";
  if (highest <= 0)
    return lattice.is_complex() ? "U < 0 needs real hoppings and boundaries" : nullptr;
  if (has_phonons && input_.options.type->phonons != OwnPhonons::kOnBonds)
    return "U > 0 beside phonons needs the type ssh";
  if (lattice.sublattice_signs().empty()) return "U > 0 needs a bipartite lattice";
  if (input_.options.t2 != 0) return "U > 0 needs t2 = 0";
  return "U > 0 needs half filling: mu = 0, one on-site energy, and no model.phonons";
}

std::optional<std::string> SolvedFields::obstacle() const {
  const Hamiltonian& own = hamiltonian_;
  const char* other = own.oscillators.empty() ? "the sampler local" : "the sampler exact_hmc";
  if (own.projected) return fmt::format("hmc needs time.beta; for a ground state use {}", other);
  const bool takes_flavors = own.flavors == 2 || (!own.oscillators.empty() && !has_u(own.lattice));
  if (!takes_flavors || own.v != 0 || !own.fields.empty() ||
      own.squares.size() > own.oscillators.size() || !own.lattice.spin_hopping.empty())
    return fmt::format(
        "hmc takes two flavours with U, site energies and phonons, and no V, h, fields, "
        "interactions, or hoppings or a flux that depend on the spin; use {}",
        other);
  if (const char* cause = obstacle_of_sign())
    return fmt::format("hmc needs a positive weight, and {}; use {}", cause, other);
  if (!plain_oscillators())
    return fmt::format(
        "hmc takes phonons whose operators are real and the same for all flavours, and lie on "
        "sites, or on bonds with a hopping and model.kinetic: checkerboard; use {}",
        other);
  return std::nullopt;
}

std::optional<PlainOscillators> SolvedFields::plain_oscillators() const {
  const Lattice& lattice = hamiltonian_.lattice;
  const int sites = lattice.ndim;
  const double dtau = input_.time.dtau;
  std::map<std::pair<int, int>, int> bonds;
  for (int b = 0; b < lattice.bonds() && !input_.options.exact_kinetic; ++b) {
    if (lattice.hopping[b].re != 0)
      bonds.emplace(std::minmax(lattice.l_bonds[b].i, lattice.l_bonds[b].j), b);
  }
  PlainOscillators field{hamiltonian_.oscillators};
  for (const Square& square : hamiltonian_.squares) {
    OneBody first = square.op;
    std::erase_if(first,
                  [&](const Element& own) { return std::max(own.row, own.column) >= sites; });
    OneBody rest = square.op;
    add_scaled(rest, -1, replicated(first, sites, hamiltonian_.tracked()));
    if (!merged(rest).empty()) return std::nullopt;
    std::vector<PlainTap>& taps = field.taps.emplace_back();
    for (const auto [row, column, value] : first) {
      const auto bond = bonds.find({row, column});
      if (value.im != 0 || (row < column && bond == bonds.end())) return std::nullopt;
      if (row == column) taps.push_back({row, -dtau * square.g * value});
      if (row < column) taps.push_back({sites + bond->second, -dtau / 2 * square.g * value});
    }
    field.modes[square.oscillator].source = -dtau * square.g * square.shift;
  }
  return field;
}

void PlainOscillators::add_gaussians(const std::vector<double>& u, double alpha, double dtau) {
  for (const bool in_phase : {true, false}) {
    const int family = modes.empty() ? 0 : modes.back().family + 1;
    for (int i = 0; i < std::ssize(u); ++i) {
      const double share = in_phase ? alpha : 1 - alpha;
      const double size = std::sqrt(share * std::abs(u[i]) * dtau);
      modes.push_back({.omega = HUGE_VAL, .family = family, .source = in_phase ? 0 : size});
      taps.push_back({{i, in_phase ? Complex{0, size} : Complex{size, 0}}});
    }
  }
}

ContinuousField SolvedFields::with_oscillators(Fermions& fermions,
                                               std::vector<double>& sizes) const {
  const Lattice& lattice = hamiltonian_.lattice;
  PlainOscillators plain = plain_oscillators().value_or(PlainOscillators{});
  fermions.layers.oscillators = static_cast<int>(plain.modes.size());
  for (std::size_t k = 0; k < plain.modes.size(); ++k) {
    const double range =
        hamiltonian_.typical_displacement(hamiltonian_.squares[k], input_.time.beta());
    for (const auto [target, slope] : plain.taps[k]) {
      const double size = range * std::abs(slope.re);
      fermions.field_noise += abs2(size / input_.time.dtau) / (16 * lattice.ndim);
      if (target < lattice.ndim) {
        sizes[target] += size;
        continue;
      }
      fermions.layers.on_bonds = true;
      const auto [i, j] = lattice.l_bonds[target - lattice.ndim];
      for (const int site : {i, j}) sizes[site] += 2 * size;
    }
  }
  if (has_u(lattice))
    plain.add_gaussians(lattice.interaction, input_.sampler.alpha, input_.time.dtau);
  for (std::size_t k = 0; k < plain.modes.size(); ++k)
    plain.modes[k].farthest = farthest_value(plain.modes[k], plain.taps[k], fermions);
  ContinuousField field =
      oscillator_field(plain.modes, has_u(lattice) ? kRoughnessOfU : fermions.flavors());
  field.make_coupling = boson_coupling(
      plain_coupling(targets_at_rest(lattice.energy, lattice, input_.time.dtau), plain.taps),
      {field.components});
  field.needs_whole_time = true;
  field.quanta = hamiltonian_.quanta;
  field.hasenbusch_mass = lattice.hopping_bound() / 4;
  field.zeros = has_u(lattice) ? Zeros::kAlways : Zeros::kWhereItsSignChanges;
  field.starts_at_random = !has_u(lattice);
  return field;
}

void SolvedFields::set_up(const std::shared_ptr<Fermions>& fermions, Model& model) const {
  if (const auto cause = obstacle()) throw Refusal("sampler.type", *cause);
  const Lattice& lattice = fermions->lattice;
  const double dtau = input_.time.dtau;
  const double alpha = input_.sampler.alpha;
  const bool has_phonons = !hamiltonian_.oscillators.empty();
  fermions->sectors = {{1}, {1, 0, mirrors_holes() ? Mirror::kParticleHole : Mirror::kConjugate}};
  if (has_phonons && !has_u(lattice)) fermions->sectors = {{hamiltonian_.flavors}};
  if (mirrors_holes()) fermions->mirror_signs = lattice.sublattice_signs();
  // The field of U is typically as large as a discrete one.
  std::vector<double> sizes;
  for (const double u : lattice.interaction) {
    sizes.push_back(std::acosh(std::exp(dtau * std::abs(u) / 2)));
    fermions->field_noise += 1.5 * (1 - alpha) * std::abs(u) / (dtau * lattice.ndim);
  }
  const ContinuousField field = has_phonons ? with_oscillators(*fermions, sizes)
                                            : gaussian_field(lattice, alpha, kRoughnessOfU);
  fermions->growth = fermions->growth_with(sizes);
  model.sampler = hmc_sampler(fermions, field);
  model.sampler_type = kHmc;
  if (has_phonons)
    model.explanation = {fmt::format("phonons: {} modes, moved by HMC with pseudofermions",
                                     hamiltonian_.oscillators.size())};
  if (has_phonons && !has_u(lattice)) {
    model.explanation.emplace_back(
        "sign: it is 1, because the determinant is real and the number of flavours is even");
    return;
  }
  model.explanation.insert(
      model.explanation.end(),
      {"decoupling of U: two Gaussian fields on each site",
       "sign: it is 1, because the two spins' determinants are conjugates of each other"});
}

}  // namespace dqmc
