// One population on the host: its walkers' weights and their family tree. With the ancestors'
// orbitals and the fields since then, that is all its state.
#pragma once

#include <span>
#include <vector>

#include "core/base/scalar.hpp"

namespace dqmc {

// A walker counts for value · e^log_scale. It is drawn in proportion to its guide, which is the
// modulus of that times its nearness to a node.
struct WalkerWeight {
  Complex value{1, 0};
  double log_scale = 0;
  double log_nearness = 0;
};

// Some walkers' weights, in units of their mean guide.
struct Census {
  explicit Census(std::span<const WalkerWeight> walkers);

  [[nodiscard]] bool is_alive() const { return std::isfinite(log_mean_guide); }
  // The comb: so many walkers at equal distances along the sum of the guides, in order.
  [[nodiscard]] std::vector<int> comb(int teeth, double uniform) const;
  // Of a walker that the comb has picked.
  [[nodiscard]] Complex picked_weight(int walker) const {
    return 1 / guides[walker] * weights[walker];
  }

  std::vector<Complex> weights;
  std::vector<double> guides;
  double log_mean_guide;
  double effective_walkers;
};

// For each walker of an unchanged number, the one that it is a copy of. Those that are picked stay
// in their places.
std::vector<int> places_after(const std::vector<int>& picked);

class Lineage {
 public:
  // All descend from one ancestor. It has room for so many slices since then, and remembers the
  // growth on so many legs.
  Lineage(int members, int slices, int legs);

  // The same for walkers whose paths agree up to this slice. At 0 it is the ancestor's number.
  [[nodiscard]] int branch(int walker, int slice) const {
    return branches_[Index{walker} * length_ + slice];
  }
  // For each walker, the first that has its branch there.
  [[nodiscard]] std::vector<int> eldest(int slice) const;
  [[nodiscard]] int ancestors() const;
  // The logarithm of the growth that the combs have taken out on the last legs.
  [[nodiscard]] double log_weight(int legs) const;

  // All walkers have gone their own ways over these slices, and are now combed.
  void descend(int first, int slices, const std::vector<int>& parents, double log_growth);
  // Those at this slice become the ancestors, numbered in the order of their eldest.
  void drop_before(int slice);

  void write(std::vector<double>& numbers) const;
  // From the front. False if they make no sense.
  bool read(std::span<const double>& numbers);

  std::vector<Complex> weights;  // after the last comb

 private:
  int length_;
  std::vector<int> branches_;
  std::vector<double> log_growths_;
};

}  // namespace dqmc
