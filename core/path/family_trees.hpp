#pragma once

#include "core/field/stored_field.hpp"
#include "core/path/lineage.hpp"
#include "core/path/stepper.hpp"

namespace dqmc {

// This rank's populations between two sweeps: their ancestors of a back-propagation ago, and the
// fields on each walker's path since then. Few ancestors are left after so many combs, so this is
// far smaller than the walkers' own orbitals, which each sweep finds again. Walker i of population
// p is in the slot p · members + i.
template <class Scalar>
class FamilyTrees {
 public:
  FamilyTrees(const WalkerSetting& setting, const PathShape& shape, int components,
              Stepper<Scalar>& stepper, std::optional<int> particles_down);

  // Every walker is at the start, with no path yet.
  void start();
  // Of all ranks, on the leading one. The offset is stored with them.
  void store(StoredField& stored, double offset);
  double load(const StoredField& stored);

  std::vector<Lineage>& lineages() { return lineages_; }
  [[nodiscard]] int slices() const { return slices_; }
  Determinants<Scalar>& ancestors() { return ancestors_; }
  [[nodiscard]] int ancestor_of(int population, int walker) const {
    return first_ancestors_[population] + lineages_[population].branch(walker, 0);
  }

  // Leaves the orbitals at this slice in the slot of each branch's eldest. Returns that slot for
  // each walker.
  std::vector<int> grow(int slice, Determinants<Scalar>& walkers);
  // Applies some slices of the paths in these slots to some orbitals.
  void follow(Slots paths, Range slices, bool backwards, Determinants<Scalar>& orbitals,
              Slots places);
  // The stepper has drawn the next slices of these.
  void keep_fields(Slots paths, int slices);
  // After that for all walkers, and after a comb.
  void lengthen(int slices, Slots parents, Slots copies);
  // What grow() has left for this slice becomes the ancestors.
  void drop_before(int slice, Determinants<Scalar>& walkers);

 private:
  WalkerRows<std::int8_t> fields_from(int slice) {
    return {fields_.data() + Index{slice} * components_,
            Index{shape_.back + shape_.window} * components_};
  }
  [[nodiscard]] std::vector<int> eldest(int slice) const;
  void make_room_for_ancestors();

  const WalkerSetting& setting_;
  const PathShape& shape_;
  int components_;
  int walkers_;
  Stepper<Scalar>& stepper_;
  std::optional<int> particles_down_;
  ListedCopy copy_;
  std::vector<Lineage> lineages_;
  int slices_ = 0;
  Buffer<std::int8_t> fields_;
  Determinants<Scalar> ancestors_;
  std::vector<int> first_ancestors_;  // of each population, and then their number
};

}  // namespace dqmc
