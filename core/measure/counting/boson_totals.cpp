#include "core/measure/counting/boson_totals.hpp"

#include <algorithm>
#include <cmath>

#include "core/field/continuous_values.hpp"
#include "core/field/polynomial_table.hpp"
#include "core/measure/counting/boson_total_kernel.hpp"
#include "core/measure/counting/density_reader.hpp"
#include "core/measure/counting/total_blocks.hpp"
#include "core/measure/user_operator.hpp"

namespace dqmc {
namespace {

class BosonSum final : public Measurement {
 public:
  BosonSum(Walkers& walkers, const FieldPolynomial& polynomial, BosonOutputs out,
           const std::vector<double>& angles = {})
      : walkers_(walkers),
        time_(walkers.fermions().time),
        reader_(walkers),
        table_(walkers.setting().backend, time_, walkers.continuous().kind().components,
               {polynomial}),
        angles_(walkers.setting().backend, angles),
        out_(out) {
    out_.angles = angles_.data();
    out_.angle_count = static_cast<int>(angles.size());
  }

  void observe(const AnyGreenView& any) override {
    std::visit(
        [&](const auto& view) {
          if (view.weight > 0) add_samples(reader_.factors(view));
        },
        any);
  }
  // Noise vectors give no views, and their weight is positive.
  void add(RandomStream /*random*/) override {
    if (!walkers_.setting().algorithm.measures_exactly) add_samples(nullptr);
  }

 private:
  void add_samples(const Complex* factors) {
    const double* field = walkers_.continuous().values().data();
    walkers_.setting().backend.for_elements(
        walkers_.count(),
        AddBosonSamples{time_.ltrot, time_.projection, std::max(time_.window(), 1),
                        table_.sum_on_slices(walkers_.count(), field).data(), factors, out_});
  }

  Walkers& walkers_;
  TimeGrid time_;
  DensityReader reader_;
  PolynomialTable table_;
  Buffer<double> angles_;
  BosonOutputs out_;
};

}  // namespace

FieldProduct product_in_cell(const Crystal& crystal, const BosonString& bosons, int cell) {
  FieldProduct product;
  for (const CellBoson& boson : bosons) {
    const auto image = crystal.reach(cell, boson.offset);
    product.push_back({boson.number * crystal.grid.cells() + (image ? image->cell : cell)});
  }
  std::ranges::sort(product);
  return product;
}

MeasurementPlan mean_of_polynomial(FieldPolynomial polynomial,
                                   std::vector<std::pair<std::string, double>> observables) {
  return [polynomial = std::move(polynomial), observables = std::move(observables)](
             Walkers& walkers, WalkerValues& values) {
    BosonOutputs out;
    for (std::size_t k = 0; k < observables.size(); ++k) {
      std::span(out.means)[k] = values.output(observables[k].first);
      std::span(out.scales)[k] = observables[k].second;
    }
    return std::make_unique<BosonSum>(walkers, polynomial, out);
  };
}

BosonTotal::BosonTotal(const Lattice& lattice, const TotalOptions& total) : total_(total) {
  constexpr double kRounding = 1e-14;
  const Crystal crystal = cells_of(lattice);
  const UserOperator own = expand(lattice, total.op);
  for (int cell = 0; cell < own.op.anchors; ++cell) {
    const auto [x, y, z] = crystal.grid.coordinates(cell);
    const double wave = std::cos(2 * kPi * dot(total.wave, {1.0 * x, 1.0 * y, 1.0 * z}));
    if (!own.exists(cell) || std::abs(wave) < kRounding ||
        (total.cells && !std::ranges::binary_search(*total.cells, cell)))
      continue;
    constant_ += wave * total.op.constant();
    for (const auto& [bosons, products] : total.op.with_bosons)
      add_product(sum_, product_in_cell(crystal, bosons, cell),
                  wave * products.front().coefficient.re);
  }
}

std::vector<double> BosonTotal::values() const {
  constexpr double kRounding = 1e-9;
  for (const BosonPart& part : total_.op.with_bosons) {
    if (!std::ranges::all_of(part.bosons, &CellBoson::is_spin)) return {};
  }
  double unit = HUGE_VAL;
  double reach = 0;
  for (const auto& [factors, coefficient] : sum_) {
    unit = std::min(unit, std::abs(coefficient));
    reach += std::abs(coefficient);
  }
  const auto is_multiple = [&](const auto& own) {
    return std::abs(std::remainder(own.second / unit, 1)) < kRounding;
  };
  if (!std::ranges::all_of(sum_, is_multiple) || reach / unit >= TotalBlocks::kMostValues)
    return {};
  std::vector<double> all(std::lround(reach / unit) + 1);
  for (std::size_t k = 0; k < all.size(); ++k)
    all[k] = constant_ - reach + 2 * unit * static_cast<double>(k);
  return all;
}

MeasurementPlan BosonTotal::plan(const std::string& name) const {
  FieldPolynomial whole = sum_;
  add_product(whole, {}, constant_);
  return [=, angles = total_.angles, all = values()](Walkers& walkers, WalkerValues& values) {
    return std::make_unique<BosonSum>(
        walkers, whole,
        BosonOutputs{.moments = values.output(name + "_moments"),
                     .phases = values.output(name + "_phase"),
                     .probabilities = values.output(name + "_distribution"),
                     .lowest = all.empty() ? 0 : all[0],
                     .spacing = all.empty() ? 1 : all[1] - all[0]},
        angles);
  };
}

}  // namespace dqmc
