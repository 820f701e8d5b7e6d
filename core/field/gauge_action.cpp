#include "core/field/gauge_action.hpp"

#include <cmath>

#include "core/parallel/vectors.hpp"

namespace dqmc {
namespace {

std::vector<std::vector<Membership>> memberships_of(const Lattice& lattice) {
  std::vector<std::vector<Membership>> of_bond(lattice.bonds());
  for (int p = 0; p < lattice.plaquettes(); ++p) {
    for (int k = lattice.plaquette_begin[p]; k < lattice.plaquette_begin[p + 1]; ++k) {
      of_bond[lattice.plaquette_steps[k].bond].push_back({p, lattice.plaquette_steps[k].direction});
    }
  }
  return of_bond;
}

}  // namespace

GaugeAction::GaugeAction(const FieldSetting& setting, const GaugeParameters& parameters)
    : IntegratedAction(setting, setting.fermions.lattice.bonds()),
      lattice_(fermions_.lattice),
      parameters_(parameters),
      couplings_{4 / (parameters.j * fermions_.flavors() * fermions_.time.dtau),
                 fermions_.time.dtau * parameters.k * fermions_.flavors() / 2, parameters.compact},
      plaquette_begin_(backend_, lattice_.plaquette_begin),
      plaquette_steps_(backend_, lattice_.plaquette_steps),
      memberships_(backend_, memberships_of(lattice_)),
      geometry_{lattice_.bonds(),         lattice_.plaquettes(),   time().slices().count,
                plaquette_begin_.data(),  plaquette_steps_.data(), memberships_.begin.data(),
                memberships_.items.data()},
      sines_(backend_, Index{setting.walkers} * geometry_.ltrot * geometry_.plaquettes),
      slice_actions_(backend_, Index{setting.walkers} * geometry_.ltrot),
      moves_(setting, geometry_, couplings_, parameters.moving),
      earlier_(backend_, time(), setting.walkers, geometry_.bonds),
      later_(backend_, time(), setting.walkers, geometry_.bonds) {}

// The mass is the typical curvature that the fermions and the plaquettes give a slow mode. Without
// either, the floor keeps the constant mode's steps finite.
FreeAction GaugeAction::free_action() const {
  const double curvature = fermions_.time.dtau * fermions_.flavors() *
                           (0.5 * std::abs(parameters_.t) + std::abs(parameters_.k));
  return {couplings_.electric, curvature + 0.1 / time().ltrot};
}

// The flux that K favours (π if K is 0, as the fermions do) through every plaquette that still has
// a bond of its own when its turn comes.
std::vector<double> GaugeAction::background() const {
  const double flux = parameters_.k < 0 ? 0 : kPi;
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

// The fermions favour π flux about as much as a K of |t|/4 does.
Proposed GaugeAction::propose(const MoveRequest& move, const Buffer<double>& field,
                              Buffer<double>& proposal) {
  if (move.trials == 0)
    return {moves_.propose(move.kind, move.random, move.attempt, field, proposal)};
  const double of_fermions =
      fermions_.time.dtau * fermions_.flavors() / 2 * std::abs(parameters_.t) / 4;
  return moves_.wander(move, of_fermions, field, proposal);
}

std::vector<double> GaugeAction::value(const double* field) {
  backend_.for_teams(
      {slice_actions_.size(), geometry_.bonds},
      GaugeSliceAction{geometry_, couplings_, field, later_.fetch(Neighbour::kLater, field),
                       slice_actions_.data()});
  return sum_parts(slice_actions_, walkers(), time().ranks);
}

void GaugeAction::gradient(const double* field, double* out) {
  const double* before = earlier_.fetch(Neighbour::kEarlier, field);
  const double* after = later_.fetch(Neighbour::kLater, field, [&] {
    if (couplings_.magnetic != 0)
      backend_.for_elements(sines_.size(), PlaquetteSines{geometry_, field, sines_.data()});
  });
  backend_.for_elements(
      walkers() * field_length(),
      GaugeGradient{geometry_, couplings_, field, before, after, sines_.data(), out});
}

}  // namespace dqmc
