// CR with four consecutive time slices in the SIMD lanes: a tile. Every slice has the same bonds,
// so B vectorizes on any lattice. Threads take whole systems, or tiles if systems are few.
#include "core/backend/cpu/cpu_cr.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "core/backend/cpu/parallel.hpp"

namespace dqmc {
namespace {

using Tiles = std::vector<ComplexLanes>;

Lanes shift_down(const Lanes& a, double last) { return Lanes{a[1], a[2], a[3], last}; }
Lanes shift_up(double first, const Lanes& a) { return Lanes{first, a[0], a[1], a[2]}; }
ComplexLanes times(const Lanes& a, const ComplexLanes& b) { return {a * b.re, a * b.im}; }

// One system's vectors, as [tiles, ndim]; lanes past the last slice hold zeros.
class TiledSystem {
 public:
  explicit TiledSystem(const SliceOperator<Complex>& op)
      : op_(op),
        tiles_(ceil_div(op.ltrot, kLanes)),
        hop_(tiles_ * op.bonds),
        diagonal_(op.diagonal != nullptr ? tiles_ * op.ndim : 0),
        dots_(tiles_) {
    for (Tiles* vector : {&r_, &ar_, &ap_, &p_, &x_, &y_}) vector->resize(tiles_ * op.ndim);
  }

  void solve(Index walker, const Complex* residual, Complex* x, CrState& state, bool threaded) {
    load(walker, residual, x);
    CrDots dots{};
    for (CrStep step = state.advance(dots); !state.done; step = state.advance(dots)) {
      parallel_for(tiles_, threaded, [&](Index t) { move(t, step); });
      parallel_for(tiles_, threaded, [&](Index t) { apply_slices(t); });
      parallel_for(tiles_, threaded, [&](Index t) { finish_product(t); });
      dots = {};
      for (const CrDots& part : dots_) dots += part;
    }
    for (Index l = 0; l < op_.ltrot; ++l) {
      for (Index i = 0; i < op_.ndim; ++i) {
        x[l * op_.ndim + i] = get_lane(x_[l / kLanes * op_.ndim + i], l % kLanes);
      }
    }
  }

 private:
  void pack(const Complex* from, Index width, Index stride, Tiles& to) const {
    std::ranges::fill(to, ComplexLanes{});
    for (Index l = 0; l < op_.ltrot; ++l) {
      for (Index i = 0; i < width; ++i) {
        set_lane(to[l / kLanes * width + i], l % kLanes, from[l * stride + i]);
      }
    }
  }

  void load(Index walker, const Complex* residual, const Complex* x) {
    pack(op_.zep_of(walker, 0), op_.bonds, op_.zep_stride, hop_);
    for (Index t = 0; t < tiles_; ++t) {
      for (Index b = 0; b < op_.bonds; ++b) {
        hop_[t * op_.bonds + b] = op_.mixing[b].s * hop_[t * op_.bonds + b];
      }
    }
    if (!diagonal_.empty()) pack(op_.diagonal_of(walker, 0), op_.ndim, op_.ndim, diagonal_);
    pack(residual, op_.ndim, op_.ndim, r_);
    pack(x, op_.ndim, op_.ndim, x_);
    for (Tiles* vector : {&ar_, &ap_, &p_}) std::ranges::fill(*vector, ComplexLanes{});
  }

  void move(Index t, CrStep step) {
    for (Index k = t * op_.ndim; k < (t + 1) * op_.ndim; ++k) {
      step.move_solution(r_[k], p_[k], x_[k]);
      step.move_residual(ar_[k], ap_[k], r_[k]);
    }
  }

  void apply_b(Index t, Form form, ComplexLanes* vector) const {
    const ComplexLanes* hop = hop_.data() + t * op_.bonds;
    for (int stage = 0; stage < 2 * op_.nfam; ++stage) {
      if (stage == op_.nfam && !diagonal_.empty()) {
        for (Index i = 0; i < op_.ndim; ++i) {
          const ComplexLanes& d = diagonal_[t * op_.ndim + i];
          vector[i] = (form == Form::kAdjoint ? conj(d) : d) * vector[i];
        }
      }
      const int family = op_.family_at(stage);
      for (int b = op_.family_begin[family]; b < op_.family_begin[family + 1]; ++b) {
        mix(op_.mixing[b].c, hop[b], vector[op_.l_bonds[b].i], vector[op_.l_bonds[b].j]);
      }
    }
  }

  [[nodiscard]] Index last_lane() const { return (op_.ltrot - 1) % kLanes; }
  // corner(l) in each lane, and 0 in the padding.
  [[nodiscard]] Lanes corners(Index t) const {
    Lanes result{};
    for (int lane = 0; lane < kLanes && t * kLanes + lane < op_.ltrot; ++lane) {
      result[lane] = op_.corner(static_cast<int>(t * kLanes + lane));
    }
    return result;
  }

  // y_l = r_{l+1} − corner B_l r_l, and B_l† y_l into ar.
  void apply_slices(Index t) {
    const bool last = t + 1 == tiles_;
    const Lanes corner = corners(t);
    const ComplexLanes* r = r_.data() + t * op_.ndim;
    const ComplexLanes* following = last ? r_.data() : r + op_.ndim;
    ComplexLanes* y = y_.data() + t * op_.ndim;
    ComplexLanes* work = ar_.data() + t * op_.ndim;
    Lanes entry{};  // marks the lane that takes the following tile's first slice
    entry[last ? last_lane() : kLanes - 1] = 1;
    std::copy_n(r, op_.ndim, work);
    apply_b(t, Form::kPlain, work);
    for (Index i = 0; i < op_.ndim; ++i) {
      const ComplexLanes next = {shift_down(r[i].re, 0) + entry * following[i].re[0],
                                 shift_down(r[i].im, 0) + entry * following[i].im[0]};
      y[i] = work[i] = next - times(corner, work[i]);
    }
    apply_b(t, Form::kAdjoint, work);
  }

  // (A r)_l = y_{l−1} − corner B_l† y_l
  void finish_product(Index t) {
    const Lanes corner = corners(t);
    const Lanes inside = corner * corner;
    const ComplexLanes* before = y_.data() + (t == 0 ? tiles_ - 1 : t - 1) * op_.ndim;
    const Index before_lane = t == 0 ? last_lane() : kLanes - 1;
    BasicCrDots<Lanes> dots{};
    for (Index i = 0; i < op_.ndim; ++i) {
      const Index k = t * op_.ndim + i;
      const ComplexLanes previous = {shift_up(before[i].re[before_lane], y_[k].re),
                                     shift_up(before[i].im[before_lane], y_[k].im)};
      ar_[k] = times(inside, previous) - times(corner, ar_[k]);
      dots.add(r_[k], ar_[k], ap_[k]);
    }
    dots_[t] = dots.reduced([](const Lanes& sum) { return sum_lanes(sum); });
  }

  SliceOperator<Complex> op_;
  Index tiles_;
  Tiles hop_, diagonal_, r_, ar_, ap_, p_, x_, y_;
  std::vector<CrDots> dots_;
};

class CpuCr final : public CrIteration {
 public:
  CpuCr(const SliceOperator<Complex>& op, int systems_per_walker)
      : volume_(op.volume()), systems_per_walker_(systems_per_walker) {
    constexpr Index kVolumeWorthThreading = 4096;
    const int systems = op.walkers * systems_per_walker;
    const int threads = omp_get_max_threads();
    over_tiles_ = 2 * systems <= threads && volume_ >= kVolumeWorthThreading;
    workspaces_.assign(over_tiles_ ? 1 : std::min(systems, threads), TiledSystem(op));
  }

  void run(const Complex* residual, Complex* x, std::span<CrState> states) override {
    // Systems differ in their iterations, so each workspace takes the next one when it is free.
    std::atomic<Index> next = 0;
    parallel_for(std::ssize(workspaces_), workspaces_.size() > 1, [&](Index w) {
      for (Index s = next++; s < std::ssize(states); s = next++) {
        if (states[s].done) continue;
        CrState state = states[s];
        workspaces_[w].solve(s / systems_per_walker_, residual + s * volume_, x + s * volume_,
                             state, over_tiles_);
        states[s] = state;
      }
    });
  }

 private:
  Index volume_;
  int systems_per_walker_;
  bool over_tiles_;
  std::vector<TiledSystem> workspaces_;
};

}  // namespace

std::unique_ptr<CrIteration> make_cpu_cr(const SliceOperator<Complex>& op, int systems_per_walker) {
  return std::make_unique<CpuCr>(op, systems_per_walker);
}

}  // namespace dqmc
