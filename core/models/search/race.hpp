// Compares trial states by their energies after short projections. Each such energy lies above the
// ground state's, so the lowest is the best.
#pragma once

#include <deque>
#include <string>

#include "core/models/search/trial_search.hpp"

namespace dqmc {

class Race {
 public:
  // `scale` is a typical hopping, and the grids are a short and a long projection.
  Race(const Projector& projector, std::array<TimeGrid, 2> grids, double scale, int sites)
      : projector_(projector), grids_(grids), scale_(scale), sites_(sites) {}

  struct Entrant {
    std::optional<ChosenTrial> trial;  // empty for the usual one
    std::string name;                  // for messages
    bool is_protected;
  };
  // Returns its number.
  int enter(Entrant entrant);
  [[nodiscard]] int size() const { return static_cast<int>(lanes_.size()); }
  [[nodiscard]] const Entrant& entrant(int number) const { return lanes_[number].entrant; }

  // Samples those that may be the lowest until one is, or the rest lie as low to within a
  // tolerance. Of equals it takes one with a protected sign, and then the earliest.
  int leader();
  // If a rival of that leader may still be lower by more than the tolerance: which, and why.
  [[nodiscard]] std::optional<std::string> doubt() const { return doubt_; }

  // In the energy of a site.
  [[nodiscard]] double tolerance() const { return 1e-3 * scale_; }

 private:
  struct Lane {
    Entrant entrant;
    std::array<Projection, 2> projections;
    std::array<ProjectedEnergy, 2> energies;
  };

  // Leaves those that may lie within `margin` of the lowest, once errors are below `precision`.
  void thin_out(std::vector<int>& field, int length, double margin, double precision);
  void note_doubt(const std::vector<int>& field, int length, int leader);

  const Projector& projector_;
  std::array<TimeGrid, 2> grids_;
  double scale_;
  int sites_;
  std::deque<Lane> lanes_;
  std::optional<std::string> doubt_;
};

}  // namespace dqmc
