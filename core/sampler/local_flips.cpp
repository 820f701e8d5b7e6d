#include "core/sampler/local_flips.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "core/backend/matrix_kernels.hpp"
#include "core/backend/pivot_steps.hpp"
#include "core/field/continuous_values.hpp"
#include "core/sampler/exact_weight.hpp"
#include "core/sampler/local_kernels.hpp"
#include "core/sampler/spin_pass.hpp"

namespace dqmc {
namespace {

// Blocks of pivots that change G together. None cuts a vertex.
struct Group {
  Range pivots;
  std::vector<Range> blocks;
};

// The most pivots of a group, or 0 if each block is its own. Products of a block's rank are bound
// by memory, but a group adds work in proportion to its share of the matrix.
int group_size(int modes) {
  constexpr int kFewestModes = 384;
  constexpr int kManyModes = 4096;
  if (modes < kFewestModes) return 0;
  if (modes > kManyModes) return 8 * kLargestBlock;
  return kLargestBlock * std::min(static_cast<int>(ceil_div(modes, Index{4} * kLargestBlock)), 4);
}

// How one layer's vertices are decided.
struct LayerPlan {
  ActiveMatrices active;
  int most_steps = 0;
  Pivots pivots = Pivots::kSeveral;
  int first_vertex = 0;
  std::vector<Group> groups;
};

// Two if the field enters no others, and otherwise all.
ActiveMatrices matrices_of(const Fermions& fermions, const DiscreteField& field, int layer) {
  const int matrices = fermions.matrices();
  const Index length = Index{fermions.model_modes()} * matrices;
  std::set<int> entered;
  for (Index k = 0; k < length; ++k) {
    const ByState& own = field.log_factors[layer * length + k];
    if (abs2(own[1] - own[2]) > 0) entered.insert(static_cast<int>(k % matrices));
  }
  if (entered.size() != 2) return {0, 1, matrices};
  return {*entered.begin(), *entered.rbegin() - *entered.begin(), 2};
}

std::vector<LayerPlan> plan_layers(const Fermions& fermions, const DiscreteField& field,
                                   const SpinPlan* spins, int block_size) {
  std::vector<LayerPlan> plans(fermions.layers.of_fields.size());
  std::vector<std::vector<Range>> blocks(plans.size());
  std::vector<Vertex> vertices = field.vertices;
  if (spins != nullptr)
    vertices.insert(vertices.end(), spins->vertices.begin(), spins->vertices.end());
  for (const Vertex& vertex : vertices) {
    LayerPlan& plan = plans[vertex.layer];
    std::vector<Range>& own = blocks[vertex.layer];
    if (own.empty()) {
      plan.active = matrices_of(fermions, field, vertex.layer);
      plan.first_vertex = static_cast<int>(&vertex - vertices.data());
    }
    const int sharers = plan.active.count > 2 ? plan.active.count : 1;
    if (own.empty() || (own.back().count + vertex.pivots) * sharers > block_size)
      own.push_back({vertex.first, 0});
    own.back().count += vertex.pivots;
    plan.most_steps = std::max(plan.most_steps, vertex.pivots * sharers);
  }
  for (std::size_t layer = 0; layer < plans.size(); ++layer) {
    LayerPlan& plan = plans[layer];
    if (plan.most_steps == 1)
      plan.pivots =
          blocks[layer].front().count == fermions.modes() ? Pivots::kWhole : Pivots::kSingle;
    for (const Range block : blocks[layer]) {
      if (plan.groups.empty() ||
          plan.groups.back().pivots.count + block.count > group_size(fermions.modes()))
        plan.groups.push_back({{block.first, 0}, {}});
      plan.groups.back().pivots.count += block.count;
      plan.groups.back().blocks.push_back(block);
    }
  }
  return plans;
}

template <class Scalar>
class DelayedFlips {
 public:
  DelayedFlips(Walkers& walkers, FieldView<Scalar> field, const SpinPlan* spins)
      : backend_(walkers.setting().backend),
        profile_(walkers.setting().profile),
        field_(field),
        batch_{walkers.fermions().modes(), walkers.count() * field_.matrices},
        block_(std::min(backend_.pivot_block_size(), batch_.n)),
        plans_(plan_layers(walkers.fermions(), walkers.discrete().kind(), spins,
                           backend_.pivot_block_size())),
        weights_(backend_, Index{block_} * block_ * batch_.count),
        corners_(backend_, MatrixBatch{group_size(batch_.n), batch_.count}.elements()),
        taken_(backend_, batch_.columns()),
        steps_(backend_, batch_, std::max(block_, group_size(batch_.n))),
        flips_(backend_, walkers.count()),
        spin_flips_(backend_, spins != nullptr ? walkers.count() : 0) {}

  int* spin_flips() { return spin_flips_.data(); }
  // Each walker's share of `proposals` that it has accepted since the last call.
  std::vector<double> take_acceptances(double proposals, bool of_spins = false) {
    Buffer<int>& counts = of_spins ? spin_flips_ : flips_;
    std::vector<double> shares;
    for (const int flips : counts.download())
      shares.push_back(proposals > 0 ? flips / proposals : 1);
    counts.zero();
    acceptance_ = std::reduce(shares.begin(), shares.end()) / static_cast<double>(shares.size());
    return shares;
  }

  void update(RandomStream random, int l, int layer, Matrices<Scalar> green,
              const FlipOffers<Scalar>& offers = {}) {
    offers_ = offers;
    const LayerPlan& plan = plans_[layer];
    for (const Group& group : plan.groups) {
      const Block block{random, l, layer, group.pivots, 0, green};
      if (plan.pivots == Pivots::kWhole) return decide<Pivots::kWhole>(block);
      if (group.blocks.size() > 1) {
        update_group(block, group.blocks);
      } else {
        decide_part(block);
        apply(Elimination::kRankOne, block, weights_);
      }
    }
  }

 private:
  struct Block {
    RandomStream random;
    int l;
    int layer;
    Range pivots;
    int origin;  // the pivot in the first row of `green`
    Matrices<Scalar> green;
  };

  Matrices<Scalar> packed(Scalar* data, int rows, int columns) const {
    return Matrices<Scalar>::packed(data, batch_.count, rows, columns);
  }
  Matrices<std::uint8_t> taken_of(const Block& block) {
    return Matrices<std::uint8_t>::packed(taken_.data(), batch_.count, batch_.n, 1)
        .row_range(block.pivots.first, block.pivots.count);
  }

  // Calls work(own), where own(matrices) picks some of those that the layer enters, until all are
  // done.
  template <class Work>
  void for_active(const Block& block, double operations, double accesses, const char* phase,
                  const Work& work) {
    const ActiveMatrices active = plans_[block.layer].active;
    const bool takes_all = active.count == field_.matrices;
    profile_.time(phase, cost(block, operations, accesses), [&] {
      for (int k = 0; k < (takes_all ? 1 : active.count); ++k) {
        work([&](auto all) {
          return takes_all ? all : all.every(active.first + k * active.step, field_.matrices);
        });
      }
    });
  }

  // From the operations and accesses for each element of the matrices that the layer enters.
  [[nodiscard]] Cost cost(const Block& block, double operations, double accesses) const {
    const int count = batch_.count / field_.matrices * plans_[block.layer].active.count;
    return cost_of<Scalar>({block.green.rows, count}, operations, accesses);
  }
  static double share_of(const Block& block) { return 1.0 * block.pivots.count / block.green.rows; }

  void decide_part(const Block& block) {
    plans_[block.layer].pivots == Pivots::kSingle ? decide<Pivots::kSingle>(block)
                                                  : decide<Pivots::kSeveral>(block);
  }

  template <Pivots kPivots>
  void decide(const Block& block) {
    const LayerPlan& plan = plans_[block.layer];
    const int first = block.pivots.first;
    const int size = block.pivots.count;
    const auto launch = [&]<int kBlocks>() {
      const DecideVertices<Scalar, kBlocks, kPivots> kernel{
          field_,
          block.random,
          block.l,
          block.layer * batch_.n + first,
          first - block.origin,
          size,
          plan.first_vertex + first,
          plan.active,
          plan.most_steps,
          block.green,
          packed(weights_.data(), size, size),
          taken_of(block),
          (offers_.thresholds != nullptr ? spin_flips_ : flips_).data(),
          offers_};
      backend_.for_teams(kernel.launch(), kernel);
    };
    const double share = share_of(block);
    profile_.time("decisions", cost(block, 2 * size * share * share, 2 * share), [&] {
      plan.active.count == 2 ? launch.template operator()<2>() : launch.template operator()<1>();
    });
  }

  void apply(Elimination kind, const Block& block, Buffer<Scalar>& weights) {
    const int size = block.pivots.count;
    const double share = share_of(block);
    for_active(block, 2 * size * acceptance_ * (1 + share), 2 + share * share, "delayed updates",
               [&](const auto& own) {
                 steps_.apply({kind, own(block.green), block.pivots.first - block.origin,
                               own(packed(weights.data(), size, size)), own(taken_of(block))});
               });
  }

  void update_group(const Block& group, const std::vector<Range>& blocks) {
    const auto [first, size] = group.pivots;
    const Matrices<Scalar> in_green = group.green.row_range(first, size).column_range(first, size);
    const Matrices<Scalar> corner = packed(corners_.data(), size, size);
    const double share = share_of(group);
    for_active(group, 0, 2 * share * share, "delayed updates",
               [&](const auto& own) { copy_blocks(backend_, own(in_green), own(corner)); });
    for (const Range pivots : blocks) {
      const Block block{group.random, group.l, group.layer, pivots, first, corner};
      decide_part(block);
      apply(Elimination::kInverse, block, weights_);
    }
    apply(Elimination::kRankOne, group, corners_);
  }

  Backend& backend_;
  Profile& profile_;
  FieldView<Scalar> field_;
  MatrixBatch batch_;
  int block_;
  std::vector<LayerPlan> plans_;
  Buffer<Scalar> weights_;
  Buffer<Scalar> corners_;
  Buffer<std::uint8_t> taken_;
  PivotSteps<Scalar> steps_;
  Buffer<int> flips_;
  Buffer<int> spin_flips_;
  FlipOffers<Scalar> offers_;  // of the layer in hand
  double acceptance_ = 1;      // for the profile's count of operations
};

}  // namespace

LocalFlips::LocalFlips(const Fermions& fermions, const DiscreteField& field,
                       std::shared_ptr<const SpinPlan> spins)
    : proposals_(static_cast<double>(field.active_vertices()) * fermions.time.ltrot),
      spins_(std::move(spins)),
      spin_proposals_(spins_ ? static_cast<double>(spins_->vertices.size()) * fermions.time.ltrot
                             : 0) {}

std::vector<Statistic> LocalFlips::statistics() const {
  std::vector<Statistic> list{{kLocalAcceptance, "fraction of single flips accepted"}};
  if (spin_proposals_ > 0)
    list.push_back({kSpinAcceptance, "the same for Ising spins, where the fermions see them"});
  return list;
}

Update::Step LocalFlips::bind(Walkers& walkers) const {
  return bind_exact(walkers, [&]<class Scalar>(ExactWeight<Scalar>& weight) -> Step {
    const auto delayed =
        std::make_shared<DelayedFlips<Scalar>>(walkers, weight.discrete_view(), spins_.get());
    const auto spins =
        spins_ ? std::make_shared<SpinFlips<Scalar>>(walkers, weight.matrix(), *spins_) : nullptr;
    const auto spin_pass = spins && proposals_ == 0
                               ? SpinPass<Scalar>::make(walkers, weight.matrix(), *spins)
                               : nullptr;
    return [this, &weight, delayed, spins, spin_pass](const Sweep& sweep, Outcomes& outcomes) {
      const bool goes_up = weight.direction_of_updates(sweep) == Direction::kUp;
      const auto update = [&](int l, int layer, Matrices<Scalar> green) {
        const auto decide = [&](const FlipOffers<Scalar>& offers) {
          delayed->update(sweep.random, l, layer, green, offers);
        };
        if (spins && spins->drives(layer))
          return spins->update(sweep.random, l, layer, goes_up, decide);
        if (proposals_ > 0) decide({});
      };
      if (spins) spins->update_alone(sweep.random, goes_up);
      Pass<Scalar> pass{.at_layer = update};
      if (spin_pass)
        pass.across = [&](int from, int to, Matrices<Scalar> green) {
          spin_pass->cross(sweep.random, from, to, green, delayed->spin_flips());
        };
      weight.update_slices(sweep, pass, outcomes);
      outcomes[kLocalAcceptance] = outcomes[kAcceptance] = delayed->take_acceptances(proposals_);
      if (spin_proposals_ > 0)
        outcomes[kSpinAcceptance] = outcomes[kAcceptance] =
            delayed->take_acceptances(spin_proposals_, true);
    };
  });
}

void LocalFlips::warn_of_means(const EstimateOf& estimate, Warnings& warnings) const {
  constexpr double kLow = 0.05;
  const auto acceptance = estimate("local_acceptance");
  if (!acceptance || proposals_ == 0 || !(acceptance->mean < kLow)) return;
  warnings.push_back(fmt::format("the acceptance of single flips is only {:.3f}; lower time.dtau",
                                 acceptance->mean));
}

}  // namespace dqmc
