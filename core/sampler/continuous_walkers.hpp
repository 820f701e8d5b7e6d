#pragma once

#include "core/sampler/determinant.hpp"
#include "core/sampler/hmc.hpp"
#include "core/sampler/pseudofermions.hpp"

namespace dqmc {

// Walkers with a continuous field, its action, and the fermions' weight in both forms.
class ContinuousWalkers final : public Walkers {
 public:
  ContinuousWalkers(const Workplace& place, const Fermions& fermions, const ContinuousField& field);

  // This rank's slices.
  Buffer<double>& field() { return values_; }
  BosonAction& bosons() { return *bosons_; }
  Hmc& hmc() { return hmc_; }
  // These are made when first asked for.
  Pseudofermions& pseudofermions();
  Determinant& determinant();

  void draw_start(RandomStream random) override;
  void load(const Field::Values& values) override;
  Field::Values values() override;
  void set_mu(double mu) override;
  ContinuousPart continuous() override;
  std::vector<double> action(const Sweep& sweep) override;
  std::vector<SampleWeight> sample_weights(const Sweep& next) override;
  Outcomes guard(const Sweep& sweep, const std::function<void(Outcomes&)>& work,
                 Buffer<double>& rows) override;
  void show_green(const Sweep& sweep, Outcomes& outcomes) override;

 private:
  Storage storage() override { return {nullptr, values_}; }
  FermionWeight& weight(bool is_exact);
  void set_guide(const Sweep& sweep);

  const ContinuousField& field_;
  std::unique_ptr<BosonAction> bosons_;
  double mu_;
  std::optional<Pseudofermions> pseudofermions_;
  std::optional<Determinant> determinant_;
  Hmc hmc_;
  Buffer<double> values_;
  Buffer<double> start_;  // the field before the sweep in hand
};

}  // namespace dqmc
