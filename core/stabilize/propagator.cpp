#include "core/stabilize/propagator.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/backend/matrix_kernels.hpp"
#include "core/stabilize/insertion_kernels.hpp"

namespace dqmc {

template <class Scalar>
Propagator<Scalar>::Propagator(Backend& backend, Profile& profile, FermionMatrix<Scalar>& matrix)
    : backend_(backend),
      profile_(profile),
      matrix_(matrix),
      op_(matrix.op()),
      batch_{op_.ndim, op_.walkers},
      work_(backend, matrix.is_exact() ? batch_.elements() : 0),
      uses_chains_(op_.zep_stride == 0 && backend.dense<Scalar>().fuses_chain_of(op_.ndim)) {}

template <class Scalar>
void Propagator<Scalar>::multiply(int from, int to, bool dual, Matrices<Scalar> in,
                                  Matrices<Scalar> out) {
  for (const int step = to > from ? 1 : -1; holds_between(from, to); from += step) {
    multiply(from, from + step, dual, std::exchange(in, out), out);
    apply_held(from + step, step < 0, dual, Side::kLeft, out);
  }
  const double slices = std::abs(to - from);
  const double share = 1.0 * in.columns / op_.ndim;
  const Cost cost =
      cost_of<Scalar>(batch_, 8 * share * matrix_.stages().gates / op_.ndim * slices, 2 * share);
  profile_.time("products of slices", cost, [&] {
    const Route route = route_of({from}, {to}, dual);
    if (insertions_.diagonal != nullptr && to > from) {
      apply_diagonal(dual, std::exchange(in, out), out);
    } else if (insertions_.count > 0 && to > from) {
      if (in.data != out.data) copy_blocks(backend_, std::exchange(in, out), out);
      apply_insertions(from, false, dual, Side::kLeft, out);
    }
    uses_chains_ ? apply_chain(route, false, in, out) : apply(route, Side::kLeft, in, out);
    if (to < from) apply_insertions(to, true, dual, Side::kLeft, out);
  });
}

template <class Scalar>
void Propagator<Scalar>::carry(SlicePoint from, SlicePoint to, bool dual, Matrices<Scalar> in,
                               Matrices<Scalar> out) {
  const double share = 1.0 * in.columns / op_.ndim;
  const Cost cost =
      cost_of<Scalar>({op_.ndim, in.count}, 16 * share * op_.bonds / op_.ndim, 2 * share);
  profile_.time("products of slices", cost, [&] {
    const Route route = route_of(from, to, dual);
    uses_chains_&& route.order_in == nullptr&& route.order_out == nullptr
        ? apply_chain(route, false, in, out)
        : apply(route, Side::kLeft, in, out);
  });
}

template <class Scalar>
void Propagator<Scalar>::wrap(SlicePoint from, SlicePoint to, Matrices<Scalar> green) {
  profile_.time("wraps", cost_of<Scalar>(batch_, 16.0 * op_.bonds / op_.ndim, 4), [&] {
    const Route route = route_of(from, to, false);
    const bool undoes = route.end < route.start;
    const auto cross_insertions = [&](SlicePoint point) {
      if (point.layer) return;
      apply_insertions(point.l, undoes, false, Side::kLeft, green);
      apply_insertions(point.l, undoes, true, Side::kRight, green);
    };
    if (!undoes) cross_insertions(from);
    if (uses_chains_ && route.order_in == nullptr && route.order_out == nullptr) {
      apply_chain(route, true, green, green);
    } else {
      apply(route, Side::kLeft, green, green);
      apply(route_of(from, to, true), Side::kRight, green, green);
    }
    if (undoes) cross_insertions(to);
  });
}

template <class Scalar>
void Propagator<Scalar>::apply_insertions(int l, bool undoes, bool dual, Side side,
                                          Matrices<Scalar> target) {
  if (insertions_.diagonal != nullptr) return apply_diagonal(undoes != dual, target, target);
  backend_.for_elements(Index{target.count} * insertions_.count * target.columns,
                        ApplyInsertions<Scalar>{insertions_, matrix_.matrices_of_walker(), l,
                                                undoes, dual, side, target});
}

template <class Scalar>
void Propagator<Scalar>::apply_held(int l, bool undoes, bool dual, Side side,
                                    Matrices<Scalar> target) {
  backend_.for_elements(held_.of_walkers != nullptr ? Index{target.count} * target.columns : 0,
                        ApplyHeld<Scalar>{held_, l, undoes, dual, side, target});
}

template <class Scalar>
void Propagator<Scalar>::apply_diagonal(bool divides, Matrices<Scalar> in, Matrices<Scalar> out) {
  backend_.for_elements(Index{out.count} * out.rows * out.columns,
                        ApplyDiagonal<Scalar>{insertions_.diagonal, divides, in, out});
}

template <class Scalar>
int Propagator<Scalar>::position_of(SlicePoint point) const {
  const std::vector<Stage>& stages = matrix_.stages_on_host();
  const auto within =
      point.layer ? std::ranges::find(stages, *point.layer, &Stage::layer) : stages.begin();
  return static_cast<int>(point.l * std::ssize(stages) + (within - stages.begin()));
}

template <class Scalar>
typename Propagator<Scalar>::Route Propagator<Scalar>::route_of(SlicePoint from, SlicePoint to,
                                                                bool dual) const {
  return {position_of(from), position_of(to), dual,
          from.layer ? matrix_.order_of(*from.layer) : nullptr,
          to.layer ? matrix_.order_of(*to.layer) : nullptr};
}

template <class Scalar>
const Scalar* Propagator<Scalar>::fixed_product(const Route& route) {
  using Link = ChainLink<Scalar>;
  constexpr Index kArea = Index{Link::kSide} * Link::kSide;
  const int variants = matrix_.stages().variants;
  const auto [place, is_new] = fixed_products_.try_emplace(key_of(route));
  if (is_new) {
    Buffer<Scalar> plain(backend_, variants * kArea);
    const Matrices<Scalar> product{plain.data(), variants, op_.ndim, op_.ndim, Link::kSide, kArea};
    add_identity(backend_, product);
    apply(route, Side::kLeft, product, product);
    place->second = backend_.dense<Scalar>().arranged_for_chain(product.data, variants);
  }
  return static_cast<const Scalar*>(place->second.get());
}

template <class Scalar>
void Propagator<Scalar>::add_links(const Route& route, std::vector<ChainLink<Scalar>>& links) {
  const std::vector<Stage>& stages = matrix_.stages_on_host();
  const int count = matrix_.stages().count;
  const int step = route.end > route.start ? 1 : -1;
  int begin = route.start;
  const auto add_fixed = [&](int end) {
    if (end != begin) links.push_back({.fixed = fixed_product({begin, end, route.dual})});
  };
  for (int at = route.start; at != route.end && op_.diagonal != nullptr; at += step) {
    const int number = step > 0 ? at : at - 1;
    const int layer = stages[number % count].layer;
    if (layer < 0) continue;
    add_fixed(at);
    const int slice = number / count - route.start / count;
    links.push_back({nullptr, (slice * matrix_.stages().layers + layer) * op_.ndim,
                     (step < 0) != route.dual, route.dual});
    begin = at + step;
  }
  add_fixed(route.end);
}

template <class Scalar>
void Propagator<Scalar>::apply_chain(const Route& route, bool wraps, Matrices<Scalar> in,
                                     Matrices<Scalar> out) {
  const std::pair key(key_of(route), wraps);
  if (!chains_.contains(key)) {
    std::vector<ChainLink<Scalar>> links;
    add_links(route, links);
    if (wraps) add_links({route.start, route.end, !route.dual}, links);
    chains_.try_emplace(key, backend_, links);
  }
  const Buffer<ChainLink<Scalar>>& links = chains_.at(key);
  const int each = static_cast<int>(links.size()) / (wraps ? 2 : 1);
  const SliceStages& stages = matrix_.stages();
  const Index in_slice = op_.diagonal != nullptr ? Index{stages.layers} * op_.ndim : 0;
  backend_.dense<Scalar>().apply({in, out, links.data(), each, wraps ? each : 0, stages.variants,
                                  op_.diagonal + route.start / stages.count * in_slice,
                                  op_.ltrot * in_slice});
}

template <class Scalar>
const SparseProduct<Scalar>& Propagator<Scalar>::sparse_product(const Route& route, Side side) {
  const Key key = key_of(route);
  const auto [start, length, dual] = key;
  return sparse_products_.try_emplace({key, side}, backend_, matrix_, side, start, length, dual)
      .first->second;
}

// One kernel takes all stages up to a dense one, and the dense ones of neighbouring slices merge.
template <class Scalar>
void Propagator<Scalar>::apply(const Route& route, Side side, Matrices<Scalar> in,
                               Matrices<Scalar> out) {
  const std::vector<Stage>& stages = matrix_.stages_on_host();
  const int last = route.end;
  const bool dual = route.dual;
  int position = route.start;
  const int step = last > position ? 1 : -1;
  const auto meets_dense = [&](int at) {
    return at != last && stages[(step > 0 ? at : at - 1) % stages.size()].layer == Stage::kDense;
  };
  for (const int* order = route.order_in;; order = nullptr) {
    int end = matrix_.is_exact() ? position : last;
    while (end != last && !meets_dense(end)) end += step;
    const int* new_order = end == last ? route.order_out : nullptr;
    if (end != position || order != nullptr || new_order != nullptr) {
      sparse_product({position, end, dual}, side)
          .apply(position / matrix_.stages().count, {side, in, out, order, new_order});
      in = out;
    }
    if (end == last) break;
    const int halves = meets_dense(end + step) ? 2 : 1;
    position = end + halves * step;
    const Matrices<Scalar> target =
        in.data == out.data ? Matrices<Scalar>::packed(work_.data(), in.count, in.rows, in.columns)
                            : out;
    multiply_by_hopping((step < 0) != dual ? -halves : halves, side, in, target);
    in = target;
  }
  if (in.data != out.data) copy_blocks(backend_, in, out);
}

template <class Scalar>
void Propagator<Scalar>::multiply_by_hopping(int power, Side side, Matrices<Scalar> in,
                                             Matrices<Scalar> out) {
  const int variants = matrix_.stages().variants;
  for (int variant = 0; variant < variants; ++variant) {
    const Matrices<Scalar> hop = matrix_.exact_hopping(power, variant);
    const Matrices<Scalar> own = in.every(variant, variants);
    backend_.dense<Scalar>().multiply(side == Side::kLeft ? hop : own,
                                      side == Side::kLeft ? own : hop, out.every(variant, variants),
                                      1, 0);
  }
}

template class Propagator<double>;
template class Propagator<Complex>;

}  // namespace dqmc
