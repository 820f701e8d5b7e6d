#include "core/sampler/global_moves.hpp"

#include <fmt/format.h>

#include "core/backend/vector_kernels.hpp"
#include "core/field/continuous_values.hpp"
#include "core/sampler/fermion_weight.hpp"

namespace dqmc {

MoveMaker::MoveMaker(Walkers& walkers, int field)
    : walkers_(walkers),
      number_(field),
      field_(walkers.continuous(field)),
      proposal_(walkers.setting().backend, 0),
      accepted_(walkers.setting().backend, walkers.count()) {}

FermionWeight& MoveMaker::weight() {
  return walkers_.weight_of(
      number_,
      walkers_.has_discrete() || walkers_.setting().algorithm.sampler.moves_by_determinant());
}

std::vector<double> MoveMaker::with_own_action(std::vector<double> action,
                                               const Buffer<double>& field) {
  std::ranges::transform(action, field_.own_action().value(field.data()), action.begin(),
                         std::plus());
  return action;
}

void MoveMaker::begin(RandomStream random) {
  const Buffer<double>& values = field_.values();
  proposal_.resize(values.size());
  actions_ = with_own_action(weight().refresh(random, Purpose::kMovePseudofermion, values), values);
}

MoveMaker::Result MoveMaker::make(const MoveRequest& move) {
  return make(move, [&](Buffer<double>& proposal) {
    return field_.own_action().propose(move, field_.values(), proposal);
  });
}

MoveMaker::Result MoveMaker::make(const MoveRequest& move,
                                  const std::function<Proposed(Buffer<double>&)>& propose) {
  const auto [log_bias, trials] = propose(proposal_);
  const std::vector<double> proposed =
      with_own_action(weight().action_of_proposal(proposal_), proposal_);
  std::vector<int> accepted(actions_.size());
  for (Index w = 0; w < std::ssize(actions_); ++w) {
    if (!accepts_move(move.random, w, move.attempt, actions_[w] - proposed[w] + log_bias[w]))
      continue;
    accepted[w] = 1;
    actions_[w] = proposed[w];
  }
  accepted_.upload(accepted);
  walkers_.setting().backend.for_elements(
      proposal_.size(), CopyAccepted{proposal_.size() / accepted_.size(), accepted_.data(),
                                     proposal_.data(), field_.values_to_change().data()});
  return {accepted, trials};
}

std::vector<std::string> GlobalMoves::moves() const {
  std::vector<std::string> names(kinds_.size());
  std::ranges::transform(kinds_, names.begin(), &MoveKind::name);
  return names;
}

// On a small lattice determinants are cheap and barriers matter most. Work of order ndim³ is kept
// up to where it would outweigh a trajectory.
void GlobalMoves::resolve(Algorithm& algorithm) const {
  constexpr int kSmallLattice = 64;
  constexpr int kLargestForDeterminants = 256;
  SamplerOptions& sampler = algorithm.sampler;
  sampler.global_moves =
      sampler.global_moves.value_or((sites_ <= kSmallLattice ? 3 : 1) + (has_wells_ ? 1 : 0));
  sampler.move_weight = sampler.move_weight.value_or(
      sites_ <= kLargestForDeterminants ? MoveWeight::kDeterminant : MoveWeight::kPseudofermion);
}

Update::Step GlobalMoves::bind(Walkers& walkers) const {
  return [this, &place = walkers.setting(), maker = std::make_shared<MoveMaker>(walkers, number_)](
             const Sweep& sweep, Outcomes& outcomes) {
    // A discrete field beside this one has moves of its own, on the first strand.
    constexpr std::uint32_t kStrandOfWells = 2;
    const int attempts = place.algorithm.global_moves();
    if (attempts == 0 || sweep.random.sweep % period_ != 0) return;
    RandomStream random = sweep.random;
    if (has_wells_) random.strand = kStrandOfWells;
    place.profile.time("global moves", [&] {
      maker->begin(random);
      for (int attempt = 0; attempt < attempts; ++attempt) {
        const int kind =
            static_cast<int>((random.sweep / period_ * attempts + attempt) % std::ssize(kinds_));
        const std::vector<int> accepted = maker->make({kind, random, attempt}).accepted;
        for (int w = 0; w < place.walkers; ++w)
          outcomes.add_move(kinds_[kind].name, w, accepted[w] != 0);
      }
    });
  };
}

void GlobalMoves::warn_of_run(const JudgedRun& run, Warnings& warnings) const {
  if (run.algorithm.global_moves() == 0) {
    warnings.push_back(fmt::format(
        "{}: global moves are off, so {} may be stuck; set sampler.global_moves", run.name,
        has_wells_ ? "a mode with two wells" : "the sign of det M and the windings round tau"));
  }
  // One kind may only lead to sectors of little weight, but nothing else watches this field.
  constexpr std::int64_t kEnoughTries = 100;
  std::int64_t proposed = 0;
  std::int64_t accepted = 0;
  for (const MoveRate& rate : run.moves) {
    if (std::ranges::count(kinds_, rate.name, &MoveKind::name) == 0) continue;
    proposed += rate.proposed;
    accepted += rate.accepted;
  }
  if (proposed >= kEnoughTries && accepted == 0) {
    warnings.push_back(fmt::format(
        "{}: no global move was accepted in {} tries, so the walkers may be stuck in one sector; "
        "compare runs with other seeds, or raise sampler.global_moves",
        run.name, proposed));
  }
  // Where windings round τ occur, they settle far more slowly than all else, so no drift shows.
  // Rarer ones settle at once. With pseudofermions, a low acceptance does not show them rare.
  const double rare = run.algorithm.sampler.move_weight == MoveWeight::kDeterminant ? 0.01 : 0;
  const Index made = run.warmup * run.algorithm.global_moves();
  for (const MoveKind& kind : kinds_) {
    const auto rate = std::ranges::find(run.moves, kind.name, &MoveRate::name);
    if (made >= kind.to_settle || rate == run.moves.end() ||
        static_cast<double>(rate->accepted) <= rare * static_cast<double>(rate->proposed)) {
      continue;
    }
    warnings.push_back(fmt::format(
        "the windings round tau need about {} global moves to settle, and the warm-up of {} had "
        "{}, so results may be biased; raise sampler.global_moves or run.warmup",
        kind.to_settle, run.name, made));
  }
}

}  // namespace dqmc
