#include "core/models/search/number_sectors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/models/ground_state.hpp"

namespace dqmc {
namespace {

constexpr SpinBlock kNoRotation{{{{Complex{1, 0}, {}}, {Complex{}, {1, 0}}}}};

// R O R†, or with `back` R† O R.
OneBody with_spins_turned(const OneBody& op, const SpinBlock& rotation, int sites, bool back) {
  if (abs2(rotation.at[0][1]) == 0) return op;
  const auto at = [&](int a, int b) {
    return back ? conj(rotation.at.at(b).at(a)) : rotation.at.at(a).at(b);
  };
  OneBody result;
  for (const auto [row, column, value] : op) {
    for (int k = 0; k < 4; ++k) {
      result.push_back({k / 2 * sites + row % sites, k % 2 * sites + column % sites,
                        at(k / 2, row / sites) * value * conj(at(k % 2, column / sites))});
    }
  }
  result = merged(std::move(result));
  std::erase_if(result, [](const Element& own) { return magnitude(own.value) < 1e-13; });
  return result;
}

// A field along x keeps S^x just as one along z keeps S^z. Any term that turns spins tells the only
// axis that could be kept.
SpinBlock rotation_to_axis(const OneBody& op, int sites) {
  const auto turns = [&](const Element& own) { return own.row / sites != own.column / sites; };
  const auto first = std::ranges::find_if(op, turns);
  if (first == op.end()) return kNoRotation;
  OneBody block;
  for (const auto [row, column, value] : op) {
    if (row % sites != first->row % sites || column % sites != first->column % sites) continue;
    const Complex part = unit_phase(0.3) * value;
    block.push_back({row / sites, column / sites, part});
    block.push_back({column / sites, row / sites, conj(part)});
  }
  const Levels axis(merged(std::move(block)), {0, 1});
  SpinBlock rotation;
  for (int k = 0; k < 4; ++k) rotation.at.at(k / 2).at(k % 2) = conj(axis.amplitude(k / 2, k % 2));
  return std::ranges::any_of(with_spins_turned(op, rotation, sites, false), turns) ? kNoRotation
                                                                                   : rotation;
}

}  // namespace

NumberSectors::NumberSectors(const Hamiltonian& hamiltonian, const AllTerms& terms, bool has_list)
    : terms_(terms),
      to_axis_(rotation_to_axis(terms.one_body, terms.sites)),
      mixes_(terms.mixes),
      has_list_(has_list),
      is_symmetric_(hamiltonian.has_spin_symmetry()),
      places_(terms.modes()) {
  const int sites = terms.sites;
  const auto turn = [&](OneBody& op) { op = with_spins_turned(op, to_axis_, sites, false); };
  turn(terms_.one_body);
  LinkedSets linked(terms.modes());
  for (const Element& own : terms_.one_body) linked.link(own.row, own.column);
  for (Square& square : terms_.squares) {
    turn(square.op);
    for (const Element& own : square.op)
      linked.link(own.row, own.row / sites * sites + own.column % sites);
  }
  parts_ = linked.sets();
  for (int part = 0; part < parts(); ++part) {
    for (int place = 0; place < std::ssize(parts_[part]); ++place)
      places_[parts_[part][place]] = {part, place};
  }
  const int share = parts() / terms.flavors;
  const auto is_copy = [&](int mode) {
    return places_[mode].first == places_[mode % sites].first + mode / sites * share;
  };
  if (share > 0 && std::ranges::all_of(consecutive(0, terms.modes()), is_copy))
    parts_of_flavor_ = share;

  for (const OneBody& tracked : liftings_of(hamiltonian)) {
    OneBody op = replicated(merged(tracked), sites, terms.flavors / hamiltonian.tracked());
    turn(op);
    std::erase_if(op, [&](const Element& own) {
      return places_[own.row].first != places_[own.column].first;
    });
    liftings_.push_back(std::move(op));
  }
}

bool NumberSectors::may_move(int from, int to) const {
  return from != to && (!has_list_ || flavor_of(from) == flavor_of(to));
}

bool NumberSectors::has_choice() const { return parts() > (has_list_ ? terms_.flavors : 1); }

const Levels& NumberSectors::levels(int lifting, int part) {
  return levels_.try_emplace({lifting, part}, liftings_[lifting], parts_[part]).first->second;
}

int NumberSectors::lifting_for(const Numbers& numbers) {
  constexpr double kSmallestGap = 1e-7;
  int lifting = 0;
  const auto is_open = [&](int part) {
    return levels(lifting, part).gap(numbers[part]) < kSmallestGap;
  };
  while (lifting + 1 < std::ssize(liftings_) &&
         std::ranges::any_of(consecutive(0, parts()), is_open))
    ++lifting;
  return lifting;
}

NumberSectors::Numbers NumberSectors::of_free_levels(const std::vector<int>& particles) {
  std::vector<std::tuple<double, int, int>> all;
  for (int part = 0; part < parts(); ++part) {
    // Equal levels are dealt out in turn.
    for (int k = 0; const double energy : levels(0, part).energies)
      all.emplace_back(std::round(energy * 1e7), k++, part);
  }
  std::ranges::sort(all);
  Numbers numbers(parts());
  std::vector<int> left = particles;
  for (const auto& [energy, level, part] : all) {
    if (left[left.size() > 1 ? flavor_of(part) : 0]-- > 0) ++numbers[part];
  }
  return in_standard_order(numbers);
}

NumberSectors::Numbers NumberSectors::polarized(int total) {
  if (parts_of_flavor_ == 0) return of_free_levels({total});
  std::vector<int> particles(terms_.flavors);
  for (int& count : particles) total -= count = std::min(total, terms_.sites);
  return of_free_levels(particles);
}

// Flavours that a symmetry exchanges are sorted, so that no sector is tried twice.
NumberSectors::Numbers NumberSectors::in_standard_order(Numbers numbers) const {
  if (!is_symmetric_ || parts_of_flavor_ == 0) return numbers;
  std::vector<Numbers> flavors;
  for (auto first = numbers.begin(); first != numbers.end(); first += parts_of_flavor_)
    flavors.emplace_back(first, first + parts_of_flavor_);
  const auto total = [](const Numbers& own) { return std::reduce(own.begin(), own.end()); };
  if (has_list_ &&
      total(std::ranges::min(flavors, {}, total)) != total(std::ranges::max(flavors, {}, total)))
    return numbers;
  std::ranges::sort(flavors, std::greater(),
                    [&](const Numbers& own) { return std::pair(total(own), own); });
  numbers.clear();
  for (const Numbers& own : flavors) numbers.insert(numbers.end(), own.begin(), own.end());
  return numbers;
}

std::vector<int> NumberSectors::steps() const {
  std::vector<int> all{1};
  while (all.front() * 4 <= terms_.sites / 12) all.insert(all.begin(), all.front() * 4);
  return all;
}

std::vector<NumberSectors::Numbers> NumberSectors::neighbours(const Numbers& numbers,
                                                              int step) const {
  std::set<Numbers> found;
  const auto add = [&](const std::vector<std::pair<int, int>>& moves) {
    Numbers moved = numbers;
    for (const auto& [from, to] : moves) {
      moved[from] -= step;
      if (moved[from] < 0) return;
      moved[to] += step;
      if (moved[to] > std::ssize(parts_[to])) return;
    }
    found.insert(in_standard_order(moved));
  };
  for (int k = 0; k < parts() * parts(); ++k) {
    const int from = k / parts();
    const int to = k % parts();
    if (!may_move(from, to)) continue;
    add({{from, to}});
    if (std::max(from, to) >= parts_of_flavor_) continue;
    std::vector<std::pair<int, int>> moves;
    for (int first = 0; first < parts(); first += parts_of_flavor_)
      moves.emplace_back(first + from, first + to);
    add(moves);
    // One spin's particles, and the other's holes.
    std::swap(moves.back().first, moves.back().second);
    if (terms_.flavors == 2) add(moves);
  }
  found.erase(numbers);
  return {found.begin(), found.end()};
}

ChosenTrial NumberSectors::trial_of(const Numbers& numbers) {
  const int lifting = lifting_for(numbers);
  ChosenTrial trial{std::vector<int>(mixes_ ? 1 : terms_.flavors), liftings_[lifting]};
  for (int part = 0; part < parts(); ++part) {
    trial.particles[mixes_ ? 0 : flavor_of(part)] += numbers[part];
    const double fermi_level = levels(lifting, part).fermi_level(numbers[part]);
    for (const int mode : parts_[part]) trial.op.push_back({mode, mode, {-fermi_level, 0}});
  }
  trial.op = with_spins_turned(merged(std::move(trial.op)), to_axis_, terms_.sites, true);
  return trial;
}

double NumberSectors::mean_field_energy(const Numbers& numbers) {
  if (const auto known = energies_.find(numbers); known != energies_.end()) return known->second;
  const int lifting = lifting_for(numbers);
  std::vector<const Levels*> of_part;
  for (const int part : consecutive(0, parts())) of_part.push_back(&levels(lifting, part));
  return energies_[numbers] = terms_.energy([&](int i, int j) {
    const auto [part, place] = places_[i];
    Complex sum{};
    for (int k = 0; places_[j].first == part && k < numbers[part]; ++k)
      sum +=
          of_part[part]->amplitude(k, place) * conj(of_part[part]->amplitude(k, places_[j].second));
    return sum;
  });
}

}  // namespace dqmc
