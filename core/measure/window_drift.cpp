#include "core/measure/window_drift.hpp"

#include <fmt/ranges.h>

#include "core/measure/row_kernels.hpp"

namespace dqmc {
namespace {

class DriftMeasurement final : public Measurement {
 public:
  DriftMeasurement(const WalkerSetting& place, const Fermions& fermions,
                   const std::vector<std::string>& scalars, WalkerValues& values)
      : backend_(place.backend),
        window_(fermions.time.window()),
        is_one_sided_(fermions.projects_one_side),
        sources_(backend_, outputs_of(scalars, values)),
        before_(backend_, place.walkers * sources_.size()),
        drift_(values.output(kWindowDrift)) {}

  void observe(const AnyGreenView& any) override {
    const auto [l, weight] =
        std::visit([](const auto& view) { return std::pair(view.l, view.weight); }, any);
    if (weight == 0) return;
    // With one side there are many views at each end of the window, which together have half the
    // weight.
    const double factor =
        is_one_sided_ ? (l == 0 ? -2 : 2)
                      : ((l == 0 || l == window_ ? 0.5 : 0) - (l == window_ / 2 ? 1 : 0)) / weight;
    backend_.for_elements(
        before_.size(), AddDrift{sources_.size(), sources_.data(), factor, before_.data(), drift_});
  }
  void add(RandomStream /*random*/) override { before_.zero(); }

 private:
  static std::vector<Output> outputs_of(const std::vector<std::string>& names,
                                        WalkerValues& values) {
    std::vector<Output> outputs(names.size());
    std::ranges::transform(names, outputs.begin(),
                           [&](const std::string& name) { return values.output(name); });
    return outputs;
  }

  Backend& backend_;
  int window_;
  bool is_one_sided_;
  Buffer<Output> sources_;
  Buffer<double> before_;
  Output drift_;
};

}  // namespace

std::vector<std::string> drifting_scalars(const std::vector<Observable>& list) {
  std::vector<std::string> names;
  for (const Observable& own : list) {
    if (own.axes.empty() && own.sign_weighted && !own.derive) names.push_back(own.name);
  }
  return names;
}

void add_window_drift(Catalogue& catalogue) {
  const TimeGrid time = catalogue.fermions()->time;
  if (time.is_thermal() || time.window() < 2) return;
  const std::vector<std::string> scalars = drifting_scalars(catalogue.list());
  catalogue.add(
      kWindowDrift,
      fmt::format("the mean at the window's {}, of {}",
                  catalogue.fermions()->projects_one_side ? "end less that at its start"
                                                          : "two ends less that at its middle",
                  fmt::join(scalars, ", ")),
      {{"scalar", std::ssize(scalars)}});
  catalogue.add_last_plan([=](Walkers& walkers, WalkerValues& values) {
    return std::make_unique<DriftMeasurement>(walkers.setting(), walkers.fermions(), scalars,
                                              values);
  });
  if (!catalogue.options().reweights) return;
  // The density is the same in every sample, so its drift is that of the weights alone.
  const Index density = std::ranges::find(scalars, "density") - scalars.begin();
  catalogue.add(
      kNetWindowDrift, "window_drift, less what the scatter of the samples' weights adds to it",
      {{"scalar", std::ssize(scalars)}}, [=](const Means& means, std::span<double> out) {
        const auto drifts = means[kWindowDrift];
        for (std::size_t k = 0; k < out.size(); ++k)
          out[k] = drifts[k] - means[scalars[k]][0] * drifts[density] / means["density"][0];
      });
}

}  // namespace dqmc
