#include "gpu/block_team.cuh"
#include "gpu/cr.hpp"

namespace dqmc::gpu {
namespace {

constexpr int kVectors = 6;
constexpr int kMostThreads = 512;

Index shared_bytes(const SliceOperator<Complex>& op) {
  return kVectors * op.volume() * Index{sizeof(Complex)};
}

__global__ void __launch_bounds__(kMostThreads)
    solve_resident(SliceOperator<Complex> op, int systems_per_walker, const Complex* residuals,
                   Complex* solutions, CrState* states) {
  CrState state = states[blockIdx.x];
  if (state.done) return;
  const BlockTeam team;
  const Index walker = blockIdx.x / systems_per_walker;
  const int volume = op.ndim * op.ltrot;
  const int last_slice = volume - op.ndim;
  Complex* r = dynamic_shared_memory<Complex>();
  Complex* ar = r + volume;  // also the vector that B works on
  Complex* ap = ar + volume;
  Complex* p = ap + volume;
  Complex* x = p + volume;
  Complex* y = x + volume;
  const SliceVectors<Complex> slices{ar, op.ltrot, 0, 1};
  const Index first = Index{blockIdx.x} * volume;
  team.each(volume, [&](Index k) {
    r[k] = residuals[first + k];
    x[k] = solutions[first + k];
    ar[k] = ap[k] = p[k] = {};
  });

  CrDots dots{};
  for (CrStep step = state.advance(dots); !state.done; step = state.advance(dots)) {
    team.each(volume, [&](Index k) {
      step.move_solution(r[k], p[k], x[k]);
      step.move_residual(ar[k], ap[k], r[k]);
      ar[k] = r[k];
    });
    team.sync();
    apply_slice(team, op, walker, {}, slices);
    team.each(volume, [&](Index k) {
      y[k] = ar[k] = k < last_slice ? r[k + op.ndim] - ar[k] : r[k - last_slice] + ar[k];
    });
    team.sync();
    apply_slice(team, op, walker, {.adjoint = true}, slices);
    CrDots own{};
    team.each(volume, [&](Index k) {
      const Complex previous = y[k >= op.ndim ? k - op.ndim : k + last_slice];
      ar[k] = k < last_slice ? previous - ar[k] : previous + ar[k];
      own.add(r[k], ar[k], ap[k]);
    });
    dots = team.sum(own);
  }
  team.each(volume, [&](Index k) { solutions[first + k] = x[k]; });
  if (team.leads()) states[blockIdx.x] = state;
}

class ResidentCr final : public CrIteration {
 public:
  ResidentCr(Backend& backend, const SliceOperator<Complex>& op, int systems_per_walker)
      : op_(op),
        systems_per_walker_(systems_per_walker),
        states_(backend, Index{op.walkers} * systems_per_walker) {
    allow_shared_memory(solve_resident, shared_bytes(op));
  }

  void run(const Complex* residual, Complex* x, std::span<CrState> states) override {
    states_.upload(states);
    const int threads = whole_warps(Index{op_.ltrot} * op_.longest_family, kMostThreads);
    solve_resident<<<states_.size(), threads, shared_bytes(op_)>>>(op_, systems_per_walker_,
                                                                   residual, x, states_.data());
    check(cudaGetLastError());
    std::ranges::copy(states_.download(), states.begin());
  }

 private:
  SliceOperator<Complex> op_;
  int systems_per_walker_;
  Buffer<CrState> states_;
};

}  // namespace

bool resident_cr_fits(const SliceOperator<Complex>& op) {
  return shared_bytes(op) <= shared_memory_limit();
}

std::unique_ptr<CrIteration> make_resident_cr(Backend& backend, const SliceOperator<Complex>& op,
                                              int systems_per_walker) {
  return std::make_unique<ResidentCr>(backend, op, systems_per_walker);
}

}  // namespace dqmc::gpu
