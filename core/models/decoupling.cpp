#include "core/models/decoupling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/base/error.hpp"
#include "core/models/boson_system.hpp"
#include "core/models/term_texts.hpp"

namespace dqmc {
namespace {

// Each pair of flavours takes a layer, and each flavour a matrix.
constexpr int kMostFlavorsInPairs = 6;

// The first is for a model with a sign problem, where real fields are usually best. Among the
// protected ones real arithmetic comes first, and then fields that keep the flavours alike.
std::vector<Channels> candidates(const Hamiltonian& hamiltonian, const DecouplingOptions& options) {
  using enum ChannelOfU;
  using enum ChannelOfV;
  const bool repels = hamiltonian.v > 0;
  const ChannelOfV real_v = repels ? kDifference : kSum;
  const ChannelOfV imaginary_v = repels ? kSum : kDifference;
  std::vector<Channels> list{
      {kReal, real_v}, {kDensity, real_v}, {kDensity, imaginary_v}, {kReal, imaginary_v}};
  // With two flavours a field on the spin costs no more, and its errors are many times smaller.
  if (hamiltonian.flavors == 2) std::swap(list[2], list[3]);
  if (hamiltonian.flavors == 1 && repels) list.front().of_v = kBond;
  if (hamiltonian.flavors > kMostFlavorsInPairs) list = {list[1], list[2]};
  if (hamiltonian.is_plain()) list.resize(1);
  std::vector<Channels> distinct;
  for (Channels channels : list) {
    channels = {options.of_u.value_or(channels.of_u),
                hamiltonian.v == 0 ? kSum : options.of_v.value_or(channels.of_v)};
    if (std::ranges::count(distinct, channels) == 0) distinct.push_back(channels);
  }
  return distinct;
}

// A μ that moves breaks any symmetry that needs one value of it.
Decoupling decoupled(const Hamiltonian& hamiltonian, Channels channels, TimeGrid time, double mu,
                     bool tunes_mu, const RoughState* state) {
  Slice slice = make_slice(hamiltonian, squares_of(hamiltonian, channels, false), time, state);
  Symmetry symmetry = symmetry_of(slice, time.dtau, tunes_mu ? mu + 0.3183 : mu);
  return {channels, std::move(slice), std::move(symmetry)};
}

std::optional<double> aimed_density(const Hamiltonian& hamiltonian, std::optional<double> tuned) {
  if (!hamiltonian.projected) return tuned;
  const std::vector<int>& particles = hamiltonian.projected->particles;
  return std::accumulate(particles.begin(), particles.end(), 0.0) / hamiltonian.lattice.ndim;
}

bool is_found(int source) { return source >= Square::kOfDensities && source <= Square::kOfSums; }

std::string name_of(int source, const Hamiltonian& hamiltonian) {
  constexpr std::array kOfFound{"products of densities", "products of spins", "the exchange",
                                "other products"};
  if (source >= 0) return fmt::format("interaction {}", source + 1);
  if (is_found(source)) return kOfFound.at(source - Square::kOfDensities);
  if (source == Square::kOfV) return "V";
  if (std::ranges::any_of(hamiltonian.squares, is_found, &Square::source))
    return "U, with what those squares leave on each site";
  return hamiltonian.v != 0 ? "U, with what V leaves on each site" : "U";
}

// The first of the source, and those that lie on the same sites.
std::string examples_of(int source, const Hamiltonian& hamiltonian) {
  constexpr std::size_t kMostExamples = 4;
  std::vector<std::string> texts;
  std::set<int> first;
  for (const Square& square : hamiltonian.squares) {
    if (square.source != source || texts.size() == kMostExamples) continue;
    std::set<int> sites;
    for (const Element& own : square.op) sites.insert(own.row % hamiltonian.lattice.ndim);
    if (first.empty()) first = sites;
    if (sites == first) texts.push_back(text_of_square(hamiltonian, square));
  }
  return fmt::format("squares such as {}", fmt::join(texts, " and "));
}

std::string operator_of(int source, const FieldSummary& summary, ChannelOfV of_v,
                        const Hamiltonian& hamiltonian) {
  const int flavors = hamiltonian.flavors;
  constexpr std::array kOfV{"n_i + n_j", "n_i - n_j", "the hopping c+_i c_j + h.c."};
  if (source == Square::kOfV) return kOfV.at(static_cast<int>(of_v));
  if (is_found(source)) return examples_of(source, hamiltonian);
  if (source != Square::kOfU) return "its operator";
  if (!summary.has_traceless) return "the density";
  const std::string spin =
      flavors == 2 ? "the spin n_up - n_down" : "n_a - n_b for each two flavours";
  return summary.has_trace ? spin + " where it repels, and the density where it attracts" : spin;
}

std::string sectors_of(const Decoupling& decoupling, int flavors) {
  const ModeLayout layout = decoupling.slice.layout;
  const std::string arithmetic = decoupling.slice.field.is_complex ? "complex" : "real";
  std::string one = fmt::format("one {} matrix of {} modes is computed", arithmetic, layout.modes);
  if (decoupling.slice.mixes) return "the spins mix, so " + one;
  if (flavors == 1) return one;
  const auto& mirror = decoupling.symmetry.mirror;
  if (layout.matrices == 1 || mirror == Mirror::kSame)
    return fmt::format("the {} flavours are alike, so {}", flavors, one);
  if (mirror)
    return fmt::format(
        "{} gives one spin from the other, so {}",
        mirror == Mirror::kConjugate ? "time reversal" : "the exchange of particles and holes",
        one);
  return fmt::format("each flavour is computed, as a {} matrix of {} modes", arithmetic,
                     layout.modes);
}

const char* sign_of(Protection protection) {
  constexpr std::array kTexts{
      "no symmetry that was found protects it, so it may fall as the length in tau and the lattice "
      "grow",
      "it is 1, because the two spins' determinants are conjugates of each other",
      "it is 1, because the determinant is real and the number of flavours is even",
      "it is 1, because each slice is real and keeps its form when particles and holes are "
      "exchanged",
      "it is 1, because time reversal pairs the eigenvalues of each slice"};
  return kTexts.at(static_cast<int>(protection));
}

}  // namespace

// A complex product has four times the operations, and twice the bytes.
double Decoupling::cost_of_pivot() const {
  constexpr double kCostOfComplex = 3;
  return (symmetry.mirror ? 1 : slice.layout.matrices) * abs2(slice.layout.modes) *
         (slice.field.is_complex ? kCostOfComplex : 1);
}

Decoupling first_protected(const Hamiltonian& hamiltonian, const DecouplingOptions& options,
                           TimeGrid time, double mu, bool tunes_mu) {
  std::optional<Decoupling> chosen;
  for (const Channels channels : candidates(hamiltonian, options)) {
    if (chosen && chosen->symmetry.protection != Protection::kNone) break;
    Decoupling own = decoupled(hamiltonian, channels, time, mu, tunes_mu, nullptr);
    if (!chosen || own.symmetry.protection != Protection::kNone) chosen = std::move(own);
  }
  return std::move(chosen).value();  // NOLINT(*-unchecked-optional-access): there is a candidate
}

Decoupling choose_decoupling(const Hamiltonian& hamiltonian, const DecouplingOptions& options,
                             TimeGrid time, double mu, std::optional<double> tuned_density) {
  Decoupling best = first_protected(hamiltonian, options, time, mu, tuned_density.has_value());
  std::optional<RoughState> state;
  if (best.symmetry.protection == Protection::kNone &&
      std::ranges::any_of(best.slice.summaries,
                          [](const auto& own) { return own.second.has_imaginary; }))
    best = decoupled(
        hamiltonian, best.channels, time, mu, tuned_density.has_value(),
        &state.emplace(hamiltonian, time.beta(), mu, aimed_density(hamiltonian, tuned_density)));
  if (options.uses_symmetry) return best;
  best.slice = make_slice(hamiltonian, squares_of(hamiltonian, best.channels, true), time,
                          state ? &*state : nullptr);
  best.symmetry.mirror.reset();
  return best;
}

std::vector<DecouplingChoice> protected_decouplings(const Hamiltonian& hamiltonian,
                                                    const DecouplingOptions& options, TimeGrid time,
                                                    double mu,
                                                    std::optional<double> tuned_density) {
  std::vector<DecouplingOptions> all{options};
  for (const ChannelOfU of_u : {ChannelOfU::kSpin, ChannelOfU::kDensity}) {
    for (const ChannelOfV of_v : {ChannelOfV::kSum, ChannelOfV::kDifference, ChannelOfV::kBond}) {
      DecouplingOptions& own = all.emplace_back(options);
      if (hamiltonian.flavors > 1) own.of_u = options.of_u.value_or(of_u);
      if (hamiltonian.v != 0) own.of_v = options.of_v.value_or(of_v);
    }
  }
  std::vector<DecouplingChoice> choices;
  std::set<std::vector<std::string>> known;
  for (DecouplingOptions& own : all) {
    own.rewriting = hamiltonian.rewriting;
    try {
      const Decoupling decoupling = choose_decoupling(hamiltonian, own, time, mu, tuned_density);
      const auto& [channels, slice, symmetry] = decoupling;
      if (symmetry.protection == Protection::kNone && choices.empty()) break;
      if (symmetry.protection == Protection::kNone ||
          !known.insert(explain(decoupling, hamiltonian)).second)
        continue;
      choices.push_back({own, static_cast<double>(slice.layers.of_fields.size()) *
                                  decoupling.cost_of_pivot() / abs2(slice.layout.modes)});
    } catch (const Refusal&) {
      continue;  // the model has no such channel
    }
  }
  return choices;
}

std::pair<DiscreteField, std::vector<ContinuousField>> set_up_fermions(Decoupling decoupling,
                                                                       Fermions& fermions) {
  auto& [channels, slice, symmetry] = decoupling;
  if (slice.mixes) {
    fermions.sectors = {{.flavors = 2, .mixes = true}};
  } else if (symmetry.mirror == Mirror::kSame) {
    fermions.sectors = {{2}};
  } else if (symmetry.mirror) {
    fermions.sectors = {{1}, {1, 0, *symmetry.mirror}};
  } else {
    for (int matrix = 0; matrix < slice.layout.matrices; ++matrix)
      fermions.sectors.push_back({slice.layout.copies, matrix});
  }
  // Any other protection is left for the measured sign to confirm.
  fermions.has_phase = !symmetry.mirror || symmetry.protection != Protection::kMirroredPair;
  fermions.mirror_signs = std::move(symmetry.mirror_signs);

  const double dtau = fermions.time.dtau;
  for (std::size_t mode = 0; mode < slice.energies.size(); ++mode)
    fermions.growth =
        std::max(fermions.growth,
                 slice.field_sizes[mode] + std::abs(dtau * (fermions.mu - slice.energies[mode])));
  fermions.growth +=
      dtau * std::ranges::max(slice.layers.hoppings, {}, &Lattice::hopping_bound).hopping_bound();

  if (symmetry.mirror) drop_mirrored(slice, *symmetry.mirror);
  std::vector<ContinuousField> continuous = take_out_oscillators(slice, fermions.time);
  slice.layers.matrices = slice.layout.matrices;
  slice.layers.exact_hopping = fermions.layers.exact_hopping;
  fermions.layers = std::move(slice.layers);
  fermions.trial = std::move(slice.trial);
  return {std::move(slice.field), std::move(continuous)};
}

std::vector<std::string> explain(const Decoupling& decoupling, const Hamiltonian& hamiltonian) {
  std::vector<std::string> lines;
  for (const auto& [source, own] : decoupling.slice.summaries) {
    const char* kind = own.has_real && own.has_imaginary ? "real and imaginary"
                       : own.has_real                    ? "real"
                                                         : "imaginary";
    lines.push_back(fmt::format("decoupling of {}: {} {} fields of {} values, on {}{}",
                                name_of(source, hamiltonian), own.count, kind,
                                own.has_four_values ? 4 : 2,
                                operator_of(source, own, decoupling.channels.of_v, hamiltonian),
                                own.is_centred_on_mean ? ", less an estimate of its mean" : ""));
  }
  if (!hamiltonian.oscillators.empty())
    lines.push_back(fmt::format("{}: {} modes, moved by HMC with exact forces", hamiltonian.quanta,
                                hamiltonian.oscillators.size()));
  if (hamiltonian.bosons)
    std::ranges::copy(hamiltonian.bosons->explanation, std::back_inserter(lines));
  if (lines.empty()) lines.emplace_back("decoupling: nothing interacts, so there is no field");
  const auto& layers = decoupling.slice.layers.of_fields;
  if (const auto count = std::ranges::count(layers, true, &FieldLayer::has_field); count > 1)
    lines.push_back(fmt::format("a slice has {} layers of fields", count));
  lines.push_back("matrices: " + sectors_of(decoupling, hamiltonian.flavors));
  lines.push_back(std::string("sign: ") + sign_of(decoupling.symmetry.protection));
  return lines;
}

}  // namespace dqmc
