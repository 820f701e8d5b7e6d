#include "gpu/block_team.cuh"
#include "gpu/cr.hpp"

namespace dqmc::gpu {
namespace {

constexpr int kVectors = 6;
constexpr int kMostThreads = 512;

template <class Real>
Index shared_bytes(const Operator<Real>& op) {
  return kVectors * op.volume() * Index{sizeof(BasicComplex<Real>)};
}

template <class Real>
__global__ void __launch_bounds__(kMostThreads)
    solve_resident(Operator<Real> op, int systems_per_walker, TimePreconditioner preconditioner,
                   double shift, const BasicComplex<Real>* residuals, BasicComplex<Real>* solutions,
                   CrState* states) {
  CrState state = states[blockIdx.x];
  if (state.done) return;
  const BlockTeam team;
  const Index walker = blockIdx.x / systems_per_walker;
  const int volume = op.ndim * op.ltrot;
  const int last_slice = volume - op.ndim;
  BasicComplex<Real>* r = dynamic_shared_memory<BasicComplex<Real>>();
  BasicComplex<Real>* ar = r + volume;  // also the vector that B works on
  BasicComplex<Real>* ap = ar + volume;
  BasicComplex<Real>* p = ap + volume;
  BasicComplex<Real>* x = p + volume;
  BasicComplex<Real>* y = x + volume;
  const SliceVectors<BasicComplex<Real>> slices{ar, op.ltrot, 0, 1};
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
      const BasicComplex<Real> next = r[k < last_slice ? k + op.ndim : k - last_slice];
      ar[k] = k < last_slice ? next - ar[k] : next + ar[k];
      y[k] = ar[k] + shift * next;
    });
    team.sync();
    apply_slice(team, op, walker, {.adjoint = true}, slices);
    BasicCrDots<Real> own{};
    team.each(volume, [&](Index k) {
      const BasicComplex<Real> previous = y[k >= op.ndim ? k - op.ndim : k + last_slice];
      ar[k] = k < last_slice ? previous - ar[k] : previous + ar[k];
      if (!preconditioner.active()) own.add(r[k], ar[k], ap[k]);
    });
    if (preconditioner.active()) {
      team.sync();
      const SiteStretch<Real> stretch{preconditioner, op.ltrot, op.ndim, 0, op.ltrot};
      team.each(op.ndim, [&](Index site) { stretch.apply(ar + site, r + site, ap + site, own); });
    }
    dots = team.sum(own);
  }
  team.each(volume, [&](Index k) { solutions[first + k] = x[k]; });
  if (team.leads()) states[blockIdx.x] = state;
}

template <class Real>
class ResidentCr final : public CrIteration<Real> {
 public:
  ResidentCr(Backend& backend, const Operator<Real>& op, int systems_per_walker,
             TimePreconditioner preconditioner)
      : op_(op),
        systems_per_walker_(systems_per_walker),
        preconditioner_(preconditioner),
        states_(backend, Index{op.walkers} * systems_per_walker) {
    allow_shared_memory(solve_resident<Real>, shared_bytes(op));
  }

  void run(double shift, const BasicComplex<Real>* residual, BasicComplex<Real>* x,
           std::span<CrState> states) override {
    states_.upload(states);
    const int threads = whole_warps(Index{op_.ltrot} * op_.longest_family, kMostThreads);
    solve_resident<<<states_.size(), threads, shared_bytes(op_)>>>(
        op_, systems_per_walker_, preconditioner_, shift, residual, x, states_.data());
    check(cudaGetLastError());
    std::ranges::copy(states_.download(), states.begin());
  }

 private:
  Operator<Real> op_;
  int systems_per_walker_;
  TimePreconditioner preconditioner_;
  Buffer<CrState> states_;
};

}  // namespace

template <class Real>
bool resident_cr_fits(const Operator<Real>& op) {
  return shared_bytes(op) <= shared_memory_limit();
}

template <class Real>
std::unique_ptr<CrIteration<Real>> make_resident_cr(Backend& backend, const Operator<Real>& op,
                                                    int systems_per_walker,
                                                    TimePreconditioner preconditioner) {
  return std::make_unique<ResidentCr<Real>>(backend, op, systems_per_walker, preconditioner);
}

template bool resident_cr_fits(const Operator<float>&);
template bool resident_cr_fits(const Operator<double>&);
template std::unique_ptr<CrIteration<float>> make_resident_cr(Backend&, const Operator<float>&, int,
                                                              TimePreconditioner);
template std::unique_ptr<CrIteration<double>> make_resident_cr(Backend&, const Operator<double>&,
                                                               int, TimePreconditioner);

}  // namespace dqmc::gpu
