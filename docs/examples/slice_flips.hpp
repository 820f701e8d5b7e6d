// A global move for a discrete field: it flips all values of one slice.
#pragma once

#include "core/field/discrete_values.hpp"
#include "core/sampler/determinant.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

// It is for fields whose whole weight is in the determinants, as at U > 0 away from half filling.
class SliceFlips final : public Update {
 public:
  [[nodiscard]] std::vector<std::string> moves() const override { return {"slice"}; }

  [[nodiscard]] Step bind(Walkers& walkers) const override {
    return [&walkers](const Sweep& sweep, Outcomes& outcomes) {
      apply(walkers, sweep.random, outcomes);
    };
  }

 private:
  static void apply(Walkers& walkers, RandomStream random, Outcomes& outcomes) {
    // A strand of its own keeps its random numbers apart from those of the other updates.
    random.strand = 1;
    DiscreteValues& field = walkers.discrete();
    const Index vertices = std::ssize(field.kind().vertices);
    const int ltrot = walkers.fermions().time.ltrot;
    std::vector<std::int8_t> values = field.values().download();
    const auto flip = [&](Index walker) {
      const auto l =
          static_cast<Index>(ltrot * random.uniform(Purpose::kMoveProposal, walker, 0).first);
      for (std::int8_t& value :
           std::span(values).subspan((walker * ltrot + l) * vertices, vertices))
        value = static_cast<std::int8_t>(-value);
    };

    const std::vector<double> before = walkers.determinant().action();
    for (Index w = 0; w < std::ssize(before); ++w) flip(w);
    field.values_to_change().upload(values);
    const std::vector<double> after = walkers.determinant().action();
    for (Index w = 0; w < std::ssize(before); ++w) {
      const bool accepted = accepts_move(random, w, 0, before[w] - after[w]);
      outcomes.add_move("slice", w, accepted);
      if (!accepted) flip(w);
    }
    field.values_to_change().upload(values);
  }
};

}  // namespace dqmc
