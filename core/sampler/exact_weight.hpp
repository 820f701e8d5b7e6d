#pragma once

#include "core/field/coupling.hpp"
#include "core/field/discrete_coupling.hpp"
#include "core/sampler/bridge.hpp"
#include "core/sampler/determinant.hpp"
#include "core/sampler/update.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {

// The Determinant of the rank that computes it, in real or complex numbers.
template <class Scalar>
class ExactWeight : public Determinant {
 public:
  explicit ExactWeight(Walkers& walkers);

  void begin(const Sweep& sweep, Stabilization method) override;
  void finish(const Sweep& sweep, Outcomes& outcomes) override;
  std::vector<double> action() override;
  std::vector<double> action_with(int field, const Buffer<double>& values) override;
  [[nodiscard]] double log_odds(const Insertion& insertion) const override {
    return bridge_ ? bridge_->log_odds(insertion) : 0;
  }
  [[nodiscard]] Insertion adopted(const Insertion& insertion) const override {
    return bridge_ ? bridge_->adopted(insertion) : insertion;
  }
  void gradient(int field, const double* values, double* out) override;
  void measure(const Sweep& sweep, Outcomes& outcomes) override;
  std::vector<SampleWeight> sample_weights(const Sweep& next) override;

  FermionMatrix<Scalar>& matrix() { return matrix_; }
  [[nodiscard]] Direction direction_of_updates(const Sweep& sweep) const {
    return sweep.time_displaced && !bridge_ ? Direction::kDown : direction_;
  }
  // These two need a discrete field.
  FieldView<Scalar> discrete_view();
  // A pass whose hooks change each layer of each slice. It measures at equal times on the way.
  void update_slices(const Sweep& sweep, Pass<Scalar> pass, Outcomes& outcomes);

 protected:
  Walkers& walkers_;
  const Fermions& fermions_;
  FermionMatrix<Scalar> matrix_;
  GreenFunctions<Scalar> green_;

 private:
  static constexpr int kNoField = -1;

  // Brings the slices into line with the fields, or for one of them with other values.
  void write(int field = kNoField, const double* values = nullptr);
  std::vector<double> action_of(const std::vector<LogDeterminant<Scalar>>& determinants);
  // Of the fields' own weights; null for 1.
  const Scalar* phases();
  void show(const Sweep& sweep, GreenView<Scalar> view);
  // A pass without the bridge's insertions, which finds what each field counts for. With `outcomes`
  // it is part of the sweep, and shows what it finds to any observer.
  std::vector<double> survey(const Sweep& sweep, Outcomes* outcomes);
  void note(const std::vector<PassReport<Scalar>>& reports, Outcomes& outcomes) const;

  std::optional<DiscreteCoupling<Scalar>> discrete_;
  std::vector<std::unique_ptr<Coupling>> couplings_;
  // The version of each field that the slices have, or 0, and their μ.
  std::uint64_t discrete_version_ = 0;
  std::vector<std::uint64_t> versions_;
  double mu_ = 0;
  Buffer<Insertion> fixed_insertions_;
  std::optional<Bridge<Scalar>> bridge_;
  const Scalar* phases_ = nullptr;  // at the last view that had a weight
  // Of the sweep in hand.
  Direction direction_ = Direction::kUp;
  bool has_measured_ = false;
  bool has_surveyed_ = false;
};

// Calls bind() with the walkers' determinant as what it is, real or complex.
template <class Bind>
Update::Step bind_exact(Walkers& walkers, const Bind& bind) {
  if (auto* real = dynamic_cast<ExactWeight<double>*>(&walkers.determinant())) return bind(*real);
  return bind(dynamic_cast<ExactWeight<Complex>&>(walkers.determinant()));
}

}  // namespace dqmc
