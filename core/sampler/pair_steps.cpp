#include "core/sampler/pair_steps.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace dqmc {
namespace {

class Pairing {
 public:
  explicit Pairing(int modes) : pair_of_(modes, kAlone) {}

  // Whether they now share a pair.
  bool join(int i, int j) {
    if (pair_of_[i] != kAlone || pair_of_[j] != kAlone) return pair_of_[i] == pair_of_[j];
    pair_of_[i] = pair_of_[j] = static_cast<int>(pairs_.size());
    pairs_.push_back({i, j});
    return true;
  }
  const std::vector<Bond>& completed() {
    std::vector<int> alone;
    for (int mode = 0; mode < std::ssize(pair_of_); ++mode) {
      if (pair_of_[mode] == kAlone) alone.push_back(mode);
    }
    for (std::size_t k = 0; k < alone.size(); k += 2)
      join(alone[k], alone[std::min(k + 1, alone.size() - 1)]);
    return pairs_;
  }
  [[nodiscard]] int pair_of(int mode) const { return pair_of_[mode]; }

 private:
  static constexpr int kAlone = -1;

  std::vector<int> pair_of_;
  std::vector<Bond> pairs_;
};

template <class Scalar>
TwoByTwo<Scalar> matrix_of_gate(Givens gate, int turn) {
  const auto c = from_real<Scalar>(gate.c);
  const Scalar s = narrowed<Scalar>(turn < 0 ? -gate.s : gate.s);
  return {c, s, turn != 0 ? -conj(s) : conj(s), c};
}

}  // namespace

template <class Scalar>
std::optional<PairSteps<Scalar>> pair_steps(std::span<const Stage> stages, const FixedGates& gates,
                                            int modes, std::span<const Range> layers,
                                            const std::vector<std::vector<LayerPivot>>& pivots) {
  if (gates.of_variant.empty() || std::ranges::count(stages, Stage::kDense, &Stage::layer) > 0)
    return {};
  PairSteps<Scalar> all;
  for (std::size_t k = 0; k < stages.size(); ++k) {
    const auto [begin, end, turn, own_layer] = stages[k];
    // A layer's last rotation, its diagonal and the way back are one step.
    const int layer = turn > 0 ? stages[k + 1].layer : own_layer;
    if (turn > 0 && layer >= 0) k += 2;
    if (layer < 0 && begin == end) continue;
    const auto [first, count] = layer >= 0 ? layers[layer] : Range{};
    Pairing pairing(modes);
    for (int gate = begin; gate < end; ++gate)
      pairing.join(gates.modes[gate].i, gates.modes[gate].j);
    for (int vertex = first; vertex < first + count; ++vertex) {
      std::set<int> own;
      for (const LayerPivot& pivot : pivots[vertex]) own.insert(pivot.diagonal % modes);
      if (own.empty() || own.size() > 2 ||
          (own.size() == 2 && !pairing.join(*own.begin(), *own.rbegin())))
        return {};
    }
    const std::vector<Bond>& pairs = pairing.completed();
    const std::size_t start = all.pairs.size();
    for (const Bond pair : pairs) all.pairs.push_back({pair, layer, -1});
    for (int vertex = first; vertex < first + count; ++vertex) {
      StepPair& own = all.pairs[start + pairing.pair_of(pivots[vertex].front().diagonal % modes)];
      if (std::exchange(own.vertex, vertex) >= 0) return {};
    }
    for (const std::vector<Givens>& own : gates.of_variant) {
      for (int gate = begin; gate < begin + std::ssize(pairs); ++gate)
        all.gates.push_back(matrix_of_gate<Scalar>(gate < end ? own[gate] : Givens{}, turn));
    }
  }
  return all;
}

template std::optional<PairSteps<double>> pair_steps(std::span<const Stage>, const FixedGates&, int,
                                                     std::span<const Range>,
                                                     const std::vector<std::vector<LayerPivot>>&);
template std::optional<PairSteps<Complex>> pair_steps(std::span<const Stage>, const FixedGates&,
                                                      int, std::span<const Range>,
                                                      const std::vector<std::vector<LayerPivot>>&);

}  // namespace dqmc
