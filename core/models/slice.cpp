#include "core/models/slice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/base/error.hpp"
#include "core/models/boson_system.hpp"
#include "core/models/ground_state.hpp"
#include "core/models/mode_hoppings.hpp"
#include "core/models/splitting.hpp"

namespace dqmc {
namespace {

// What a team's PivotBlock holds on any device.
constexpr int kMostPivots = 32;
constexpr int kMostSupport = 64;
constexpr int kMostLayers = 512;

// The many-body eigenvalues of an operator lie within centre ± reach.
struct Spectrum {
  Spectrum(const Eigenbasis& basis, int copies) {
    double smallest = HUGE_VAL;
    double largest = 0;
    for (const Eigenbasis::Pivot& pivot : basis.pivots) {
      for (const double value : pivot.eigenvalues) {
        if (value == 0) continue;
        rank += copies;
        centre += copies * value / 2;
        reach += copies * std::abs(value) / 2;
        smallest = std::min(smallest, std::abs(value));
        largest = std::max(largest, std::abs(value));
      }
    }
    has_three_levels = rank == 2 && largest - smallest <= 1e-13 * largest;
  }

  int rank = 0;
  double centre = 0;
  double reach = 0;
  bool has_three_levels;
};

// e^{−step (O − centre)²} = Σ weight · e^{coupling (O − centre)}, over the values of a field.
struct Quadrature {
  // Two values are exact for three levels. Four have an error of order step⁴.
  Quadrature(double step, const Spectrum& spectrum, std::optional<double> mean)
      : centre(spectrum.centre) {
    constexpr double kNegligibleShift = 0.15;
    // With two levels the square is a constant.
    if (step == 0 || spectrum.rank < 2) return;
    if (mean && step > 0 &&
        std::abs(*mean - centre) > kNegligibleShift * spectrum.reach / spectrum.rank * 2)
      centre = *mean;
    values = spectrum.has_three_levels && centre == spectrum.centre ? 2 : kMostValues;
    const double level = std::exp(-step * abs2(spectrum.reach));
    const double of_two = (step < 0 ? std::acosh(level) : std::acos(level)) / spectrum.reach;
    for (int state = 0; state < kMostValues; ++state) {
      const int value = value_of_state(state);
      const double size =
          std::copysign(values == 2 ? of_two : node_of(value) * std::sqrt(std::abs(step)), value);
      couplings[state] = step < 0 ? Complex{size, 0} : Complex{0, size};
      log_weights[state] =
          Complex{values == 2 ? 0 : std::log(node_weight(state)), 0} - centre * couplings[state];
    }
  }

  // e^{−step X (O − shift)} at X = ±1, which stand for an oscillator's whole range.
  Quadrature(Complex step, double shift) : centre(shift) {
    for (int state = 0; state < kMostValues; ++state) {
      couplings[state] = value_of_state(state) > 0 ? -step : step;
      log_weights[state] = -shift * couplings[state];
    }
  }

  double centre;
  int values = 0;
  ByState couplings{};
  ByState log_weights{};
};

class SliceMaker {
 public:
  SliceMaker(const Hamiltonian& hamiltonian, const Squares& squares, TimeGrid time,
             const RoughState* state)
      : hamiltonian_(hamiltonian),
        squares_(squares),
        sites_(hamiltonian.lattice.ndim),
        dtau_(time.dtau),
        beta_(time.beta()),
        state_(state),
        hopping_sums_(hamiltonian.hopping_sums()),
        first_halves_(squares.list.size(), -1) {
    slice_.mixes = hamiltonian.mixes_flavors();
    slice_.layout =
        slice_.mixes ? ModeLayout{1, 2 * sites_, 1}
                     : ModeLayout{squares.tracked, sites_, hamiltonian.flavors / squares.tracked};
    slice_.layers = {false, true, false, mode_hoppings(hamiltonian, slice_.layout), {}};
    slice_.oscillators = hamiltonian.oscillators;
    slice_.quanta = hamiltonian.quanta;
    slice_.bosons = hamiltonian.bosons;
    slice_.layers.oscillators = static_cast<int>(hamiltonian.oscillators.size()) +
                                (slice_.bosons ? slice_.bosons->coordinates() : 0);
    slice_.layers.turns_phases = std::ranges::any_of(squares.list, &Square::is_phase);
    slice_.layers.splits_fields = slice_.bosons && !slice_.bosons->kinds.empty();
    slice_.field_sizes.resize(Index{squares.tracked} * sites_);
    for (int mode = 0; mode < squares.tracked * sites_; ++mode)
      slice_.energies.push_back(hamiltonian.lattice.energy[mode % sites_]);
    for (const auto [row, column, value] :
         replicated(hamiltonian.fields, sites_, squares.tracked / hamiltonian.tracked()))
      slice_.energies[row] += row == column ? value.re : 0;
  }

  Slice make() && {
    const std::vector<SplitLayer> sequence = split_slice(squares_, sites_, hamiltonian_.flavors);
    if (sequence.size() > kMostLayers)
      throw Refusal(
          "model",
          fmt::format(
              "its interactions overlap so much that a slice has {} layers, and the limit is {}",
              sequence.size(), kMostLayers));
    // Energies that commute with every square join the first layer. Others have half a step at each
    // end.
    const auto [lowest, highest] = std::ranges::minmax(slice_.energies);
    const bool commutes =
        lowest == highest || std::ranges::all_of(squares_.list, is_diagonal, &Square::op);
    if (!commutes) add_energies(add_layer({}), 0.5);
    for (const SplitLayer& layer : sequence) add_layer(layer);
    add_energies(commutes ? 0 : add_layer({}), commutes ? 1 : 0.5);
    add_hopping_links();
    if (const auto& projected = hamiltonian_.projected) {
      slice_.trial = trial_state_of(hamiltonian_, *projected, slice_.layout);
      if (projected->is_given)
        add_links(replicated(projected->trial, sites_, squares_.tracked / projected->tracked),
                  false);
    }
    find_whether_complex();
    return std::move(slice_);
  }

 private:
  static bool is_flipped(const Square& square) {
    return square.oscillator < 0 || !square.spins.empty();
  }

  // Of the values that its mode typically has.
  [[nodiscard]] double range_of(const Square& square) const {
    if (square.source == Square::kOfOscillators)
      return hamiltonian_.typical_displacement(square, beta_);
    if (square.source == Square::kOfLongRange) return 2 * square.range / std::sqrt(dtau_);
    return square.oscillator >= 0 ? square.range : 1;
  }

  // Returns its number.
  int add_layer(const SplitLayer& split) {
    const ModeLayout layout = slice_.layout;
    const int number = static_cast<int>(slice_.layers.of_fields.size());
    FieldLayer& layer = slice_.layers.of_fields.emplace_back(FieldLayer{
        .has_field = !split.squares.empty() && is_flipped(squares_.list[split.squares.front()])});
    slice_.field.log_factors.resize(Index{number + 1} * layout.modes * layout.matrices);
    std::vector<std::size_t> depth(layout.modes);
    std::vector<bool> is_pivot(layout.modes);
    for (const int square : split.squares) {
      const Eigenbasis basis = basis_of(squares_.list[square]);
      add_vertex(
          square, basis, split.share,
          {number, static_cast<int>(layer.order.size()), static_cast<int>(basis.pivots.size())});
      for (const Eigenbasis::Pivot& pivot : basis.pivots) {
        layer.order.push_back(pivot.mode);
        is_pivot[pivot.mode] = true;
      }
      for (const Rotation& rotation : basis.rotations) {
        const std::size_t family = std::max(depth[rotation.modes.i], depth[rotation.modes.j]);
        depth[rotation.modes.i] = depth[rotation.modes.j] = family + 1;
        layer.rotations.resize(std::max(layer.rotations.size(), family + 1));
        layer.rotations[family].push_back(rotation);
      }
    }
    for (int mode = 0; mode < layout.modes; ++mode) {
      if (!is_pivot[mode]) layer.order.push_back(mode);
    }
    if (std::ranges::is_sorted(layer.order)) layer.order.clear();
    return number;
  }

  [[nodiscard]] Eigenbasis basis_of(const Square& square) const {
    Eigenbasis basis(square.op, slice_.layout);
    const Index pivots = std::ssize(basis.pivots) * slice_.layout.matrices;
    if (basis.support.size() <= kMostSupport && (pivots <= kMostPivots || !is_flipped(square)))
      return basis;
    if (square.source == Square::kOfBosons)
      throw Refusal("model.terms",
                    fmt::format("a product of spins multiplies an operator on {} modes of a "
                                "matrix, with {} eigenvalues "
                                "that are not 0 in all matrices together; the limits are {} and {}",
                                basis.support.size(), pivots, kMostSupport, kMostPivots));
    if (square.oscillator >= 0)
      throw Refusal("model." + slice_.quanta,
                    fmt::format("an operator acts on {} modes of a matrix, and the limit is {}",
                                basis.support.size(), kMostSupport));
    throw Refusal(
        "model.interactions",
        fmt::format("the operator of entry {} acts on {} modes of a matrix, and has {} eigenvalues "
                    "that are not 0 in all matrices together; the limits are {} and {}",
                    square.source + 1, basis.support.size(), pivots, kMostSupport, kMostPivots));
  }

  // (O − shift)² is (O − centre)² + 2 (centre − shift) O, and a constant.
  void add_vertex(int number, const Eigenbasis& basis, double share, Vertex vertex) {
    const Square& square = squares_.list[number];
    const Spectrum spectrum(basis, slice_.layout.copies);
    const double step = share * dtau_ * square.strength;
    const Quadrature field =
        square.oscillator >= 0
            ? Quadrature(
                  share * dtau_ * square.g * (square.is_phase ? Complex{0, 1} : Complex{1, 0}),
                  square.shift)
            : Quadrature(step, spectrum,
                         state_ != nullptr
                             ? std::optional(state_->mean(square.op, squares_.tracked))
                             : std::nullopt);
    const double range = range_of(square);
    const Complex remainder{-2 * step * (field.centre - square.shift), 0};
    std::vector<double> sizes(slice_.layout.matrices);
    for (int k = 0; k < vertex.pivots * slice_.layout.matrices; ++k) {
      const int pivot = k / slice_.layout.matrices;
      const int matrix = k % slice_.layout.matrices;
      for (int state = 0; state < kMostValues; ++state) {
        const Complex own =
            basis.pivots[pivot].eigenvalues[matrix] * (field.couplings[state] + remainder);
        slice_.log_factor(vertex.layer, vertex.first + pivot, matrix)[state] = own;
        sizes[matrix] = std::max(sizes[matrix], range * std::abs(own.re));
      }
    }
    for (int matrix = 0; matrix < slice_.layout.matrices; ++matrix) {
      for (const int mode : basis.support)
        slice_.field_sizes[matrix * slice_.layout.modes + mode] += sizes[matrix];
    }
    slice_.mode_of_vertex.push_back(square.oscillator);
    vertex.values = field.values;
    vertex.log_weights = field.log_weights;
    const int own = static_cast<int>(slice_.field.vertices.size());
    slice_.field.vertices.push_back(vertex);
    if (const int first = std::exchange(first_halves_[number], own); first >= 0) {
      slice_.field.vertices[first].twin = own;
      slice_.layers.splits_fields = true;
      return;
    }
    add_links(square.op, square.strength > 0);
    if (field.values == 0) return;
    add_moment(square, spectrum, own);
    FieldSummary& summary = slice_.summaries[square.source];
    ++summary.count;
    (step < 0 ? summary.has_real : summary.has_imaginary) = true;
    (spectrum.centre == 0 ? summary.has_traceless : summary.has_trace) = true;
    summary.has_four_values |= field.values == kMostValues;
    summary.is_centred_on_mean |= field.centre != spectrum.centre;
  }

  // An imaginary field has no wells.
  void add_moment(const Square& square, const Spectrum& spectrum, int vertex) {
    if (square.strength > 0) return;
    std::set<int> sites;
    bool hops = false;
    double hopping = 0;
    for (const auto [row, column, value] : square.op) {
      sites.insert(row % sites_);
      hops = hops || row % sites_ != column % sites_;
      hopping = std::max(hopping, hopping_sums_[row % sites_]);
    }
    const bool must_turn = square.source == Square::kOfU && spectrum.centre == 0 &&
                           !hamiltonian_.projected && hamiltonian_.fields.empty() &&
                           hamiltonian_.lattice.spin_hopping.empty();
    constexpr double kLoneOverStiff = 4;
    const double coupling = -2 * square.strength * abs2(spectrum.reach);
    slice_.field.moments.push_back({vertex,
                                    {sites.begin(), sites.end()},
                                    hops,
                                    is_stiff(coupling, hopping),
                                    !must_turn,
                                    is_stiff(coupling / kLoneOverStiff, hopping)});
  }

  void add_links(const OneBody& op, bool is_imaginary) {
    const ModeLayout layout = slice_.layout;
    std::map<std::pair<int, int>, std::vector<Complex>> values;
    for (const auto [row, column, value] : op) {
      if (row >= column) continue;
      values.try_emplace({layout.place_of(row), layout.place_of(column)}, layout.matrices)
          .first->second[layout.matrix_of(row)] = value;
    }
    for (auto& [modes, own] : values)
      slice_.links.push_back({{modes.first, modes.second}, is_imaginary, std::move(own)});
  }

  void add_hopping_links() {
    const std::vector<Lattice>& graphs = slice_.layers.hoppings;
    for (int b = 0; b < graphs.front().bonds(); ++b) {
      Link& link = slice_.links.emplace_back(Link{graphs.front().l_bonds[b], false, {}});
      for (const Lattice& graph : graphs) link.of_matrix.push_back(graph.hopping[b]);
    }
  }

  void add_energies(int layer, double share) {
    const std::vector<int>& order = slice_.layers.of_fields[layer].order;
    for (int matrix = 0; matrix < slice_.layout.matrices; ++matrix) {
      for (int place = 0; place < slice_.layout.modes; ++place) {
        const double energy =
            slice_.energies[matrix * slice_.layout.modes + (order.empty() ? place : order[place])];
        for (Complex& own : slice_.log_factor(layer, place, matrix))
          own.re -= share * dtau_ * energy;
      }
    }
  }

  void find_whether_complex() {
    bool& found = slice_.field.is_complex;
    found = hamiltonian_.lattice.is_complex() || slice_.layers.turns_phases;
    for (const Link& link : slice_.links) {
      for (const Complex value : link.of_matrix) found = found || value.im != 0;
    }
    for (const auto& [source, summary] : slice_.summaries) found = found || summary.has_imaginary;
  }

  const Hamiltonian& hamiltonian_;
  const Squares& squares_;
  int sites_;
  double dtau_;
  double beta_;
  const RoughState* state_;
  std::vector<double> hopping_sums_;
  std::vector<int> first_halves_;  // each square's vertex
  Slice slice_{};
};

}  // namespace

Complex Slice::trace(const Vertex& vertex, int matrix, int state) const {
  Complex sum{};
  for (int k = 0; k < vertex.pivots; ++k)
    sum += log_factor(vertex.layer, vertex.first + k, matrix)[state];
  return sum;
}

Slice make_slice(const Hamiltonian& hamiltonian, const Squares& squares, TimeGrid time,
                 const RoughState* state) {
  return SliceMaker(hamiltonian, squares, time, state).make();
}

bool is_stiff(double coupling, double hopping) {
  constexpr double kStrongCoupling = 1.5;
  constexpr double kWidestHopping = 4;
  return coupling > 0 && coupling >= kStrongCoupling * std::min(hopping, kWidestHopping);
}

}  // namespace dqmc
