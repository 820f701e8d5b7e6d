#include "core/measure/counting/snapshots.hpp"

#include <utility>

#include "core/measure/counting/density_reader.hpp"
#include "core/measure/counting/snapshot_kernel.hpp"

namespace dqmc {
namespace {

template <class Scalar>
class SnapshotMeasurement final : public Measurement {
 public:
  SnapshotMeasurement(const Walkers& walkers, WalkerValues& values, int count)
      : backend_(walkers.setting().backend),
        walkers_(walkers.count()),
        count_(count),
        side_(walkers.fermions().model_modes()),
        reader_(walkers),
        out_(values.snapshots),
        modes_(backend_, computed_modes(walkers.fermions())),
        density_(backend_, Index{walkers_} * side_ * side_),
        inverse_(backend_, Index{walkers_} * kBlock * kBlock),
        solved_(backend_, Index{walkers_} * kBlock * side_),
        occupations_(backend_, count * modes_.size() * walkers_),
        weights_(backend_, Index{count} * walkers_) {}

  void begin(const Sweep& sweep) override {
    random_ = sweep.random;
    drawn_ = 0;
    wanted_ = sweep.is_warming() ? 0 : count_;
    time_ = -RandomStream{random_.seed, random_.sweep}.uniform(Purpose::kSnapshotTime, 0, 0).first;
  }

  // They are spread evenly over the views' weights, from a random start.
  void observe(const AnyGreenView& any) override {
    constexpr double kRounding = 1e-12;
    GreenView<Scalar> view = std::get<GreenView<Scalar>>(any);
    if (view.weight == 0) return;
    time_ += count_ * std::exchange(view.weight, 1);
    for (; drawn_ < wanted_ && drawn_ < time_ + kRounding; ++drawn_) draw(view);
  }

  void add(RandomStream /*random*/) override {
    out_ = {};
    if (drawn_ == 0) return;
    const std::vector<std::int8_t> occupations = occupations_.download();
    const std::vector<Complex> weights = weights_.download();
    for (Index w = 0; w < walkers_; ++w) {
      for (Index k = w; k < Index{drawn_} * walkers_; k += walkers_) {
        const auto first = occupations.begin() + k * modes_.size();
        out_.occupations.insert(out_.occupations.end(), first, first + modes_.size());
        out_.labels.push_back({weights[k], random_.first_walker + w});
      }
    }
  }

 private:
  static constexpr int kBlock = DrawOccupations<Scalar>::kMostModes;

  void draw(const GreenView<Scalar>& view) {
    Complex* weights = weights_.data() + Index{drawn_} * walkers_;
    backend_.copy(weights, reader_.factors(view), walkers_ * sizeof(Complex));
    RandomStream random = random_;
    random.strand = drawn_;
    const int modes = static_cast<int>(modes_.size());
    for (int first = 0; first < modes; first += side_) {
      auto rest = Matrices<Scalar>::packed(density_.data(), walkers_, side_, side_);
      reader_.gather(view, modes_.data() + first, rest);
      while (rest.rows > 0) {
        const int size = std::min(rest.rows, kBlock);
        const DrawOccupations<Scalar> kernel{
            rest.row_range(0, size).column_range(0, size),
            Matrices<Scalar>::packed(inverse_.data(), walkers_, size, size),
            random,
            first + side_ - rest.rows,
            modes,
            occupations_.data() + Index{drawn_} * walkers_ * modes,
            weights};
        backend_.for_teams(kernel.launch(), kernel);
        rest = schur_complement(rest, kernel.inverse);
      }
    }
  }

  // In place.
  Matrices<Scalar> schur_complement(Matrices<Scalar> whole, Matrices<Scalar> inverse) {
    const int size = inverse.rows;
    const int left = whole.rows - size;
    const Matrices<Scalar> lower = whole.row_range(size, left);
    if (left == 0) return lower;
    const auto solved = Matrices<Scalar>::packed(solved_.data(), walkers_, size, left);
    DenseAlgebra<Scalar>& dense = backend_.dense<Scalar>();
    dense.multiply(inverse, whole.row_range(0, size).column_range(size, left), solved, 1, 0);
    dense.multiply(lower.column_range(0, size), solved, lower.column_range(size, left), -1, 1);
    return lower.column_range(size, left);
  }

  Backend& backend_;
  int walkers_;
  int count_;
  int side_;
  DensityReader reader_;
  Snapshots& out_;
  Buffer<ComputedMode> modes_;
  Buffer<Scalar> density_;
  Buffer<Scalar> inverse_;
  Buffer<Scalar> solved_;
  Buffer<std::int8_t> occupations_;  // [count, walkers, modes]
  Buffer<Complex> weights_;
  RandomStream random_{};
  int wanted_ = 0;
  int drawn_ = 0;
  double time_ = 0;
};

}  // namespace

void add_snapshots(Catalogue& catalogue) {
  catalogue.add_plan(
      where_green_is([count = catalogue.options().snapshots](
                         Walkers& walkers, WalkerValues& values) -> std::unique_ptr<Measurement> {
        if (walkers.is_complex())
          return std::make_unique<SnapshotMeasurement<Complex>>(walkers, values, count);
        return std::make_unique<SnapshotMeasurement<double>>(walkers, values, count);
      }));
}

}  // namespace dqmc
