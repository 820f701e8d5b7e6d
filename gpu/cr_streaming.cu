// A persistent kernel. Each block marches along a stretch of τ and does a whole step on it: the
// vector updates, M†M and the products. With y = M r,
//
//   y_l = r_{l+1} − corner B_l r_l        (A r)_l = y_{l−1} − corner B_l† y_l
//
// so it recomputes r on one slice beyond each end of its stretch, from the last step's vectors.
// Those are double-buffered, which leaves one grid-wide barrier for each step. Every block then
// adds up the slices' products itself, and so knows α, β and whether to stop.
#include <cooperative_groups.h>

#include "gpu/cr.hpp"
#include "gpu/slice_bonds.cuh"

namespace dqmc::gpu {
namespace {

constexpr int kMostThreads = 512;
constexpr int kBlockVectors = 3;
// Between launches, solved systems give up their blocks.
constexpr int kStepsPerLaunch = 128;

// What one step writes and the next reads.
struct Generation {
  Complex* r;
  Complex* ar;
  Complex* ap;
  CrDots* dots;  // for each slice
  CrState* states;
};

struct Problem {
  SliceOperator<Complex> op;
  int systems_per_walker;
  Generation even;
  Generation odd;
  Complex* p;
  Complex* x;
  const int* active;  // the systems still being solved
  int slices;         // of all of them
  int stretch;        // for each block
  int* last_busy_step;
  Complex* overflow;  // the blocks' vectors, if shared memory is too small
};

template <class Bonds>
class March {
 public:
  __device__ __forceinline__ March(const Problem& problem, Complex* memory)
      : problem_(problem), op_(problem.op), bonds_(problem.op), work_(memory) {}

  // Slices [begin, end) of one system. False if it is solved.
  __device__ __forceinline__ bool step(const Generation& from, const Generation& to, Index system,
                                       int begin, int end) {
    CrState state = from.states[system];
    CrDots own{};
    team_.each(op_.ltrot, [&](Index l) { own += from.dots[system * op_.ltrot + l]; });
    team_.sync();
    const CrStep move = state.advance(team_.sum(own));
    if (begin == 0 && team_.leads()) to.states[system] = state;
    if (state.done) return false;

    const int length = Bonds::vector_length(op_.ndim);
    Complex* y = work_ + length;
    Complex* y_before = y + length;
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
          Complex p = problem_.p[k];
          Complex x = problem_.x[k];
          move.move_solution(moved.before, p, x);
          problem_.p[k] = p;
          problem_.x[k] = x;
          to.r[k] = moved.r;
          to.ap[k] = moved.ap;
        }
        Complex& value = work_[bonds_.slot(site)];
        y[site] = moved.r - op_.corner(l) * value;
        value = next == begin ? moved.r : y[site];
      });
      if (next > begin) {
        team_.sync();
        bonds_.apply(Form::kAdjoint, work_);
      }
      if (owns_next) bonds_.select(walker, next);
      if (next > begin) finish_slice(to, system, l, y_before, owns_next);
      Complex* const spare = y_before;
      y_before = y;
      y = spare;
    }
    return true;
  }

 private:
  struct Residual {
    Complex before;
    Complex r;
    Complex ap;
  };

  template <class Body>
  __device__ __forceinline__ void each_site(const Body& body) const {
    for (int site = static_cast<int>(threadIdx.x); site < op_.ndim;
         site += static_cast<int>(blockDim.x)) {
      body(site);
    }
  }

  static __device__ __forceinline__ Residual new_residual(const Generation& from, CrStep move,
                                                          Index k) {
    Residual result{from.r[k], from.r[k], from.ap[k]};
    move.move_residual(from.ar[k], result.ap, result.r);
    return result;
  }

  // With B† y_l in the work vector; leaves the next slice's r there.
  __device__ __forceinline__ void finish_slice(const Generation& to, Index system, int l,
                                               const Complex* y_before, bool goes_on) {
    const Index slice = system * op_.ltrot + l;
    CrDots own{};
    each_site([&](int site) {
      const Index k = slice * op_.ndim + site;
      Complex& value = work_[bonds_.slot(site)];
      const Complex ar = y_before[site] - op_.corner(l) * value;
      own.add(to.r[k], ar, to.ap[k]);
      if (goes_on) value = to.r[k + op_.ndim];
      to.ar[k] = ar;
    });
    const CrDots total = team_.sum(own);
    if (team_.leads()) to.dots[slice] = total;
  }

  const Problem& problem_;
  const SliceOperator<Complex>& op_;
  Bonds bonds_;
  Complex* work_;
  BlockTeam team_;
};

template <class Bonds, bool kShared>
__global__ void __launch_bounds__(kMostThreads) iterate(const __grid_constant__ Problem problem) {
  const int ltrot = problem.op.ltrot;
  March<Bonds> march(problem, kShared
                                  ? dynamic_shared_memory<Complex>()
                                  : problem.overflow + Index{kBlockVectors} * blockIdx.x *
                                                           Bonds::vector_length(problem.op.ndim));
  const int first = static_cast<int>(blockIdx.x) * problem.stretch;
  const int last = min(first + problem.stretch, problem.slices);
  for (int step = 1; step <= kStepsPerLaunch; ++step) {
    const Generation& from = step % 2 == 1 ? problem.even : problem.odd;
    const Generation& to = step % 2 == 1 ? problem.odd : problem.even;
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
  }
}

struct GenerationBuffers {
  GenerationBuffers(Backend& backend, const SliceOperator<Complex>& op, Index systems)
      : r(backend, systems * op.volume()),
        ar(backend, r.size()),
        ap(backend, r.size()),
        dots(backend, systems * op.ltrot),
        states(backend, systems) {}

  Generation view() { return {r.data(), ar.data(), ap.data(), dots.data(), states.data()}; }

  Buffer<Complex> r, ar, ap;
  Buffer<CrDots> dots;
  Buffer<CrState> states;
};

struct Plan {
  void (*kernel)(Problem);
  int threads;
  Index shared_bytes;
  Index overflow_length;  // for each block
  int most_blocks;
};

Plan plan_for(const SliceOperator<Complex>& op) {
  const int threads = whole_warps(std::max<Index>(op.longest_family, op.ndim / 2), kMostThreads);
  const auto bytes = [](int length) {
    return Index{kBlockVectors} * length * Index{sizeof(Complex)};
  };
  Plan plan{iterate<RegisterBonds, true>, threads, bytes(RegisterBonds::vector_length(op.ndim)), 0,
            0};
  if (!RegisterBonds::suits(op, threads) || plan.shared_bytes > shared_memory_limit()) {
    plan = {iterate<TableBonds, true>, threads, bytes(op.ndim), 0, 0};
  }
  if (plan.shared_bytes > shared_memory_limit()) {
    plan = {iterate<TableBonds, false>, threads, 0, Index{kBlockVectors} * op.ndim, 0};
  }
  allow_shared_memory(plan.kernel, plan.shared_bytes);
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&plan.most_blocks, plan.kernel, threads,
                                                      plan.shared_bytes));
  plan.most_blocks *= multiprocessors();
  return plan;
}

class StreamingCr final : public CrIteration {
 public:
  StreamingCr(Backend& backend, const SliceOperator<Complex>& op, int systems_per_walker)
      : backend_(backend),
        op_(op),
        systems_per_walker_(systems_per_walker),
        plan_(plan_for(op)),
        even_(backend, op, Index{op.walkers} * systems_per_walker),
        odd_(backend, op, even_.states.size()),
        p_(backend, even_.r.size()),
        active_(backend, even_.states.size() + 1),
        overflow_(backend, plan_.overflow_length * plan_.most_blocks) {}

  void run(const Complex* residual, Complex* x, std::span<CrState> states) override {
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
      launch(x, static_cast<int>(active.size() - 1) * op_.ltrot);
      std::ranges::copy(even_.states.download(), states.begin());
    }
  }

 private:
  void launch(Complex* x, int slices) {
    const int stretch = static_cast<int>(ceil_div(slices, plan_.most_blocks));
    Problem problem{op_,
                    systems_per_walker_,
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
  SliceOperator<Complex> op_;
  int systems_per_walker_;
  Plan plan_;
  GenerationBuffers even_;
  GenerationBuffers odd_;
  Buffer<Complex> p_;
  Buffer<int> active_;
  Buffer<Complex> overflow_;
};

}  // namespace

std::unique_ptr<CrIteration> make_streaming_cr(Backend& backend, const SliceOperator<Complex>& op,
                                               int systems_per_walker) {
  return std::make_unique<StreamingCr>(backend, op, systems_per_walker);
}

}  // namespace dqmc::gpu
