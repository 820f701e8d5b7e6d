#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "core/backend/profile.hpp"
#include "core/fermion/fermion_matrix.hpp"
#include "core/stabilize/sparse_product.hpp"

namespace dqmc {

// A place in the product of slices: after `l` whole ones, or within the next, just before the
// diagonal of one of its layers. There, the rows and columns of G are in that layer's order.
struct SlicePoint {
  int l;
  std::optional<int> layer;
};

// Multiplies each walker's matrix by X, the factors that lead from one point to another. Towards
// earlier times X is the inverse of those in between.
template <class Scalar>
class Propagator {
 public:
  Propagator(Backend& backend, Profile& profile, FermionMatrix<Scalar>& matrix);

  // out ← X in, or X⁻† in if dual, between whole slices. They may be the same.
  void multiply(int from, int to, bool dual, Matrices<Scalar> in, Matrices<Scalar> out);
  // The same between any points, and without insertions. `out` must be another array.
  void carry(SlicePoint from, SlicePoint to, bool dual, Matrices<Scalar> in, Matrices<Scalar> out);
  // green ← X green X⁻¹
  void wrap(SlicePoint from, SlicePoint to, Matrices<Scalar> green);

  // From now on they are part of every X that crosses them.
  void insert(Insertions insertions) { insertions_ = insertions; }
  [[nodiscard]] const Insertions& insertions() const { return insertions_; }
  // Those before slice l alone.
  void apply_insertions(int l, bool undoes, bool dual, Side side, Matrices<Scalar> target);
  // Products then include those that lie between their ends.
  void hold(HeldInsertions held) { held_ = held; }
  [[nodiscard]] const HeldInsertions& held() const { return held_; }
  // Whether any may lie between these slices.
  [[nodiscard]] bool holds_between(int from, int to) const {
    return held_.end_anywhere && std::abs(to - from) > 1 && std::min(from, to) >= held_.start &&
           std::max(from, to) <= op_.ltrot - held_.start;
  }
  void apply_held(int l, bool undoes, bool dual, Side side, Matrices<Scalar> target);

 private:
  // Its ends are counted in stages, from the start of τ.
  struct Route {
    int start;
    int end;
    bool dual;
    const int* order_in = nullptr;
    const int* order_out = nullptr;
  };
  // The same for routes that lie whole slices apart.
  using Key = std::tuple<int, int, bool>;

  [[nodiscard]] int position_of(SlicePoint point) const;
  [[nodiscard]] Route route_of(SlicePoint from, SlicePoint to, bool dual) const;
  [[nodiscard]] Key key_of(const Route& route) const {
    return {route.start % matrix_.stages().count, route.end - route.start, route.dual};
  }

  // For small matrices a back end may prefer all the stages between two diagonals as one matrix.
  void apply_chain(const Route& route, bool wraps, Matrices<Scalar> in, Matrices<Scalar> out);
  void add_links(const Route& route, std::vector<ChainLink<Scalar>>& links);
  const Scalar* fixed_product(const Route& route);

  void apply_diagonal(bool divides, Matrices<Scalar> in, Matrices<Scalar> out);
  void apply(const Route& route, Side side, Matrices<Scalar> in, Matrices<Scalar> out);
  const SparseProduct<Scalar>& sparse_product(const Route& route, Side side);
  void multiply_by_hopping(int power, Side side, Matrices<Scalar> in, Matrices<Scalar> out);

  Backend& backend_;
  Profile& profile_;
  FermionMatrix<Scalar>& matrix_;
  SliceOperator<Scalar> op_;
  MatrixBatch batch_;
  Buffer<Scalar> work_;  // for the exact kinetic term alone
  bool uses_chains_;
  Insertions insertions_;
  HeldInsertions held_;
  std::map<std::pair<Key, Side>, SparseProduct<Scalar>> sparse_products_;
  std::map<Key, std::shared_ptr<const void>> fixed_products_;
  std::map<std::pair<Key, bool>, Buffer<ChainLink<Scalar>>> chains_;
};

}  // namespace dqmc
