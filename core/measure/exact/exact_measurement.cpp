#include "core/measure/exact/exact_measurement.hpp"

#include <algorithm>

#include "core/measure/exact/contraction_codes.hpp"

namespace dqmc {
namespace {

// The channels whose numbers are of one type, on the device.
template <class Scalar, class Value>
class Contractor {
 public:
  Contractor(Backend& backend, const Fermions& fermions, Index walkers,
             const ContractionCodes<Value>& codes)
      : backend_(backend),
        fermions_(fermions),
        walkers_(walkers),
        row_length_(codes.row_length),
        sectors_(backend, fermions.sectors),
        signs_(backend, fermions.lattice.staggered_signs()),
        lines_(backend, codes.lines),
        sites_(backend, codes.sites),
        taps_(backend, codes.taps),
        links_(backend, codes.links),
        line_monomials_(backend, codes.line_monomials),
        kept_lines_(backend, codes.kept_lines),
        monomials_(backend, codes.monomials),
        profiles_(backend, codes.profiles),
        means_(backend, codes.means),
        terms_(backend, codes.terms),
        determinant_sums_(backend, codes.determinant_sums),
        determinants_(backend, codes.determinants),
        summands_(backend, codes.summands),
        numbers_(backend, codes.numbers),
        rows_(backend, walkers * row_length_),
        rows_at_zero_(backend, rows_.size()),
        partial_sums_(backend, 0) {
    Index partial_sums = 0;
    for (const auto& [displaced, shape, channels, determinant_sums] : codes.batches) {
      Batch& batch =
          batches_.emplace_back(Batch{displaced, shape, {backend, channels}, determinant_sums});
      batch.shape.channels = batch.channels.data();
      partial_sums = std::max(partial_sums, walkers * shape.parts() * shape.sums * shape.length());
    }
    partial_sums_ = {backend, partial_sums};
  }

  // `hole` is that of equal times, if the view has a weight.
  void add(const GreenView<Scalar>& view, const Scalar* hole) {
    if (batches_.empty() && means_.size() == 0) return;
    const int ndim = fermions_.modes();
    if (kept_lines_.size() > 0) evaluate(view, kept_lines_, line_monomials_);
    evaluate(view, profiles_, monomials_);
    if (view.weight > 0) {
      backend_.for_teams({means_.size() > 0 ? walkers_ : 0, ndim},
                         AddMeans<Value>{view.weight, static_cast<int>(means_.size()),
                                         means_.data(), row_length_, rows_.data()});
      correlate(false, {0, view.weight, view.weight}, view.equal_time, hole, rows_);
    }
    if (view.particle == nullptr) return;
    if (view.l == 0) rows_at_zero_.copy_from(rows_.data());
    const bool is_end = view.l == 0 || view.l == fermions_.time.ltrot;
    correlate(true, {view.l, 1, (is_end ? 0.5 : 1) * fermions_.time.dtau}, view.particle, view.hole,
              rows_at_zero_);
  }

 private:
  struct Batch {
    bool displaced;
    PairBatch shape;
    Buffer<ChannelCode> channels;
    std::optional<Range> determinant_sums;
  };

  [[nodiscard]] LineTables<Value> tables() const {
    return {lines_.data(), sites_.data(), taps_.data()};
  }

  void evaluate(const GreenView<Scalar>& view, const Buffer<ProfileCode>& profiles,
                const Buffer<MonomialCode<Value>>& monomials) {
    const int count = static_cast<int>(profiles.size());
    backend_.for_teams(
        {walkers_ * (count + 1), fermions_.modes()},
        EvaluateProfiles<Scalar, Value>{
            view, fermions_.modes(), fermions_.matrices(),
            fermions_.has_phase ? static_cast<int>(sectors_.size()) : 0, sectors_.data(), tables(),
            count, profiles.data(), monomials.data(), links_.data(), row_length_, rows_.data()});
  }

  void correlate(bool displaced, ViewWeights weights, const Scalar* particle, const Scalar* hole,
                 const Buffer<Value>& earlier_rows) {
    for (const Batch& batch : batches_) {
      if (batch.displaced != displaced) continue;
      const PairBatch& shape = batch.shape;
      const Index elements = walkers_ * shape.parts() * shape.length();
      const CorrelatePairs<Scalar, Value> plain{shape,
                                                weights,
                                                fermions_.modes(),
                                                fermions_.matrices(),
                                                particle,
                                                hole,
                                                signs_.data(),
                                                tables(),
                                                terms_.data(),
                                                row_length_,
                                                rows_.data(),
                                                earlier_rows.data(),
                                                partial_sums_.data()};
      if (batch.determinant_sums) {
        using Kernel = CorrelateDeterminants<Scalar, Value>;
        static_assert(Kernel::kMostRows == DeterminantSum::kMostRows);
        constexpr Index kLanes = 64;
        backend_.for_teams({elements, kLanes, DeterminantSum::kMostValues * Index{sizeof(Value)}},
                           Kernel{plain, *batch.determinant_sums, determinant_sums_.data(),
                                  determinants_.data(), summands_.data(), numbers_.data()});
      } else {
        backend_.for_elements(elements, plain);
      }
      backend_.for_teams(
          {walkers_ * shape.count, shape.length()},
          CollectPairs<Value>{shape, weights, row_length_, rows_.data(), partial_sums_.data()});
    }
  }

  Backend& backend_;
  const Fermions& fermions_;
  Index walkers_;
  Index row_length_;
  Buffer<Sector> sectors_;
  Buffer<int> signs_;
  Buffer<LineCode> lines_;
  Buffer<int> sites_;
  Buffer<WeightedSite<Value>> taps_;
  Buffer<LinkCode> links_;
  Buffer<MonomialCode<Value>> line_monomials_;
  Buffer<ProfileCode> kept_lines_;
  Buffer<MonomialCode<Value>> monomials_;
  Buffer<ProfileCode> profiles_;
  Buffer<MeanCode<Value>> means_;
  Buffer<TermCode<Value>> terms_;
  Buffer<DeterminantSumCode> determinant_sums_;
  Buffer<DeterminantCode> determinants_;
  Buffer<SummandCode<Value>> summands_;
  Buffer<int> numbers_;
  std::vector<Batch> batches_;
  Buffer<Value> rows_;  // each walker's profiles
  Buffer<Value> rows_at_zero_;
  Buffer<Value> partial_sums_;
};

template <class Scalar>
class ExactMeasurement final : public Measurement {
 public:
  ExactMeasurement(const WalkerSetting& place, const Fermions& fermions,
                   const std::vector<Channel>& channels, int cells_in_part, WalkerValues& values)
      : backend_(place.backend),
        batch_{fermions.modes(), place.walkers * fermions.matrices()},
        hole_(backend_, 0) {
    Wick wick(fermions.sectors, fermions.mirror_signs, !kIsComplex<Scalar>, fermions.lattice.ndim);
    ContractionCodes<Scalar> plain(wick, cells_in_part);
    ContractionCodes<Complex> widened(wick, cells_in_part);
    for (const Channel& channel : channels) {
      const auto add_pairs = [&](bool is_real, const auto& terms) {
        const Complex* factors = factors_.emplace_back(backend_, channel.factors).data();
        kIsComplex<Scalar> || is_real ? plain.add_pairs(channel, terms, factors, values)
                                      : widened.add_pairs(channel, terms, factors, values);
      };
      if (takes_determinants(channel)) {
        const std::vector<DeterminantSum> sums = as_determinants(wick, channel);
        add_pairs(are_real(wick, sums), sums);
      } else if (const Contraction contraction = wick.contract(channel); channel.earlier) {
        add_pairs(wick.is_real(contraction), contraction);
      } else if (kIsComplex<Scalar> || wick.is_real(contraction)) {
        plain.add_mean(channel, contraction, values);
      } else {
        widened.add_mean(channel, contraction, values);
      }
    }
    plain_.emplace(backend_, fermions, place.walkers, plain);
    widened_.emplace(backend_, fermions, place.walkers, widened);
    if (std::ranges::any_of(channels,
                            [](const Channel& own) { return own.earlier && !own.displaced; }))
      hole_ = {backend_, batch_.elements()};
  }

  void observe(const AnyGreenView& any) override {
    const auto& view = std::get<GreenView<Scalar>>(any);
    if (view.weight == 0 && view.particle == nullptr) return;
    if (view.weight > 0 && hole_.size() > 0) {
      const HoleOfGreen<Scalar> transpose{batch_, view.equal_time, hole_.data()};
      backend_.for_teams(transpose.launch(), transpose);
    }
    if (plain_) plain_->add(view, hole_.data());
    if (widened_) widened_->add(view, hole_.data());
  }

 private:
  Backend& backend_;
  MatrixBatch batch_;
  Buffer<Scalar> hole_;
  std::vector<Buffer<Complex>> factors_;
  std::optional<Contractor<Scalar, Scalar>> plain_;
  std::optional<Contractor<Scalar, Complex>> widened_;  // complex operators on a real G
};

}  // namespace

MeasurementPlan exact_measurement(const Sampler& sampler, const std::vector<Channel>& channels) {
  // Few walkers need short parts to fill a GPU. Sums depend on the parts, so those must not follow
  // the batch itself.
  const int cells_in_part = sampler.cost_law().has_many_walkers ? 32 : 8;
  const bool is_complex = sampler.is_complex();
  return [=](Walkers& walkers, WalkerValues& values) -> std::unique_ptr<Measurement> {
    const WalkerSetting& place = walkers.setting();
    // It needs all of τ, which only the first of the ranks that split it has.
    if (!place.ranks.along_time.leads()) return std::make_unique<Measurement>();
    return exact_measurement(place, walkers.fermions(), is_complex, channels, values,
                             cells_in_part);
  };
}

std::unique_ptr<Measurement> exact_measurement(const WalkerSetting& place, const Fermions& fermions,
                                               bool is_complex,
                                               const std::vector<Channel>& channels,
                                               WalkerValues& values, int cells_in_part) {
  if (is_complex)
    return std::make_unique<ExactMeasurement<Complex>>(place, fermions, channels, cells_in_part,
                                                       values);
  return std::make_unique<ExactMeasurement<double>>(place, fermions, channels, cells_in_part,
                                                    values);
}

}  // namespace dqmc
