#include "core/path/family_trees.hpp"

#include <cmath>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/linked_sets.hpp"
#include "core/path/fixed_spin.hpp"

namespace dqmc {
namespace {

std::vector<int> distinct(const std::vector<int>& eldest) {
  std::vector<int> slots;
  for (int slot = 0; slot < std::ssize(eldest); ++slot) {
    if (eldest[slot] == slot) slots.push_back(slot);
  }
  return slots;
}

}  // namespace

template <class Scalar>
FamilyTrees<Scalar>::FamilyTrees(const WalkerSetting& setting, const PathShape& shape,
                                 int components, Stepper<Scalar>& stepper,
                                 std::optional<int> particles_down)
    : setting_(setting),
      shape_(shape),
      components_(components),
      walkers_(setting.walkers * shape.members),
      stepper_(stepper),
      particles_down_(particles_down),
      copy_(setting.backend),
      fields_(setting.backend, std::vector<std::int8_t>(
                                   Index{walkers_} * (shape.back + shape.window) * components, 1)),
      ancestors_(stepper.make_determinants(Index{setting.walkers} * shape.ancestors)) {
  start();
}

template <class Scalar>
void FamilyTrees<Scalar>::start() {
  slices_ = 0;
  lineages_.assign(setting_.walkers, Lineage(shape_.members, shape_.back + shape_.window,
                                             shape_.memory * shape_.legs_in_window()));
  make_room_for_ancestors();
  Determinants<Scalar>& first = stepper_.in_hand();
  first.take(copy_, stepper_.trial(), std::vector{0}, {});
  if (particles_down_) fix_spin(setting_.backend, first.orbitals(1), *particles_down_);
  ancestors_.take(copy_, first, std::vector<int>(setting_.walkers), {});
}

template <class Scalar>
void FamilyTrees<Scalar>::make_room_for_ancestors() {
  first_ancestors_ = {0};
  for (const Lineage& lineage : lineages_)
    first_ancestors_.push_back(first_ancestors_.back() + lineage.ancestors());
  const int needed = first_ancestors_.back();
  if (needed <= ancestors_.count()) return;
  ancestors_ = stepper_.make_determinants(0);
  ancestors_ = stepper_.make_determinants(std::min(needed + needed / 4, walkers_));
}

template <class Scalar>
std::vector<int> FamilyTrees<Scalar>::eldest(int slice) const {
  std::vector<int> slots;
  for (const Lineage& lineage : lineages_) {
    for (const auto first = static_cast<int>(slots.size());
         const int walker : lineage.eldest(slice))
      slots.push_back(first + walker);
  }
  return slots;
}

template <class Scalar>
std::vector<int> FamilyTrees<Scalar>::grow(int slice, Determinants<Scalar>& walkers) {
  std::vector<int> holders = eldest(0);
  std::vector<int> roots = distinct(holders);
  for (int& slot : roots) slot = ancestor_of(slot / shape_.members, slot % shape_.members);
  walkers.take(copy_, ancestors_, roots, distinct(holders));
  const int segments = static_cast<int>(ceil_div(slice, shape_.interval));
  for (int k = 0; k < segments; ++k) {
    const Range slices = Range::share(slice, k, segments);
    const std::vector<int> before = std::exchange(holders, eldest(slices.first + slices.count));
    const std::vector<int> branches = distinct(holders);
    std::vector<int> stems;
    std::vector<int> shoots;
    for (const int slot : branches) {
      if (before[slot] == slot) continue;
      stems.push_back(before[slot]);
      shoots.push_back(slot);
    }
    walkers.take(copy_, walkers, stems, shoots);
    follow(branches, slices, false, walkers, branches);
  }
  return holders;
}

template <class Scalar>
void FamilyTrees<Scalar>::follow(Slots paths, Range slices, bool backwards,
                                 Determinants<Scalar>& orbitals, Slots places) {
  const int segments = static_cast<int>(ceil_div(slices.count, shape_.interval));
  stepper_.in_turns(std::ssize(paths), [&](Index first, int count) {
    stepper_.in_hand().take(copy_, orbitals, places.subspan(first, count), {});
    for (int k = 0; k < segments; ++k) {
      const Range part = Range::share(slices.count, backwards ? segments - 1 - k : k, segments);
      copy_(fields_from(slices.first + part.first), paths.subspan(first, count), stepper_.fields(),
            {}, Index{part.count} * components_);
      stepper_.apply(count, part.count, backwards);
    }
    orbitals.take(copy_, stepper_.in_hand(), {}, places.subspan(first, count));
  });
}

template <class Scalar>
void FamilyTrees<Scalar>::keep_fields(Slots paths, int slices) {
  copy_(stepper_.fields(), {}, fields_from(slices_), paths, Index{slices} * components_);
}

template <class Scalar>
void FamilyTrees<Scalar>::lengthen(int slices, Slots parents, Slots copies) {
  slices_ += slices;
  copy_(fields_from(0), parents, fields_from(0), copies, Index{slices_} * components_);
}

template <class Scalar>
void FamilyTrees<Scalar>::drop_before(int slice, Determinants<Scalar>& walkers) {
  const std::vector<int> holders = distinct(eldest(slice));
  for (Lineage& lineage : lineages_) lineage.drop_before(slice);
  make_room_for_ancestors();
  ancestors_.take(copy_, walkers, holders, {});
  slices_ -= slice;
  setting_.backend.for_elements(Index{walkers_} * components_,
                                DropFirstSlices{fields_from(0), components_, slice, slices_});
}

// The numbers are the slices of the paths and the offset, and then each population's lineage and
// ancestors.
template <class Scalar>
void FamilyTrees<Scalar>::store(StoredField& stored, double offset) {
  const Communicator& ranks = setting_.ranks.all;
  std::vector<double> numbers;
  if (ranks.leads()) numbers = {1.0 * slices_, offset};
  for (int population = 0; const Lineage& lineage : lineages_) {
    lineage.write(numbers);
    const Index count = lineage.ancestors() * ancestors_.numbers();
    numbers.resize(numbers.size() + count);
    setting_.backend.copy(&numbers[numbers.size() - count],
                          ancestors_.first_number(first_ancestors_[population++]),
                          count * sizeof(double));
  }
  stored.lineages = ranks.gather(std::move(numbers));
  const Index length = Index{shape_.back} * components_;
  Buffer<std::int8_t> packed(setting_.backend, walkers_ * length);
  copy_(fields_from(0), consecutive(0, walkers_), WalkerRows<std::int8_t>{packed.data(), length},
        {}, length);
  stored.values = ranks.gather(packed.download());
}

template <class Scalar>
double FamilyTrees<Scalar>::load(const StoredField& stored) {
  const Communicator& ranks = setting_.ranks.all;
  const Index length = Index{shape_.back} * components_;
  Buffer<std::int8_t> packed(
      setting_.backend,
      ranks.scatter(std::get<StoredField::Discrete>(stored.values), walkers_ * length));
  copy_(WalkerRows<std::int8_t>{packed.data(), length}, {}, fields_from(0),
        consecutive(0, walkers_), length);

  std::vector<double> numbers = stored.lineages;
  ranks.broadcast(numbers);
  const auto require = [](bool holds) {
    if (!holds) throw DamagedFile("the stored populations are damaged");
  };
  require(numbers.size() > 2 && (numbers[0] == 0 || numbers[0] == shape_.back) &&
          std::ranges::all_of(numbers, [](double own) { return std::isfinite(own); }));
  slices_ = static_cast<int>(numbers[0]);
  std::span<const double> rest = std::span(numbers).subspan(2);
  std::vector<std::span<const double>> orbitals(lineages_.size());
  const std::vector<int> counts = ranks.gather_equal(std::vector{setting_.walkers});
  for (int rank = 0; rank <= ranks.rank(); ++rank) {
    for (int k = 0; k < counts[rank]; ++k) {
      const int own = rank == ranks.rank() ? k : 0;
      require(lineages_[own].read(rest));
      const Index count = lineages_[own].ancestors() * ancestors_.numbers();
      require(count <= std::ssize(rest));
      orbitals[own] = std::exchange(rest, rest.subspan(count)).first(count);
    }
  }
  make_room_for_ancestors();
  for (std::size_t k = 0; k < orbitals.size(); ++k)
    setting_.backend.copy(ancestors_.first_number(first_ancestors_[k]), orbitals[k].data(),
                          orbitals[k].size_bytes());
  return numbers[1];
}

template class FamilyTrees<double>;
template class FamilyTrees<Complex>;

}  // namespace dqmc
