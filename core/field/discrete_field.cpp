#include "core/field/discrete_field.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace dqmc {
namespace {

// The test compares the product of the computed ratios' squared moduli, so it takes the weight to
// the power 2/copies. A new value is proposed in proportion to its γ.
std::vector<VertexCode> vertex_codes(const Fermions& fermions, const DiscreteField& field) {
  std::vector<VertexCode> codes;
  for (const Vertex& vertex : field.vertices) {
    VertexCode& code = codes.emplace_back(VertexCode{
        vertex.values, vertex.layer * fermions.modes() + vertex.first, vertex.pivots, vertex.twin});
    const auto log_odds = [&](int state) {
      return vertex.log_weights[state].re -
             std::log(node_weight(state) * (kMostValues - node_weight(state)));
    };
    for (int from = 0; from < kMostValues; ++from) {
      code.log_weights[from] = vertex.log_weights[from];
      for (int to = 0; to < kMostValues; ++to)
        code.hurdles[from][to] =
            vertex.values == 0 ? HUGE_VAL
                               : std::exp((log_odds(from) - log_odds(to)) * 2 / fermions.copies());
    }
  }
  return codes;
}

std::vector<Slot> slots_of(const Fermions& fermions, const DiscreteField& field) {
  const int modes = fermions.modes();
  std::vector<Slot> slots;
  for (const FieldLayer& layer : fermions.layers.of_fields) {
    const int first = static_cast<int>(slots.size());
    for (int place = 0; place < modes; ++place)
      slots.push_back({first + (layer.order.empty() ? place : layer.order[place]), -1, false});
  }
  for (int number = 0; number < std::ssize(field.vertices); ++number) {
    const Vertex& vertex = field.vertices[number];
    Slot* first = &slots[vertex.layer * modes + vertex.first];
    first->is_first = true;
    for (int k = 0; k < vertex.pivots; ++k) first[k].vertex = number;
  }
  return slots;
}

template <class Scalar>
std::vector<SlotFactor<Scalar>> factors_at(double mu, const Fermions& fermions,
                                           const DiscreteField& field) {
  const Index in_first_layer = Index{fermions.modes()} * fermions.matrices();
  const auto exponential = [](Complex value) {
    return narrowed<Scalar>(std::exp(value.re) * unit_phase(value.im));
  };
  std::vector<SlotFactor<Scalar>> factors(field.log_factors.size());
  for (Index k = 0; k < std::ssize(field.log_factors); ++k) {
    const double shift = k < in_first_layer ? fermions.time.dtau * mu : 0;
    const ByState& logs = field.log_factors[k];
    for (int from = 0; from < kMostValues; ++from) {
      factors[k].of_state[from] = exponential(logs[from] + Complex{shift, 0});
      for (int to = 0; to < kMostValues; ++to)
        factors[k].changes[from][to] = exponential(logs[to] - logs[from]) - from_real<Scalar>(1);
    }
  }
  return factors;
}

std::vector<std::vector<int>> vertices_of_world_lines(const DiscreteField& field) {
  std::vector<std::vector<int>> lists;
  for (WorldLines& lines : field.world_lines()) lists.push_back(std::move(lines.vertices));
  return lists;
}

}  // namespace

// Turning the fields of all hoppings at a site is a change of gauge but for K, so it costs little
// where each alone would change a flux. The other fields at a site act on one moment, and those
// of the whole lattice on its order.
std::vector<WorldLines> DiscreteField::world_lines() const {
  constexpr int kAllSites = -1;
  std::vector<std::vector<const Moment*>> sets;
  std::map<std::pair<bool, int>, std::vector<const Moment*>> at_site;
  const bool joins_sites = std::ranges::any_of(
      moments, [](const Moment& moment) { return !moment.hops && moment.sites.size() > 1; });
  for (const Moment& moment : moments) {
    sets.push_back({&moment});
    for (const int site : moment.sites) at_site[{moment.hops, site}].push_back(&moment);
    if (joins_sites && !moment.hops) at_site[{false, kAllSites}].push_back(&moment);
  }
  for (auto& [site, members] : at_site) {
    if (members.size() > 1) sets.push_back(std::move(members));
  }
  std::vector<WorldLines> all;
  for (const std::vector<const Moment*>& members : sets) {
    std::set<int> turned;
    bool is_stiff = false;
    for (const Moment* moment : members) {
      turned.insert(moment->vertex);
      if (const int twin = vertices[moment->vertex].twin; twin >= 0) turned.insert(twin);
      is_stiff = is_stiff || moment->is_stiff;
    }
    all.push_back({{turned.begin(), turned.end()}, is_stiff, members.front()->hops});
  }
  return all;
}

int DiscreteField::active_vertices() const {
  return static_cast<int>(std::ssize(vertices) - std::ranges::count(vertices, 0, &Vertex::values));
}

bool DiscreteField::has_own_phase() const {
  constexpr double kRounding = 1e-13;
  return std::ranges::any_of(vertices, [](const Vertex& vertex) {
    return std::ranges::any_of(vertex.log_weights,
                               [](Complex own) { return std::abs(own.im) > kRounding; });
  });
}

template <class Scalar>
DiscreteValues<Scalar>::DiscreteValues(Backend& backend, const Fermions& fermions,
                                       const DiscreteField& field, int walkers)
    : backend_(backend),
      fermions_(fermions),
      field_(field),
      matrix_(backend, fermions.lattice, fermions.time.dtau, fermions.time.ltrot,
              walkers * fermions.matrices(), fermions.layers),
      vertices_(backend, vertex_codes(fermions, field)),
      slots_(backend, slots_of(fermions, field)),
      factors_(backend, factors_at<Scalar>(fermions.mu, fermions, field)),
      values_(backend, vertices_.size() * walkers * fermions.time.ltrot),
      view_{static_cast<int>(vertices_.size()),
            static_cast<int>(slots_.size()),
            fermions.time.ltrot,
            fermions.matrices(),
            fermions.copies(),
            vertices_.data(),
            slots_.data(),
            factors_.data(),
            values_.data(),
            matrix_.diagonal().data()},
      world_lines_(backend, vertices_of_world_lines(field)),
      chosen_(backend, walkers),
      log_changes_(backend, walkers),
      phases_(backend, field.has_own_phase() ? walkers : 0),
      phonons_(backend, std::ssize(field.phonons) * walkers * fermions.time.ltrot),
      pivot_lists_(backend, field.phonon_pivots),
      phonon_pivots_{view_, static_cast<int>(field.phonons.size()), pivot_lists_.begin.data(),
                     pivot_lists_.items.data()} {}

template <class Scalar>
void DiscreteValues<Scalar>::set_phonons(const double* values) {
  backend_.for_elements(phonons_.size(),
                        SetPhononFactors<Scalar>{phonon_pivots_, values, matrix_.links().data()});
}

template <class Scalar>
void DiscreteValues<Scalar>::phonon_gradient(const double* derivatives, double* gradient) {
  backend_.for_elements(phonons_.size(),
                        PhononGradient<Scalar>{phonon_pivots_, derivatives, gradient});
}

template <class Scalar>
void DiscreteValues<Scalar>::set_operator() {
  backend_.for_elements(matrix_.diagonal().size() / view_.matrices,
                        SetFactors<Scalar>{view_, false, {}});
  set_phonons(phonons_.data());
}

template <class Scalar>
void DiscreteValues<Scalar>::set_mu(double mu) {
  factors_.upload(factors_at<Scalar>(mu, fermions_, field_));
  set_operator();
}

template <class Scalar>
void DiscreteValues<Scalar>::draw_start(RandomStream random) {
  backend_.for_elements(matrix_.diagonal().size() / view_.matrices,
                        SetFactors<Scalar>{view_, true, random});
  set_phonons(phonons_.data());
}

template <class Scalar>
std::vector<double> DiscreteValues<Scalar>::flip_world_lines(
    const std::vector<int>& lines_of_walker) {
  chosen_.upload(lines_of_walker);
  backend_.for_teams(
      {chosen_.size(), view_.ltrot},
      FlipWorldLines<Scalar>{view_, world_lines_.begin.data(), world_lines_.items.data(),
                             chosen_.data(), log_changes_.data()});
  return log_changes_.download();
}

template <class Scalar>
std::vector<double> DiscreteValues<Scalar>::own_log_weights() {
  backend_.for_teams({log_changes_.size(), Index{view_.ltrot} * view_.components},
                     OwnLogWeight<Scalar>{view_, log_changes_.data()});
  return log_changes_.download();
}

template <class Scalar>
const Scalar* DiscreteValues<Scalar>::own_phases() {
  backend_.for_teams({phases_.size(), Index{view_.ltrot} * view_.components},
                     OwnPhase<Scalar>{view_, phases_.data()});
  return phases_.data();
}

template class DiscreteValues<double>;
template class DiscreteValues<Complex>;

}  // namespace dqmc
