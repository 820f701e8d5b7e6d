#include "core/sampler/pseudofermions.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/base/error.hpp"
#include "core/sampler/square_root.hpp"

namespace dqmc {
namespace {

// The systems take up the strands, so each further field of noise has a key of its own.
void take_next_key(RandomStream& random) {
  constexpr std::uint64_t kOddStride = 0x9E6C63D0676A9A99;
  random.seed += kOddStride;
}

// The checkerboard's CR is far faster than the dense one. Any function of the field is a valid
// force, and this one adds about volume · U · (t dτ)⁴ / 30 to the variance of ΔH.
bool checkerboard_may_guide(const Fermions& fermions, const SolverOptions& solver) {
  constexpr double kMostMismatch = 2;
  double mismatch = 0;
  for (int i = 0; i < std::ssize(fermions.lattice.interaction); ++i)
    mismatch += fermions.coupling_at(i) * fermions.time.ltrot;
  mismatch *= std::pow(fermions.lattice.hopping_bound() * fermions.time.dtau / 4, 4);
  return fermions.layers.exact_hopping && mismatch <= kMostMismatch &&
         SolveGoal::of(solver, solver.force_tolerance).mixed;
}

// Free fermions have no eigenvalue of M†M below (π/ltrot)². A weight that a symmetry keeps positive
// repels them from 0, so that they hardly ever get below a thousandth of that.
std::vector<RootFactor> root_factors(const Fermions& fermions) {
  constexpr double kMarginBelow = 1e-3;
  constexpr double kMarginAbove = 2;
  constexpr double kError = 1e-5;
  return factors_of_square_root(kMarginBelow * abs2(kPi / fermions.time.ltrot),
                                kMarginAbove * abs2(1 + std::exp(fermions.growth)), kError);
}

int systems_of(const Fermions& fermions) {
  return fermions.copies() % 2 == 0 ? fermions.copies() / 2 : fermions.copies();
}

}  // namespace

Pseudofermions::Pseudofermions(Walkers& walkers)
    : backend_(walkers.setting().backend),
      profile_(walkers.setting().profile),
      system_(walkers.linear_system()),
      operator_(backend_, system_.matrix, system_.time, systems_of(walkers.fermions())),
      settings_(walkers.setting().algorithm.solver),
      mass_(walkers.setting().algorithm.sampler.hasenbusch_mass.value_or(0) *
            walkers.fermions().time.dtau),
      solver_(backend_, operator_, preconditioner_of(settings_, walkers.fermions())),
      walker_dot_(backend_, walkers.count(), system_.time.ranks),
      system_dot_(backend_, operator_.systems(), system_.time.ranks),
      takes_root_(walkers.fermions().copies() % 2 != 0),
      x_(backend_, operator_.size()),
      noise_(backend_, takes_root_ ? x_.size() : 0),
      one_gradient_(backend_, takes_root_ ? walkers.continuous().values().size() : 0) {
  const double split = mass_ > 0 ? mass_ * mass_ : HUGE_VAL;
  const auto add = [&](double shift, double gap) {
    const bool is_heavy = shift >= split && !factors_.empty();
    factors_.push_back(
        {is_heavy ? Weight::kHeavy : Weight::kLight, shift, gap, {backend_, x_.size()}});
  };
  if (takes_root_) {
    for (const auto [low, high] : root_factors(walkers.fermions())) add(low, high - low);
  } else {
    add(0, split);
    if (mass_ > 0) add(split, HUGE_VAL);
  }
  if (!checkerboard_may_guide(walkers.fermions(), settings_)) return;
  rough_operator_.emplace(backend_, system_.matrix, system_.time, operator_.systems_per_walker(),
                          true);
  rough_solver_.emplace(backend_, *rough_operator_,
                        preconditioner_of(settings_, walkers.fermions()));
}

std::vector<double> Pseudofermions::products(const Buffer<Complex>& a, const Buffer<Complex>& b) {
  return walker_dot_(a.size() / system_.op().walkers, a.data(), b.data());
}

std::vector<double> Pseudofermions::with_norms(std::vector<double> action) {
  for (const Factor& factor : factors_) {
    if (std::isinf(factor.gap)) continue;
    const std::vector<double> b_b = products(factor.b, factor.b);
    for (std::size_t w = 0; w < action.size(); ++w) action[w] += b_b[w] / factor.gap;
  }
  return action;
}

// With ⟨|η|²⟩ = 1.
void Pseudofermions::draw(RandomStream random, Purpose purpose, Buffer<Complex>& noise) {
  const SliceOperator<Complex>& op = system_.op();
  draw_normal(backend_, op.walkers,
              {random, purpose, 2 * op.volume(), std::sqrt(0.5), as_reals(noise.data()),
               Index{2} * op.ndim * system_.time.slices().first, operator_.systems_per_walker()});
}

std::vector<double> Pseudofermions::refresh(RandomStream random, Purpose purpose,
                                            const Buffer<double>& start) {
  tallies_.assign(system_.op().walkers, {});
  system_.write(start.data());
  if (!takes_root_) return refresh_whole(random, purpose, start.data());
  for (Factor& factor : factors_) refresh_ratio(random, purpose, start.data(), factor);
  return action_at_end(start);
}

// With u of the covariance M†M + low, and w of the covariance gap, b is the part of u that is
// independent of u + w. That is gap · x − w, where x = (M†M + high)⁻¹(u + w).
void Pseudofermions::refresh_ratio(RandomStream& random, Purpose purpose, const double* field,
                                   Factor& factor) {
  take_next_key(random);
  draw(random, purpose, noise_);
  operator_.apply(Form::kAdjoint, noise_.data(), factor.b.data());
  for (const double variance : {factor.shift, factor.gap}) {
    take_next_key(random);
    draw(random, purpose, noise_);
    backend_.for_elements(x_.size(),
                          Combine{1, factor.b.data(), std::sqrt(variance), noise_.data()});
  }
  solve(solver_, factor, factor.shift + factor.gap, field, settings_.tolerance);
  backend_.for_elements(x_.size(),
                        Combine{factor.gap, x_.data(), -std::sqrt(factor.gap), noise_.data()});
  factor.b.copy_from(x_.data());
}

// The light b is M†η, so its action is |η|². With a mass, the heavy b is M†η + m η′, and the light
// one takes the part of η that is independent of it: η − M x, for the heavy solution x.
std::vector<double> Pseudofermions::refresh_whole(RandomStream random, Purpose purpose,
                                                  const double* field) {
  Buffer<Complex>& eta = factors_.front().b;
  draw(random, purpose, eta);
  std::vector<double> action(tallies_.size());
  if (is_split()) {
    Factor& heavy = factors_.back();
    operator_.apply(Form::kAdjoint, eta.data(), heavy.b.data());
    draw(random,
         purpose == Purpose::kPseudofermion ? Purpose::kHeavyNoise : Purpose::kMoveHeavyNoise, x_);
    backend_.for_elements(x_.size(), Combine{1, heavy.b.data(), mass_, x_.data()});
    solve(solver_, heavy, heavy.shift, field, settings_.tolerance);
    action = products(heavy.b, x_);
    backend_.for_elements(x_.size(), Combine{1, eta.data(), -1, solver_.m_x()});
  }
  std::ranges::transform(action, products(eta, eta), action.begin(), std::plus());
  operator_.apply(Form::kAdjoint, eta.data(), x_.data());
  eta.copy_from(x_.data());
  return with_norms(std::move(action));
}

// Next to a zero of det M, x is so large that rounding alone can exceed the tolerance. The action
// there is huge, so that proposal is rejected, as is one that its force has flung far out. Any
// other failure is the user's to know.
void Pseudofermions::solve(CrSolver& solver, const Factor& factor, double shift,
                           const double* field, double tolerance) {
  constexpr double kSingularGrowth = 1e3;
  const bool heavy = factor.weight == Weight::kHeavy;
  const Complex* b = factor.b.data();
  system_.write(field);
  SolveGoal goal = SolveGoal::of(settings_, tolerance);
  goal.shift = shift;
  std::vector<SolveReport> reports;
  profile_.time(heavy ? "CR of the heavy factor" : "CR",
                [&] { reports = solver.solve(b, x_.data(), goal); });
  const int systems = operator_.systems_per_walker();
  for (int s = 0; s < std::ssize(reports) && !heavy; ++s) {
    tallies_[s / systems].iterations += static_cast<double>(reports[s].iterations) / systems;
  }
  if (std::ranges::all_of(reports, &SolveReport::converged)) return;

  const auto x_x = system_dot_(system_.op().volume(), x_.data(), x_.data());
  const auto b_b = system_dot_(system_.op().volume(), b, b);
  for (int s = 0; s < std::ssize(reports); ++s) {
    SolveTally& tally = tallies_[s / systems];
    if (reports[s].converged || tally.singular) continue;
    tally.singular = x_x[s] > kSingularGrowth * kSingularGrowth * b_b[s] ||
                     system_.walkers.continuous().own_action().has_run_away(field, s / systems);
    if (!tally.singular) throw SolveError(explain_failure(reports[s], goal));
  }
}

std::vector<double> Pseudofermions::action_at_end(const Buffer<double>& end) {
  const double* field = end.data();
  std::vector<double> result(tallies_.size());
  for (const Factor& factor : factors_) {
    solve(solver_, factor, factor.shift, field, settings_.tolerance);
    std::ranges::transform(result, products(factor.b, x_), result.begin(), std::plus());
  }
  for (std::size_t w = 0; w < result.size(); ++w) {
    if (tallies_[w].singular) result[w] = HUGE_VAL;
  }
  return with_norms(std::move(result));
}

void Pseudofermions::gradient(Weight weight, const double* field, double* out) {
  const Index length = x_.size() / system_.op().walkers;
  CrSolver& solver = rough_solver_ ? *rough_solver_ : solver_;
  bool is_first = true;
  for (Factor& factor : factors_) {
    if (factor.weight != weight) continue;
    // The rest of a lost trajectory needs no solves.
    for (Index w = 0; w < std::ssize(tallies_); ++w) {
      if (tallies_[w].singular)
        backend_.zero(factor.b.data() + w * length, length * sizeof(Complex));
    }
    solve(solver, factor, factor.shift, field, settings_.force_tolerance);
    system_.coupling->pseudofermion_gradient(operator_, x_.data(), solver.m_x(),
                                             is_first ? out : one_gradient_.data());
    if (!std::exchange(is_first, false))
      backend_.for_elements(one_gradient_.size(),
                            CopyLines{one_gradient_.size(), one_gradient_.data(), 0, out, 0, true});
  }
}

}  // namespace dqmc
