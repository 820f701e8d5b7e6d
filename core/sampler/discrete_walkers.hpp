#pragma once

#include "core/field/discrete_field.hpp"
#include "core/sampler/bridge.hpp"
#include "core/sampler/hmc.hpp"
#include "core/sampler/update.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {

// Walkers with a discrete field and any phonons, and their stabilized Green's functions.
template <class Scalar>
class DiscreteWalkers final : public Walkers {
 public:
  using Green = GreenFunctions<Scalar>;

  DiscreteWalkers(const Workplace& place, const Fermions& fermions, const DiscreteField& field);
  ~DiscreteWalkers() override;

  [[nodiscard]] const Fermions& fermions() const { return fermions_; }
  [[nodiscard]] const DiscreteField& description() const { return description_; }
  DiscreteValues<Scalar>& field() { return field_; }
  // Of all flavours' determinants together, computed afresh.
  std::vector<double> log_determinants();
  void mirror_insertions(const std::vector<Index>& walkers) {
    if (bridge_ && !walkers.empty()) bridge_->mirror(walkers);
  }
  // A pass in which `update` changes each slice. It shows equal-time Green's functions on the way.
  void update_slices(const Sweep& sweep, const typename Green::SliceUpdate& update,
                     Outcomes& outcomes);

  void draw_start(RandomStream random) override;
  void load(const Field::Values& values) override;
  Field::Values values() override;
  void count_into(Diagnostics& diagnostics) override;
  void set_mu(double mu) override;
  ContinuousPart continuous() override;
  std::vector<double> action(const Sweep& sweep) override;
  std::vector<SampleWeight> sample_weights(const Sweep& next) override;
  Outcomes guard(const Sweep& sweep, const std::function<void(Outcomes&)>& work,
                 Buffer<double>& rows) override;
  void show_green(const Sweep& sweep, Outcomes& outcomes) override;

 private:
  class Phonons;

  Storage storage() override { return {&field_.values(), field_.phonons()}; }
  void take_up_field() override;
  void configure(const Sweep& sweep, Stabilization method);
  void survey(const Sweep& sweep);
  // With the operator of the walkers' own phonons, which a proposal's may have replaced.
  Green& green();
  std::vector<double> log_determinants_of_operator();
  void note(const typename Green::Reports& reports, Outcomes& outcomes) const;
  void repeat(const std::vector<Index>& failed, const std::function<Outcomes()>& attempt,
              Buffer<double>& rows, Outcomes& outcomes);
  void insert_bridge(const Sweep& sweep, Outcomes& outcomes);
  void show_across_bridge(const Sweep& sweep, Outcomes& outcomes);
  void follow_moments(bool afresh);
  void show(const Sweep& sweep, GreenView<Scalar> view);

  const Fermions& fermions_;
  const DiscreteField& description_;
  DiscreteValues<Scalar> field_;
  Green green_;
  Buffer<std::int8_t> start_;      // the field before the sweep in hand
  Buffer<MomentHistory> moments_;  // since they were last counted
  Buffer<double> first_phonons_;   // before the sweep in hand
  std::unique_ptr<Phonons> phonons_;
  bool has_other_phonons_ = false;
  Buffer<Insertion> kept_insertions_;
  std::unique_ptr<Bridge<Scalar>> bridge_;
  // The sweep, interval and shear that its insertions are drawn for, while the field stays as it
  // is.
  std::optional<std::tuple<std::uint32_t, int, double>> surveyed_for_;
  int interval_ = 0;  // of the sweep in hand
  const Scalar* own_phases_ = nullptr;
  bool has_shown_green_ = false;  // in the sweep in hand
};

// Calls bind() with the walkers as what they are, real or complex.
template <class Bind>
Update::Step bind_discrete(Walkers& walkers, const Bind& bind) {
  if (auto* real = dynamic_cast<DiscreteWalkers<double>*>(&walkers)) return bind(*real);
  return bind(dynamic_cast<DiscreteWalkers<Complex>&>(walkers));
}

}  // namespace dqmc
