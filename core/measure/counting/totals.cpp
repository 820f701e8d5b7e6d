#include "core/measure/counting/totals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/measure/counting/boson_totals.hpp"
#include "core/measure/counting/density_reader.hpp"
#include "core/measure/counting/total_blocks.hpp"
#include "core/measure/counting/total_kernels.hpp"

namespace dqmc {
namespace {

// The angles at which ⟨e^{iθQ}⟩ is needed, and the sums over them.
struct Angles {
  std::vector<double> angles;
  std::vector<double> weights;
  std::vector<FourierSum> phases;
  std::vector<FourierSum> probabilities;

  // In real arithmetic, −θ gives the conjugate of θ.
  Angles(const TotalOptions& total, const TotalBlocks& parts, bool is_real)
      : angles(total.angles), weights(angles.size(), 1) {
    const int first = static_cast<int>(angles.size());
    for (int k = 0; k < first; ++k) phases.push_back({k, 1, -parts.constant});
    if (!total.distribution) return;
    const std::vector<double> values = parts.values();
    const int count = static_cast<int>(values.size());
    for (int k = 0; k < (is_real ? count / 2 + 1 : count); ++k) {
      angles.push_back(2 * kPi * k / count / (values[1] - values[0]));
      weights.push_back((is_real && k > 0 && 2 * k < count ? 2.0 : 1.0) / count);
    }
    for (const double value : values)
      probabilities.push_back(
          {first, static_cast<int>(angles.size()) - first, value - parts.constant});
  }
};

template <class Scalar, class Value>
class TotalMeasurement final : public Measurement {
 public:
  TotalMeasurement(const Walkers& walkers, WalkerValues& values, const std::string& name,
                   const TotalBlocks& parts, const Angles& angles)
      : backend_(walkers.setting().backend),
        walkers_(walkers.count()),
        reader_(walkers),
        constant_(parts.constant),
        angles_on_host_(angles.angles),
        angles_(backend_, angles.angles),
        weights_(backend_, angles.weights),
        phases_(backend_, angles.phases),
        probabilities_(backend_, angles.probabilities),
        moments_out_(values.output(name + "_moments")),
        phases_out_(values.output(name + "_phase")),
        probabilities_out_(values.output(name + "_distribution")) {
    Index area = 0;
    for (const TotalBlock& block : parts.blocks) {
      blocks_.emplace_back(backend_, block);
      parts_ += SumCumulants<Value>::strips(static_cast<int>(block.levels.size()));
      area = std::max(area, std::ssize(block.modes) * std::ssize(block.modes));
    }
    x_.resize(walkers_ * area);
    work_.resize(x_.size());
    shares_.resize(Index{walkers_} * parts_ * kMoments);
    turned_.resize(angles_.size() > 0 ? x_.size() : 0);
    inverse_.resize(turned_.size());
  }

  void observe(const AnyGreenView& any) override {
    const auto& view = std::get<GreenView<Scalar>>(any);
    if (view.weight == 0) return;
    int first_part = 0;
    for (Block& block : blocks_) {
      const Matrices<Value> x = scaled_density(view, block);
      const auto square = Matrices<Value>::packed(work_.data(), walkers_, x.rows, x.rows);
      backend_.dense<Value>().multiply(x, x, square, 1, 0);
      const SumCumulants<Value> traces{x,          square, block.levels.data(), block.copies,
                                       first_part, parts_, shares_.data()};
      backend_.for_teams(traces.launch(), traces);
      for (Index a = 0; a < angles_.size(); ++a) include_angle(a, block, x, first_part == 0);
      first_part += traces.strips(x.rows);
    }
    const Complex* factors = reader_.factors(view);
    backend_.for_elements(walkers_,
                          AddMoments{constant_, parts_, shares_.data(), factors, moments_out_});
    for (const auto& [sums, out] :
         {std::pair{&phases_, phases_out_}, {&probabilities_, probabilities_out_}})
      backend_.for_elements(sums->size() * walkers_,
                            AddFourierSums{walkers_, sums->data(), angles_.data(), weights_.data(),
                                           characters_.data(), factors, out});
  }

 private:
  struct Block {
    Block(Backend& backend, const TotalBlock& block)
        : modes(backend, block.modes),
          levels(backend, block.levels),
          vectors(backend, columns_of(block, false)),
          scaled_vectors(backend, columns_of(block, true)),
          copies(block.copies) {}

    static std::vector<Value> columns_of(const TotalBlock& block, bool with_levels) {
      std::vector<Value> all(block.vectors.size());
      for (std::size_t k = 0; k < all.size(); ++k)
        all[k] = (with_levels ? block.levels[k / block.modes.size()] : 1) *
                 narrowed<Value>(block.vectors[k]);
      return all;
    }

    Buffer<ComputedMode> modes;
    Buffer<double> levels;
    Buffer<Value> vectors;
    Buffer<Value> scaled_vectors;
    int copies;
  };

  // X = λ V† ρ V.
  Matrices<Value> scaled_density(const GreenView<Scalar>& view, Block& block) {
    const int modes = static_cast<int>(block.modes.size());
    const int levels = static_cast<int>(block.levels.size());
    const auto density = Matrices<Value>::packed(x_.data(), walkers_, modes, modes);
    const bool is_diagonal = block.vectors.size() == 0;
    reader_.gather(view, block.modes.data(), density, is_diagonal ? block.levels.data() : nullptr);
    if (is_diagonal) return density;
    const auto shared = [&](Buffer<Value>& own) {
      return Matrices<Value>{own.data(), walkers_, modes, levels, modes, 0};
    };
    const auto half = Matrices<Value>::packed(work_.data(), walkers_, modes, levels);
    const auto x = Matrices<Value>::packed(x_.data(), walkers_, levels, levels);
    backend_.dense<Value>().multiply(density, shared(block.vectors), half, 1, 0);
    backend_.dense<Value>().multiply(shared(block.scaled_vectors).adjoint(), half, x, 1, 0);
    return x;
  }

  void include_angle(Index number, const Block& block, Matrices<Value> x, bool is_first) {
    const MatrixBatch batch{x.rows, walkers_};
    backend_.for_elements(
        batch.elements(),
        TurnedDensity<Value>{x, block.levels.data(), angles_on_host_[number], turned_.data()});
    backend_.dense<Complex>().invert(batch, turned_.data(), inverse_.data(), determinants_.data());
    backend_.for_elements(walkers_, IncludeDeterminant{determinants_.data(), block.copies, is_first,
                                                       characters_.data() + number * walkers_});
  }

  Backend& backend_;
  int walkers_;
  DensityReader reader_;
  double constant_;
  std::vector<double> angles_on_host_;
  Buffer<double> angles_;
  Buffer<double> weights_;
  Buffer<FourierSum> phases_;
  Buffer<FourierSum> probabilities_;
  Output moments_out_;
  Output phases_out_;
  Output probabilities_out_;
  std::vector<Block> blocks_;
  int parts_ = 0;
  Buffer<Value> x_{backend_, 0};
  Buffer<Value> work_{backend_, 0};
  Buffer<Complex> shares_{backend_, 0};
  Buffer<Complex> turned_{backend_, 0};
  Buffer<Complex> inverse_{backend_, 0};
  Buffer<LogDeterminant<Complex>> determinants_{backend_, walkers_};
  Buffer<Complex> characters_{backend_, angles_.size() * walkers_};
};

MeasurementPlan plan_of_total(const std::string& name, const TotalOptions& total) {
  return where_green_is(
      [=](Walkers& walkers, WalkerValues& values) -> std::unique_ptr<Measurement> {
        const TotalBlocks parts(walkers.fermions(), total, !walkers.is_complex());
        const bool is_real = !walkers.is_complex() && !parts.is_complex();
        const Angles angles(total, parts, is_real);
        if (is_real)
          return std::make_unique<TotalMeasurement<double, double>>(walkers, values, name, parts,
                                                                    angles);
        if (walkers.is_complex())
          return std::make_unique<TotalMeasurement<Complex, Complex>>(walkers, values, name, parts,
                                                                      angles);
        return std::make_unique<TotalMeasurement<double, Complex>>(walkers, values, name, parts,
                                                                   angles);
      });
}

}  // namespace

void add_total(Catalogue& catalogue, const std::string& name, const TotalOptions& total) {
  const std::string key = "measure.totals." + name;
  const Fermions& fermions = *catalogue.fermions();
  std::optional<BosonTotal> of_bosons;
  if (!total.op.with_bosons.empty()) of_bosons.emplace(fermions.lattice, total);
  if (of_bosons ? of_bosons->is_constant() : TotalBlocks::is_constant(fermions, total))
    throw Refusal(key, "is a mere number: its terms cancel, or none of its cells has the operator");
  const auto add = [&](const char* suffix, const char* meaning, std::vector<Axis> axes,
                       Derive derive = {}) {
    catalogue.add(name + suffix, fmt::format("{}, for the total Q = {}", meaning, total.text),
                  std::move(axes), std::move(derive));
    // Each flavour's determinant enters once.
    if (!catalogue.list().back().derive && !of_bosons)
      catalogue.list().back().poles = std::min(fermions.flavors(), kMoments);
  };
  add("_moments", "<Q>, <Q^2>, <Q^3> and <Q^4>", {{"moment", kMoments}});
  add("_binder", "1 - <Q^4>/(3 <Q^2>^2)", {},
      [source = name + "_moments"](const Means& means, std::span<double> out) {
        out[0] = 1 - means[source][3] / (3 * abs2(means[source][1]));
      });
  if (!total.angles.empty())
    add("_phase", "Re <exp(i angle Q)>", {{"angle", std::ssize(total.angles)}});
  catalogue.add_plan(of_bosons ? of_bosons->plan(name) : plan_of_total(name, total));
  if (!total.distribution) return;
  const std::vector<double> values =
      of_bosons ? of_bosons->values() : TotalBlocks(fermions, total, false).values();
  if (values.empty())
    throw Refusal(key + ".distribution",
                  fmt::format("needs a total whose values are evenly spaced, and at most {} in all",
                              TotalBlocks::kMostValues));
  const std::vector<Axis> axes{{"value", std::ssize(values)}};
  add("_distribution", "the probability of each value", axes);
  add("_values", "those values", axes, [values](const Means& /*means*/, std::span<double> out) {
    std::ranges::copy(values, out.begin());
  });
}

}  // namespace dqmc
