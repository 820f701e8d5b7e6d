#include "core/sampler/patch_walkers.hpp"

#include "core/field/continuous_values.hpp"
#include "core/sampler/determinant.hpp"
#include "core/sampler/guided_weight.hpp"

namespace dqmc {
namespace {

WalkerSetting with_more_walkers(WalkerSetting setting, int factor) {
  setting.walkers *= factor;
  return setting;
}

}  // namespace

PatchWalkers::PatchWalkers(Walkers& whole, const Patches& patches)
    : whole_(whole),
      patches_(patches),
      sampler_(hmc_sampler(patches.fermions, patches.field, true)),
      walkers_(with_more_walkers(whole.setting(), patches.count), *sampler_),
      maker_(walkers_, 0),
      places_(whole.setting().backend, Index{patches.count} * patches.field.components) {}

void PatchWalkers::copy(bool is_back, Buffer<double>& whole_field) {
  Buffer<double>& values = walkers_.continuous().values_to_change();
  whole_.setting().backend.for_elements(
      values.size(), CopyPatches{is_back, patches_.count, whole_.fermions().time.ltrot,
                                 patches_.field.components, whole_.continuous().kind().components,
                                 places_.data(), values.data(), whole_field.data()});
}

Proposed PatchWalkers::propose(const Sweep& sweep, const MoveRequest& move, int rounds,
                               Buffer<double>& proposal, std::vector<double>& acceptances) {
  const int count = patches_.count;
  const RandomStream of_all{move.random.seed, move.random.sweep};
  places_.upload(patches_.places(of_all.uniform(Purpose::kPatchShift, 0, move.attempt).first));
  proposal.copy_from(whole_.continuous().values().data());
  copy(false, proposal);

  const RandomStream random{of_all.seed, of_all.sweep, move.random.first_walker * count, 1};
  ChainState state = sweep.state;
  state.of<GuideMass>() = state.of<GuideMass>().moved(whole_.fermions(), walkers_.fermions());
  walkers_.determinant().begin(
      {random, sweep.warmup, state},
      whole_.setting().algorithm.stabilization.method.value_or(Stabilization::kQr));
  maker_.begin(random);
  const std::vector<double> before = maker_.actions();
  Proposed proposed{std::vector<double>(whole_.count()), std::vector<double>(whole_.count())};
  for (int round = 0; round < rounds; ++round) {
    const auto [accepted, trials] =
        maker_.make({move.kind, random, move.attempt * kMostRounds + round, move.trials});
    for (int k = 0; k < walkers_.count(); ++k) {
      proposed.accepted_trials[k / count] += accepted[k] * trials[k];
      acceptances[k / count] += accepted[k] / static_cast<double>(count * rounds);
    }
  }
  for (int k = 0; k < walkers_.count(); ++k)
    proposed.log_bias[k / count] += maker_.actions()[k] - before[k];
  copy(true, proposal);
  return proposed;
}

}  // namespace dqmc
