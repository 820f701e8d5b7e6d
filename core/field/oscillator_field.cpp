#include "core/field/oscillator_field.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/field/action.hpp"
#include "core/field/field.hpp"
#include "core/field/oscillator_kernels.hpp"
#include "core/parallel/vectors.hpp"

namespace dqmc {
namespace {

enum OscillatorMoveKind : std::uint8_t { kReflect, kSwap };

std::vector<Oscillator> oscillators_of(const std::vector<OscillatorMode>& modes, TimeGrid time) {
  std::vector<Oscillator> list;
  for (const OscillatorMode& mode : modes) {
    const double step = mode.omega * time.dtau;
    list.push_back({std::exp(-step), std::sqrt(-std::expm1(-2 * step)),
                    -1 / std::expm1(-step * time.ltrot), mode.source, mode.centre});
  }
  return list;
}

std::vector<std::vector<ModeSlope>> slopes_by_hopping(const std::vector<OscillatorMode>& modes) {
  std::map<int, std::vector<ModeSlope>> of_hopping;
  for (int mode = 0; mode < std::ssize(modes); ++mode) {
    for (const auto [hopping, slope] : modes[mode].slopes)
      of_hopping[hopping].push_back({mode, slope});
  }
  std::vector<std::vector<ModeSlope>> lists;
  lists.reserve(of_hopping.size());
  for (auto& [hopping, slopes] : of_hopping) lists.push_back(std::move(slopes));
  return lists;
}

// The modes that have another in their family.
std::vector<int> swappable(const std::vector<OscillatorMode>& modes) {
  std::vector<int> list;
  for (int k = 0; k < std::ssize(modes); ++k) {
    if (std::ranges::equal_range(modes, modes[k].family, {}, &OscillatorMode::family).size() > 1)
      list.push_back(k);
  }
  return list;
}

// Free oscillators with a constant force. Their motion is exact.
class Oscillators final : public Action {
 public:
  Oscillators(Backend& backend, TimeGrid time, std::vector<OscillatorMode> modes, int walkers);

  std::vector<double> value(const double* field) override { return sum_action(field, true); }
  Proposed propose(const MoveRequest& move, const Buffer<double>& field,
                   Buffer<double>& proposal) override;
  std::unique_ptr<Motion> make_motion(PhasePoint& point) override;
  std::vector<double> share_of_reversals(const double* field) override;
  [[nodiscard]] bool has_run_away(const double* field, Index walker) const override {
    return any_exceeds(backend_, field + walker * chains_.length(), chains_.length(),
                       std::ranges::max(modes_, {}, &OscillatorMode::farthest).farthest, {});
  }

 private:
  class ExactMotion;
  std::vector<double> sum_action(const double* field, bool with_sources);

  Backend& backend_;
  std::vector<OscillatorMode> modes_;
  int walkers_;
  Buffer<Oscillator> oscillators_;
  OscillatorChains chains_;
  Buffer<double> slice_actions_;
  Buffer<OscillatorMove> moves_;
  DeviceLists<ModeSlope> of_hoppings_;
};

// A velocity is distributed as a free field is, so the free action is the kinetic energy too.
class Oscillators::ExactMotion final : public Motion {
 public:
  ExactMotion(Oscillators& field, PhasePoint& point) : field_(field), point_(point) {}

  void draw_start(RandomStream random, Buffer<double>& values) override {
    draw(random, Purpose::kInitialOscillators, values);
    std::vector<double> moved = values.download();
    for (std::size_t k = 0; k < moved.size(); ++k)
      moved[k] += field_.modes_[k % field_.modes_.size()].centre;
    values.upload(moved);
  }
  void draw_momentum(RandomStream random) override {
    draw(random, Purpose::kMomentum, point_.momentum);
  }
  std::vector<double> kinetic_energy() override {
    return field_.sum_action(point_.momentum.data(), false);
  }
  void evolve(double time, int /*steps*/) override {
    field_.backend_.for_elements(
        point_.position.size(),
        RotateOscillators{field_.chains_.length(), time, point_.step_factors.data(),
                          point_.position.data(), point_.momentum.data()});
  }
  void kick(double time, bool has_mean_force) override {
    colour({field_.chains_, point_.gradient.data(), true, has_mean_force, point_.momentum.data(),
            -time, point_.step_factors.data()});
  }

 private:
  void colour(const ColourNoise& kernel) {
    field_.backend_.for_elements(Index{field_.walkers_} * field_.chains_.components, kernel);
  }
  void draw(RandomStream random, Purpose purpose, Buffer<double>& values) {
    draw_normal(field_.backend_, field_.walkers_,
                {random, purpose, field_.chains_.length(), 1, values.data()});
    colour({field_.chains_, values.data()});
  }

  Oscillators& field_;
  PhasePoint& point_;
};

Oscillators::Oscillators(Backend& backend, TimeGrid time, std::vector<OscillatorMode> modes,
                         int walkers)
    : backend_(backend),
      modes_(std::move(modes)),
      walkers_(walkers),
      oscillators_(backend, oscillators_of(modes_, time)),
      chains_{static_cast<int>(modes_.size()), time.ltrot, !time.is_thermal(), oscillators_.data()},
      slice_actions_(backend, Index{walkers} * time.ltrot),
      moves_(backend, walkers),
      of_hoppings_(backend, slopes_by_hopping(modes_)) {}

std::unique_ptr<Motion> Oscillators::make_motion(PhasePoint& point) {
  return std::make_unique<ExactMotion>(*this, point);
}

std::vector<double> Oscillators::sum_action(const double* field, bool with_sources) {
  backend_.for_teams({slice_actions_.size(), chains_.components},
                     OscillatorAction{chains_, with_sources, field, slice_actions_.data()});
  return sum_parts(slice_actions_, walkers_, {});
}

Proposed Oscillators::propose(const MoveRequest& move, const Buffer<double>& field,
                              Buffer<double>& proposal) {
  const auto pick = [](double uniform, std::size_t count) {
    return static_cast<int>(uniform * static_cast<double>(count));
  };
  const std::vector<int> firsts = move.kind == kSwap ? swappable(modes_) : std::vector<int>{};
  std::vector<OscillatorMove> moves(walkers_);
  for (int w = 0; w < walkers_; ++w) {
    const auto [place, other] = move.random.uniform(Purpose::kMoveProposal, w, move.attempt);
    if (move.kind == kReflect) {
      moves[w] = {pick(place, modes_.size()), pick(place, modes_.size())};
      continue;
    }
    const int first = firsts[pick(place, firsts.size())];
    const auto family =
        std::ranges::equal_range(modes_, modes_[first].family, {}, &OscillatorMode::family);
    const int second =
        static_cast<int>(family.begin() - modes_.begin()) + pick(other, family.size() - 1);
    moves[w] = {first, second < first ? second : second + 1};
  }
  moves_.upload(moves);
  backend_.for_elements(field.size(),
                        MoveOscillators{chains_, moves_.data(), field.data(), proposal.data()});
  return {std::vector<double>(walkers_)};
}

std::vector<double> Oscillators::share_of_reversals(const double* field) {
  const int hoppings = static_cast<int>(of_hoppings_.begin.size()) - 1;
  backend_.for_teams({walkers_, chains_.length()},
                     CountReversals{chains_, hoppings, of_hoppings_.begin.data(),
                                    of_hoppings_.items.data(), field, slice_actions_.data()});
  std::vector<double> shares(walkers_);
  backend_.copy(shares.data(), slice_actions_.data(), shares.size() * sizeof(double));
  for (double& share : shares) share /= 1.0 * hoppings * chains_.ltrot;
  return shares;
}

}  // namespace

ContinuousField oscillator_field(const std::vector<OscillatorMode>& modes, double roughness) {
  ContinuousField field{.name = "oscillators",
                        .components = static_cast<int>(modes.size()),
                        .moves = {{"reflection"}},
                        .roughness = roughness,
                        .has_wells = true,
                        .reverses_hoppings = !slopes_by_hopping(modes).empty()};
  field.make_action = [modes](const FieldSetting& setting) {
    return std::make_unique<Oscillators>(setting.backend, setting.fermions.time, modes,
                                         setting.walkers);
  };
  if (!swappable(modes).empty()) field.moves.push_back({"swap"});
  return field;
}

}  // namespace dqmc
