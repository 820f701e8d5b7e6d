#include "core/model/u1_gauge.hpp"

#include <algorithm>
#include <cmath>

#include "core/solver/fermion_kernels.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {
namespace {

enum MoveKind : std::uint8_t { kReflection, kBondWinding, kSiteWinding };

int pick(double uniform, int count) { return static_cast<int>(uniform * count); }

}  // namespace

FermionMatrix<Complex> gauge_fermion_matrix(Backend& backend, const Config& config, int walkers) {
  return {backend,           config.lattice, config.time.dtau,
          config.time.ltrot, walkers,        {.on_bonds = true, .on_sites = false}};
}

// The field has no effect on how far a slice can stretch a vector, so the accuracy is known ahead.
StabilizationConfig gauge_stabilization(const Config& config) {
  constexpr double kAimedLogCondition = 9.7;
  constexpr double kLogConditionOfQr = 14;
  const int ltrot = config.time.ltrot;
  const int interval = config.stabilization.interval.value_or(
      safe_interval(config.growth(), ltrot, kAimedLogCondition));
  const bool qr_holds = 2 * config.growth() * std::min(interval, ltrot) <= kLogConditionOfQr;
  return {config.stabilization.method.value_or(qr_holds ? Stabilization::kQr
                                                        : Stabilization::kJacobiSvd),
          interval};
}

U1Gauge::Memberships U1Gauge::memberships_of(const Lattice& lattice) {
  std::vector<std::vector<Membership>> of_bond(lattice.bonds());
  for (int p = 0; p < lattice.plaquettes(); ++p) {
    for (int k = lattice.plaquette_begin[p]; k < lattice.plaquette_begin[p + 1]; ++k) {
      of_bond[lattice.plaquette_steps[k].bond].push_back({p, lattice.plaquette_steps[k].direction});
    }
  }
  Memberships result;
  for (const auto& members : of_bond) {
    result.list.insert(result.list.end(), members.begin(), members.end());
    result.begin.push_back(static_cast<int>(result.list.size()));
  }
  return result;
}

U1Gauge::U1Gauge(Backend& backend, const Config& config, int walkers)
    : U1Gauge(backend, config, walkers, memberships_of(config.lattice)) {}

U1Gauge::U1Gauge(Backend& backend, const Config& config, int walkers,
                 const Memberships& memberships)
    : backend_(backend),
      lattice_(config.lattice),
      model_(config.model),
      dtau_(config.time.dtau),
      couplings_{4 / (model_.j * model_.flavors * dtau_), dtau_ * model_.k * model_.flavors / 2,
                 model_.compact},
      matrix_(gauge_fermion_matrix(backend, config, walkers)),
      plaquette_begin_(backend, lattice_.plaquette_begin),
      plaquette_steps_(backend, lattice_.plaquette_steps),
      membership_begin_(backend, memberships.begin),
      memberships_(backend, memberships.list),
      geometry_{lattice_.bonds(),        lattice_.plaquettes(),   config.time.ltrot,
                plaquette_begin_.data(), plaquette_steps_.data(), membership_begin_.data(),
                memberships_.data()},
      phase_gradient_(backend, matrix_.zep().size()),
      sines_(backend, Index{walkers} * geometry_.ltrot * geometry_.plaquettes),
      actions_(backend, walkers),
      moves_(backend, walkers) {}

// The mass is the typical curvature that the fermions and the plaquettes give a slow mode. Without
// either, the floor keeps the constant mode's steps finite.
FreeAction U1Gauge::free_action() const {
  const double curvature = dtau_ * model_.flavors * (0.5 * std::abs(model_.t) + std::abs(model_.k));
  return {couplings_.electric, curvature + 0.1 / geometry_.ltrot};
}

// The flux that K favours (π if K is 0, as the fermions do) through every plaquette that still has
// a bond of its own when its turn comes.
std::vector<double> U1Gauge::background() const {
  const double flux = model_.k < 0 ? 0 : kPi;
  std::vector<double> angles(lattice_.bonds());
  std::vector<bool> fixed(lattice_.bonds());
  for (int p = 0; p < lattice_.plaquettes(); ++p) {
    double curl = 0;
    Step free_step;
    for (int k = lattice_.plaquette_begin[p]; k < lattice_.plaquette_begin[p + 1]; ++k) {
      const Step step = lattice_.plaquette_steps[k];
      curl += step.direction * angles[step.bond];
      if (!fixed[step.bond]) free_step = step;
      fixed[step.bond] = true;
    }
    angles[free_step.bond] += free_step.direction * std::remainder(flux - curl, 2 * kPi);
  }
  return angles;
}

void U1Gauge::set_operator(const double* field) {
  backend_.for_elements(matrix_.zep().size(), AnglesToPhases{field, matrix_.zep().data()});
}

std::vector<double> U1Gauge::action(const double* field) {
  backend_.for_teams({actions_.size(), field_length()},
                     GaugeAction{geometry_, couplings_, field, actions_.data()});
  return actions_.download();
}

const double* U1Gauge::plaquette_sines(const double* field) {
  backend_.for_elements(sines_.size(), PlaquetteSines{geometry_, field, sines_.data()});
  return sines_.data();
}

void U1Gauge::action_gradient(const double* field, double* gradient) {
  backend_.for_elements(phase_gradient_.size(), GaugeGradient{geometry_, couplings_, field,
                                                              plaquette_sines(field), gradient});
}

void U1Gauge::fermion_gradient(const Complex* x, double* gradient) {
  const PhaseGradient kernel{op(), pseudofermions(), x, phase_gradient_.data()};
  backend_.for_teams(kernel.launch(), kernel);
  backend_.for_elements(phase_gradient_.size(),
                        PhaseChainRule{op().zep, phase_gradient_.data(), gradient});
}

void U1Gauge::propose(int kind, RandomStream random, int attempt, const double* field,
                      double* proposal) {
  std::vector<GaugeMove> moves(moves_.size());
  for (Index w = 0; w < moves_.size(); ++w) {
    const auto [place, coin] = random.uniform(Purpose::kMoveProposal, w, Index{2} * attempt);
    const auto [start, length] = random.uniform(Purpose::kMoveProposal, w, Index{2} * attempt + 1);
    const int side = coin < 0.5 ? 1 : -1;
    const bool at_site = kind == kReflection ? side > 0 : kind == kSiteWinding;
    // The gentlest ramp is the likeliest to be accepted, so half of them span all of τ.
    const double span = kind == kReflection ? length : std::min(2 * length, 1 - 1e-9);
    moves[w] = {.bond = at_site ? -1 : pick(place, lattice_.bonds()),
                .site = at_site ? pick(place, lattice_.ndim) : -1,
                .start = pick(start, geometry_.ltrot),
                .length = 2 + pick(span, geometry_.ltrot - 1),
                .turns = kind == kReflection ? 0 : side};
  }
  moves_.upload(moves);
  backend_.for_elements(phase_gradient_.size(),
                        ProposeGaugeMove{geometry_, op().l_bonds, moves_.data(), field, proposal});
}

}  // namespace dqmc
