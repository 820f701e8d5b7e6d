#include "core/sampler/walkers.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/sampler/exact_weight.hpp"
#include "core/sampler/exchange_kernel.hpp"
#include "core/sampler/guided_weight.hpp"
#include "core/sampler/linear_system.hpp"
#include "core/sampler/pseudofermions.hpp"
#include "core/sampler/sampler.hpp"
#include "core/sampler/worm_tuner.hpp"

namespace dqmc {
namespace {

// Where τ is split, the first rank computes the determinant, and the others give it their slices.
class AwaitedDeterminant final : public Determinant {
 public:
  explicit AwaitedDeterminant(Walkers& walkers) : walkers_(walkers), field_(walkers.continuous()) {}

  std::vector<double> action() override { return action_with(0, field_.values()); }
  std::vector<double> action_with(int /*field*/, const Buffer<double>& values) override {
    field_.whole(values);
    return walkers_.setting().ranks.along_time.sum(std::vector<double>(walkers_.count()));
  }
  void measure(const Sweep& /*sweep*/, Outcomes& /*outcomes*/) override {
    field_.whole(field_.values());
  }
  std::vector<SampleWeight> sample_weights(const Sweep& /*next*/) override {
    return std::vector<SampleWeight>(walkers_.count());
  }

 private:
  Walkers& walkers_;
  ContinuousValues& field_;
};

class DeterminantOfField final : public FermionWeight {
 public:
  DeterminantOfField(Determinant& determinant, int field)
      : determinant_(determinant), field_(field) {}

  std::vector<double> refresh(RandomStream /*random*/, Purpose /*purpose*/,
                              const Buffer<double>& values) override {
    return action_of_proposal(values);
  }
  std::vector<double> action_of_proposal(const Buffer<double>& values) override {
    return determinant_.action_with(field_, values);
  }
  [[nodiscard]] int inner_steps() const override { return 3; }
  void gradient(Weight /*factor*/, const double* values, double* out) override {
    determinant_.gradient(field_, values, out);
  }
  std::vector<double> excess_of_guide(const Buffer<double>& values,
                                      const std::vector<double>& action) override {
    return determinant_.excess_of_guide(field_, values, action);
  }

 private:
  Determinant& determinant_;
  int field_;
};

Fermions fermions_for(const Sampler& sampler, const Algorithm& algorithm) {
  const Fermions& fermions = *sampler.fermions;
  const bool moves_particles = sampler.holds_insertions(algorithm) && algorithm.measures_in_tau &&
                               std::ranges::count(worm_kinds(fermions), Worm::kParticle) > 0;
  return moves_particles ? fermions.with_spare_modes() : fermions;
}

// Cholesky QR squares the spread. A large wrap error alone may be the interval's fault, which no
// other method would mend.
std::vector<Index> spoiled_by_qr(const Outcomes& outcomes) {
  const auto spreads = outcomes.of(kQrSpread);
  const auto errors = outcomes.of(kWrapError);
  std::vector<Index> walkers;
  for (Index w = 0; w < std::ssize(spreads); ++w) {
    if (spreads[w] > 1e7 && errors[w] > 1e-6) walkers.push_back(w);
  }
  return walkers;
}

}  // namespace

// Copies of some arrays, to go back to.
class Walkers::Snapshot {
 public:
  Snapshot(Backend& backend, std::vector<WalkerArray> arrays)
      : backend_(backend), arrays_(std::move(arrays)) {
    std::erase_if(arrays_, [](WalkerArray array) { return array.bytes == 0; });
    for (const WalkerArray array : arrays_) copies_.emplace_back(backend, array.bytes);
  }

  // Of one walker among so many; by default, of all.
  void take(Index walker = 0, Index walkers = 1) {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
      const Index bytes = arrays_[k].bytes / walkers;
      backend_.copy(copies_[k].data() + walker * bytes, arrays_[k].data + walker * bytes, bytes);
    }
  }
  void restore() {
    for (std::size_t k = 0; k < arrays_.size(); ++k)
      backend_.copy(arrays_[k].data, copies_[k].data(), arrays_[k].bytes);
  }

 private:
  Backend& backend_;
  std::vector<WalkerArray> arrays_;
  std::vector<Buffer<std::byte>> copies_;
};

Walkers::Walkers(WalkerSetting setting, const Sampler& sampler)
    : setting_(std::move(setting)),
      fermions_(fermions_for(sampler, setting_.algorithm)),
      is_complex_(sampler.is_complex()),
      mu_(fermions_.mu),
      insertions_(
          setting_.backend,
          std::vector<Insertion>(sampler.holds_insertions(setting_.algorithm) ? count() : 0)),
      chosen_(setting_.backend, count()) {
  const FieldSetting for_fields{setting_.backend, fermions_, count(), setting_.ranks.along_time};
  if (sampler.discrete) {
    discrete_ = std::make_unique<DiscreteValues>(for_fields, *sampler.discrete);
    fields_.push_back(discrete_.get());
  }
  for (const ContinuousField& kind : sampler.continuous)
    fields_.push_back(
        continuous_.emplace_back(std::make_unique<ContinuousValues>(for_fields, kind)).get());
  before_sweep_ = std::make_unique<Snapshot>(setting_.backend, arrays());
  // It must see each sweep begin.
  if (discrete_ || setting_.algorithm.sampler.has_exact_forces()) determinant();
}

Walkers::~Walkers() = default;

Determinant& Walkers::determinant() {
  if (determinant_) return *determinant_;
  if (!setting_.ranks.along_time.leads()) {
    determinant_ = std::make_unique<AwaitedDeterminant>(*this);
  } else if (!discrete_ && setting_.algorithm.sampler.has_exact_forces()) {
    determinant_ = guided_weight(*this);
  } else if (is_complex_) {
    determinant_ = std::make_unique<ExactWeight<Complex>>(*this);
  } else {
    determinant_ = std::make_unique<ExactWeight<double>>(*this);
  }
  return *determinant_;
}

LinearSystem& Walkers::linear_system() {
  if (!linear_system_) linear_system_ = std::make_unique<LinearSystem>(*this);
  return *linear_system_;
}

FermionWeight& Walkers::weight_of(int field, bool is_exact) {
  std::unique_ptr<FermionWeight>& weight = weights_[{field, is_exact}];
  if (weight) return *weight;
  if (is_exact) {
    weight = std::make_unique<DeterminantOfField>(determinant(), field);
  } else {
    weight = std::make_unique<Pseudofermions>(*this);
  }
  return *weight;
}

std::vector<WalkerArray> Walkers::arrays() {
  std::vector<WalkerArray> all{WalkerArray(insertions_)};
  for (Field* field : fields_) all.push_back(field->array());
  return all;
}

void Walkers::note_change() {
  for (Field* field : fields_) field->note_change();
}

void Walkers::draw_start(RandomStream random) {
  if (contents_) contents_->start();
  for (Field* field : fields_) field->draw_start(random);
  if (discrete_) discrete_->follow_moments(true);
}

void Walkers::measure(const Sweep& sweep, Outcomes& outcomes) {
  if (!contents_) determinant().measure(sweep, outcomes);
}

Determinant& Walkers::determinant_for(const Sweep& sweep) {
  determinant().begin(sweep, setting_.algorithm.stabilization.method.value_or(Stabilization::kQr));
  return determinant();
}

// Pseudofermions would hardly ever accept a field that is wholly another.
std::vector<double> Walkers::action(const Sweep& sweep) {
  std::vector<double> sum = determinant_for(sweep).action();
  for (Field* field : fields_)
    std::ranges::transform(sum, field->action(), sum.begin(), std::plus());
  for (Index w = 0; const Insertion& held : insertions_.download())
    sum[w++] -= determinant().log_odds(held);
  return sum;
}

// Where pseudofermions alone are used, the weight is positive and is sampled as it is.
std::vector<SampleWeight> Walkers::sample_weights(const Sweep& next) {
  return determinant_ ? determinant_for(next).sample_weights(next)
                      : std::vector<SampleWeight>(count());
}

void Walkers::exchange(Walkers& other, const std::vector<int>& chosen) {
  chosen_.upload(chosen);
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    const WalkerArray first = fields_[k]->array();
    setting_.backend.for_elements(first.bytes,
                                  SwapChosen{first.bytes / count(), chosen_.data(), first.data,
                                             other.fields_[k]->array().data});
  }
  note_change();
  other.note_change();
  if (insertions_.size() == 0 || other.insertions_.size() == 0) return;
  std::vector<Insertion> ours = insertions_.download();
  std::vector<Insertion> theirs = other.insertions_.download();
  for (int w = 0; w < count(); ++w) {
    if (chosen[w] != 0 &&
        std::isfinite(determinant().log_odds(theirs[w]) + other.determinant().log_odds(ours[w])))
      ours[w] =
          determinant().adopted(std::exchange(theirs[w], other.determinant().adopted(ours[w])));
  }
  insertions_.upload(ours);
  other.insertions_.upload(theirs);
}

Outcomes Walkers::run_sweep(const Sweep& sweep, const std::function<void(Outcomes&)>& work,
                            Buffer<double>& rows) {
  const std::optional<Stabilization> method = setting_.algorithm.stabilization.method;
  const auto attempt = [&](Stabilization by) {
    Outcomes outcomes(count());
    if (determinant_) determinant_->begin(sweep, by);
    work(outcomes);
    if (determinant_) determinant_->finish(sweep, outcomes);
    return outcomes;
  };
  before_sweep_->take();
  Outcomes outcomes(0);
  try {
    setting_.ranks.all.together([&] { outcomes = attempt(method.value_or(Stabilization::kQr)); });
  } catch (const SolveError&) {
    before_sweep_->restore();
    note_change();
    throw;
  }
  std::ignore = outcomes[kRepeated];
  if (const auto failed = spoiled_by_qr(outcomes); !method && !failed.empty())
    repeat(failed, [&] { return attempt(Stabilization::kJacobiSvd); }, rows, outcomes);
  if (discrete_) discrete_->follow_moments(sweep.is_warming());
  return outcomes;
}

// The same random numbers make it the same sweep, so the choice biases nothing.
void Walkers::repeat(const std::vector<Index>& failed, const std::function<Outcomes()>& attempt,
                     Buffer<double>& rows, Outcomes& outcomes) {
  std::vector<WalkerArray> results = arrays();
  results.emplace_back(rows);
  Snapshot kept(setting_.backend, results);
  kept.take();
  before_sweep_->restore();
  note_change();
  const Outcomes repeated = attempt();
  for (const Index w : failed) {
    kept.take(w, count());
    outcomes.take_walker(w, repeated);
    outcomes[kRepeated][w] = 1;
  }
  kept.restore();
  note_change();
}

}  // namespace dqmc
