// A persistent kernel. Each block marches along a stretch of τ and does a whole step on it: the
// vector updates, M†M and the products. With y = M r,
//
//   y_l = r_{l+1} − corner B_l r_l        (A r)_l = y_{l−1} + shift r_l − corner B_l† y_l
//
// so it recomputes r on one slice beyond each end of its stretch, from the last step's vectors.
// Those are double-buffered, which leaves one grid-wide barrier for each step. Every block then
// adds up the slices' products itself, and so knows α, β and whether to stop.
//
// The preconditioner runs along τ, so it takes a second phase and barrier, and forms the products.
#include <cooperative_groups.h>

#include "gpu/cr.hpp"
#include "gpu/precondition.cuh"
#include "gpu/slice_bonds.cuh"

namespace dqmc::gpu {
namespace {

constexpr int kMostThreads = 512;
constexpr int kBlockVectors = 3;
// Between launches, solved systems give up their blocks.
constexpr int kStepsPerLaunch = 128;

// What one step writes and the next reads.
template <class Real>
struct Generation {
  BasicComplex<Real>* r;
  BasicComplex<Real>* ar;
  BasicComplex<Real>* ap;
  CrDots* dots;  // for each part of each system
  CrState* states;
};

template <class Real>
struct Problem {
  Operator<Real> op;
  int systems_per_walker;
  TimePreconditioner preconditioner;
  Real shift;
  int parts;  // of one system: its slices, or if preconditioned its pairs of sites
  Generation<Real> even;
  Generation<Real> odd;
  BasicComplex<Real>* p;
  BasicComplex<Real>* x;
  const int* active;  // the systems still being solved
  int slices;         // of all of them
  int stretch;        // for each block
  int* last_busy_step;
  BasicComplex<Real>* overflow;  // the blocks' vectors, if shared memory is too small
};

template <class Real, class Bonds, bool kPreconditioned>
class March {
 public:
  __device__ __forceinline__ March(const Problem<Real>& problem, BasicComplex<Real>* memory)
      : problem_(problem), op_(problem.op), bonds_(problem.op), work_(memory) {}

  // Slices [begin, end) of one system. False if it is solved.
  __device__ __forceinline__ bool step(const Generation<Real>& from, const Generation<Real>& to,
                                       Index system, int begin, int end) {
    CrState state = from.states[system];
    CrDots own{};
    team_.each(problem_.parts, [&](Index k) { own += from.dots[system * problem_.parts + k]; });
    team_.sync();
    const CrStep move = state.advance(team_.sum(own));
    if (begin == 0 && team_.leads()) to.states[system] = state;
    if (state.done) return false;

    const int length = Bonds::vector_length(op_.ndim);
    BasicComplex<Real>* y = work_ + length;
    BasicComplex<Real>* y_before = y + length;
    const Index walker = system / problem_.systems_per_walker;
    const auto first_of = [&](int l) { return (system * op_.ltrot + l) * op_.ndim; };

    int l = op_.previous(begin);
    bonds_.select(walker, l);
    each_site([&](int site) {
      work_[bonds_.slot(site)] = new_residual(from, move, first_of(l) + site).r;
    });
    for (int next = begin; next <= end; l = next++) {
      const bool owns_next = next < end;
      const Index following = first_of(op_.next(l));
      team_.sync();
      bonds_.apply(Form::kPlain, work_);
      each_site([&](int site) {
        const Index k = following + site;
        const Residual moved = new_residual(from, move, k);
        if (owns_next) {
          BasicComplex<Real> p = problem_.p[k];
          BasicComplex<Real> x = problem_.x[k];
          move.move_solution(moved.before, p, x);
          problem_.p[k] = p;
          problem_.x[k] = x;
          to.r[k] = moved.r;
          to.ap[k] = moved.ap;
        }
        BasicComplex<Real>& value = work_[bonds_.slot(site)];
        const BasicComplex<Real> product = moved.r - op_.corner(l) * value;
        y[site] = product + problem_.shift * moved.r;
        value = next == begin ? moved.r : product;
      });
      if (next > begin) {
        team_.sync();
        bonds_.apply(Form::kAdjoint, work_);
      }
      if (owns_next) bonds_.select(walker, next);
      if (next > begin) finish_slice(to, system, l, y_before, owns_next);
      BasicComplex<Real>* const spare = y_before;
      y_before = y;
      y = spare;
    }
    return true;
  }

 private:
  struct Residual {
    BasicComplex<Real> before;
    BasicComplex<Real> r;
    BasicComplex<Real> ap;
  };

  template <class Body>
  __device__ __forceinline__ void each_site(const Body& body) const {
    for (int site = static_cast<int>(threadIdx.x); site < op_.ndim;
         site += static_cast<int>(blockDim.x)) {
      body(site);
    }
  }

  static __device__ __forceinline__ Residual new_residual(const Generation<Real>& from, CrStep move,
                                                          Index k) {
    Residual result{from.r[k], from.r[k], from.ap[k]};
    move.move_residual(from.ar[k], result.ap, result.r);
    return result;
  }

  // With B† y_l in the work vector; leaves the next slice's r there.
  __device__ __forceinline__ void finish_slice(const Generation<Real>& to, Index system, int l,
                                               const BasicComplex<Real>* y_before, bool goes_on) {
    const Index slice = system * op_.ltrot + l;
    BasicCrDots<Real> own{};
    each_site([&](int site) {
      const Index k = slice * op_.ndim + site;
      BasicComplex<Real>& value = work_[bonds_.slot(site)];
      const BasicComplex<Real> ar = y_before[site] - op_.corner(l) * value;
      if (!kPreconditioned) own.add(to.r[k], ar, to.ap[k]);
      if (goes_on) value = to.r[k + op_.ndim];
      to.ar[k] = ar;
    });
    if constexpr (!kPreconditioned) {
      const CrDots total = team_.sum(own);
      if (team_.leads()) to.dots[slice] = total;
    }
  }

  const Problem<Real>& problem_;
  const Operator<Real>& op_;
  Bonds bonds_;
  BasicComplex<Real>* work_;
  BlockTeam team_;
};

// Not inlined, so that its registers are not added to the march's.
template <class Real>
__device__ __noinline__ void precondition(const Problem<Real>& problem,
                                          const Generation<Real>& to) {
  const Operator<Real>& op = problem.op;
  const WarpPreconditioner<Real> warp(problem.preconditioner, op.ltrot, op.ndim);
  const unsigned items = problem.slices / op.ltrot * problem.parts;
  const unsigned warps = blockDim.x / kWarp;
  for (unsigned item = blockIdx.x * warps + threadIdx.x / kWarp; item < items;
       item += gridDim.x * warps) {
    const Index system = problem.active[item / problem.parts];
    if (to.states[system].done) continue;
    const int pair = static_cast<int>(item % problem.parts);
    const Index first = system * op.volume();
    const CrDots dots = warp.apply(pair, to.ar + first, to.r + first, to.ap + first);
    if (threadIdx.x % kWarp == 0) to.dots[system * problem.parts + pair] = dots;
  }
}

template <class Real, class Bonds, bool kShared, bool kPreconditioned>
__global__ void __launch_bounds__(kMostThreads)
    iterate(const __grid_constant__ Problem<Real> problem) {
  const int ltrot = problem.op.ltrot;
  March<Real, Bonds, kPreconditioned> march(
      problem, kShared ? dynamic_shared_memory<BasicComplex<Real>>()
                       : problem.overflow + Index{kBlockVectors} * blockIdx.x *
                                                Bonds::vector_length(problem.op.ndim));
  const int first = static_cast<int>(blockIdx.x) * problem.stretch;
  const int last = min(first + problem.stretch, problem.slices);
  for (int step = 1; step <= kStepsPerLaunch; ++step) {
    const Generation<Real>& from = step % 2 == 1 ? problem.even : problem.odd;
    const Generation<Real>& to = step % 2 == 1 ? problem.odd : problem.even;
    for (int slice = first; slice < last;) {
      const int begin = slice % ltrot;
      const int end = min(ltrot, begin + last - slice);
      const bool busy = march.step(from, to, problem.active[slice / ltrot], begin, end);
      if (busy && begin == 0 && threadIdx.x == 0) *problem.last_busy_step = step;
      slice += end - begin;
    }
    cooperative_groups::this_grid().sync();
    // An even step leaves the states where the host and the next launch look for them.
    if (step % 2 == 0 && *problem.last_busy_step < step) return;
    if constexpr (kPreconditioned) {
      precondition(problem, to);
      cooperative_groups::this_grid().sync();
    }
  }
}

template <class Real>
struct GenerationBuffers {
  GenerationBuffers(Backend& backend, const Operator<Real>& op, Index systems)
      : r(backend, systems * op.volume()),
        ar(backend, r.size()),
        ap(backend, r.size()),
        dots(backend, systems * std::max(op.ltrot, op.ndim)),
        states(backend, systems) {}

  Generation<Real> view() { return {r.data(), ar.data(), ap.data(), dots.data(), states.data()}; }

  Buffer<BasicComplex<Real>> r, ar, ap;
  Buffer<CrDots> dots;
  Buffer<CrState> states;
};

template <class Real>
struct Plan {
  void (*kernel)(Problem<Real>);
  int threads;
  Index shared_bytes;
  Index overflow_length;  // for each block
  int most_blocks;
};

template <bool kPreconditioned, class Real>
Plan<Real> plan_for(const Operator<Real>& op) {
  const int threads = whole_warps(std::max<Index>(op.longest_family, op.ndim / 2), kMostThreads);
  const auto bytes = [](int length) {
    return Index{kBlockVectors} * length * Index{sizeof(BasicComplex<Real>)};
  };
  Plan<Real> plan{iterate<Real, RegisterBonds<Real>, true, kPreconditioned>, threads,
                  bytes(RegisterBonds<Real>::vector_length(op.ndim)), 0, 0};
  if (!RegisterBonds<Real>::suits(op, threads) || plan.shared_bytes > shared_memory_limit()) {
    plan = {iterate<Real, TableBonds<Real>, true, kPreconditioned>, threads, bytes(op.ndim), 0, 0};
  }
  if (plan.shared_bytes > shared_memory_limit()) {
    plan = {iterate<Real, TableBonds<Real>, false, kPreconditioned>, threads, 0,
            Index{kBlockVectors} * op.ndim, 0};
  }
  allow_shared_memory(plan.kernel, plan.shared_bytes);
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&plan.most_blocks, plan.kernel, threads,
                                                      plan.shared_bytes));
  plan.most_blocks *= multiprocessors();
  return plan;
}

template <class Real>
class StreamingCr final : public CrIteration<Real> {
 public:
  StreamingCr(Backend& backend, const Operator<Real>& op, int systems_per_walker,
              TimePreconditioner preconditioner)
      : backend_(backend),
        op_(op),
        systems_per_walker_(systems_per_walker),
        preconditioner_(preconditioner),
        plan_(preconditioner.active() ? plan_for<true>(op) : plan_for<false>(op)),
        even_(backend, op, Index{op.walkers} * systems_per_walker),
        odd_(backend, op, even_.states.size()),
        p_(backend, even_.r.size()),
        active_(backend, even_.states.size() + 1),
        overflow_(backend, plan_.overflow_length * plan_.most_blocks) {}

  void run(double shift, const BasicComplex<Real>* residual, BasicComplex<Real>* x,
           std::span<CrState> states) override {
    even_.r.copy_from(residual);
    even_.ar.zero();
    even_.ap.zero();
    p_.zero();
    even_.states.upload(states);
    while (true) {
      // The first entry is the kernel's last busy step.
      std::vector<int> active{0};
      for (int s = 0; s < std::ssize(states); ++s) {
        if (!states[s].done) active.push_back(s);
      }
      if (active.size() == 1) return;
      backend_.copy(active_.data(), active.data(), active.size() * sizeof(int));
      launch(shift, x, static_cast<int>(active.size() - 1) * op_.ltrot);
      std::ranges::copy(even_.states.download(), states.begin());
    }
  }

 private:
  void launch(double shift, BasicComplex<Real>* x, int slices) {
    const int stretch = static_cast<int>(ceil_div(slices, plan_.most_blocks));
    Problem<Real> problem{
        op_,
        systems_per_walker_,
        preconditioner_,
        static_cast<Real>(shift),
        preconditioner_.active() ? static_cast<int>(ceil_div(op_.ndim, kSitesForWarp)) : op_.ltrot,
        even_.view(),
        odd_.view(),
        p_.data(),
        x,
        active_.data() + 1,
        slices,
        stretch,
        active_.data(),
        overflow_.data()};
    void* argument = &problem;
    check(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(plan_.kernel),
                                      ceil_div(slices, stretch), plan_.threads, &argument,
                                      plan_.shared_bytes));
  }

  Backend& backend_;
  Operator<Real> op_;
  int systems_per_walker_;
  TimePreconditioner preconditioner_;
  Plan<Real> plan_;
  GenerationBuffers<Real> even_;
  GenerationBuffers<Real> odd_;
  Buffer<BasicComplex<Real>> p_;
  Buffer<int> active_;
  Buffer<BasicComplex<Real>> overflow_;
};

}  // namespace

template <class Real>
std::unique_ptr<CrIteration<Real>> make_streaming_cr(Backend& backend, const Operator<Real>& op,
                                                     int systems_per_walker,
                                                     TimePreconditioner preconditioner) {
  return std::make_unique<StreamingCr<Real>>(backend, op, systems_per_walker, preconditioner);
}

template std::unique_ptr<CrIteration<float>> make_streaming_cr(Backend&, const Operator<float>&,
                                                               int, TimePreconditioner);
template std::unique_ptr<CrIteration<double>> make_streaming_cr(Backend&, const Operator<double>&,
                                                                int, TimePreconditioner);

}  // namespace dqmc::gpu
