#include "core/stabilize/green_functions.hpp"

#include <algorithm>
#include <utility>

#include "core/backend/matrix_kernels.hpp"

namespace dqmc {

template <class Scalar>
GreenFunctions<Scalar>::GreenFunctions(Backend& backend, Profile& profile,
                                       FermionMatrix<Scalar>& matrix, StackLayout layout,
                                       const std::optional<TrialState>& trial, int projection)
    : backend_(backend),
      profile_(profile),
      matrix_(matrix),
      projection_(projection),
      boundary_(TimeBoundary<Scalar>::of(backend, matrix.op().ndim, trial)),
      stack_(backend, profile, matrix, *boundary_,
             {.ltrot = matrix.op().ltrot, .projection = projection}, layout),
      green_(backend, profile, {matrix.op().ndim, matrix.op().walkers},
             boundary_->shape().columns) {}

template <class Scalar>
std::vector<LogDeterminant<Scalar>> GreenFunctions<Scalar>::determinants() {
  is_at_end_of_pass_ = false;
  stack_.skip_to_end();
  stack_.show(Direction::kUp, [&](auto& left, auto& right) { green_.invert(left, right); });
  return green_.determinants.download();
}

template <class Scalar>
std::vector<LogDeterminant<Scalar>> GreenFunctions<Scalar>::determinants_before(Direction pass) {
  is_at_end_of_pass_ = false;
  stack_.begin(pass);
  stack_.show(pass, [&](auto& left, auto& right) { green_.invert(left, right); });
  stack_.stay();
  return green_.determinants.download();
}

template <class Scalar>
std::vector<Scalar> GreenFunctions<Scalar>::at_time_zero() {
  stack_.show(Direction::kUp, [&](auto& left, auto& right) { green_.renew(left, right, false); });
  return green_.equal_time.download();
}

template <class Scalar>
const double* GreenFunctions<Scalar>::derivatives() {
  Derivatives<Scalar>& sums =
      derivatives_ ? *derivatives_ : derivatives_.emplace(backend_, profile_, matrix_);
  const Segments& segments = stack_.segments();
  is_at_end_of_pass_ = false;
  stack_.begin(Direction::kUp);
  for (int k = 0; k < segments.count(); ++k) {
    if (k > 0) stack_.step();
    stack_.show(Direction::kUp, [&](Product<Scalar>& left, Product<Scalar>& right) {
      green_.invert(left, right);
      green_.multiply_by_inverse(right);
      copy_blocks(backend_, left.a(), green_.tall(green_.fresh));
    });
    const Matrices<Scalar> right = green_.tall(green_.right_by_inverse);
    const Matrices<Scalar> left = green_.tall(green_.fresh);
    const int l = segments.boundary(k);
    stack_.propagator().apply_insertions(l, false, false, Side::kLeft, right);
    stack_.propagator().apply_insertions(l, false, true, Side::kLeft, left);
    sums.collect(l, segments.boundary(k + 1), right, left, green_.tall(green_.equal_time));
  }
  return sums.values();
}

template <class Scalar>
GreenView<Scalar> GreenFunctions<Scalar>::view(int l, double weight, bool time_displaced) const {
  return {l - projection_,
          weight,
          green_.equal_time.data(),
          time_displaced ? green_.particle.data() : nullptr,
          time_displaced ? green_.hole.data() : nullptr,
          green_.determinants.data(),
          matrix_.links().data() + Index{matrix_.op().previous(l)} * matrix_.links_in_slice(),
          Index{matrix_.op().ltrot} * matrix_.links_in_slice()};
}

// G ← X G X⁻¹ for the insertions X that are held at slice l, or going down the inverse of that.
template <class Scalar>
void GreenFunctions<Scalar>::cross_held(int l, Direction direction) {
  for (const Side side : {Side::kLeft, Side::kRight})
    stack_.propagator().apply_held(l, direction == Direction::kDown, side == Side::kRight, side,
                                   green_.batch.at(green_.equal_time.data()));
}

// A pass ends before what is held at its last boundary, and so where the next one begins.
template <class Scalar>
void GreenFunctions<Scalar>::recompute(const Pass<Scalar>& pass, int step, bool compare) {
  const Segments& segments = stack_.segments();
  const int k = segments.after(step, pass.direction);
  const bool is_last = step == segments.count();
  if (compare && !is_last && segments.is_in_window(k))
    cross_held(segments.boundary(k), pass.direction);
  stack_.show(is_last ? opposite(pass.direction) : pass.direction,
              [&](Product<Scalar>& left, Product<Scalar>& right) {
                green_.invert(left, right);
                green_.renew(left, right, compare);
                if (pass.time_displaced) boundary_->renew_displaced(green_, left, right, !compare);
              });
}

template <class Scalar>
void GreenFunctions<Scalar>::cross(const Pass<Scalar>& pass, int from, int to) {
  Propagator<Scalar>& propagator = stack_.propagator();
  const auto at = [&](Buffer<Scalar>& buffer) { return green_.batch.at(buffer.data()); };
  const Matrices<Scalar> green = at(green_.equal_time);
  if (pass.time_displaced) {
    for (int l = from; l < to; ++l) {
      if (l > from) pass.at_time(view(l, 0, true));
      propagator.wrap({l}, {l + 1}, green);
      propagator.multiply(l, l + 1, false, at(green_.particle), at(green_.particle));
      propagator.multiply(l, l + 1, true, at(green_.hole), at(green_.hole));
    }
    return;
  }
  if (pass.across && propagator.insertions() == Insertions{}) {
    for (const int step = to > from ? 1 : -1; propagator.holds_between(from, to); from += step) {
      pass.across(from, from + step, green);
      cross_held(from + step, pass.direction);
    }
    return pass.across(from, to, green);
  }
  const std::vector<int>& layers = matrix_.field_layers();
  SlicePoint point{from};
  for (int k = 0; k < std::abs(to - from); ++k) {
    if (k > 0 && propagator.holds_between(from, to)) {
      const SlicePoint between{to > from ? from + k : from - k};
      propagator.wrap(std::exchange(point, between), between, green);
      cross_held(between.l, pass.direction);
    }
    for (std::size_t n = 0; pass.at_layer && n < layers.size(); ++n) {
      const int layer = layers[to > from ? n : layers.size() - 1 - n];
      const SlicePoint next{to > from ? from + k : from - 1 - k, layer};
      propagator.wrap(std::exchange(point, next), next, green);
      pass.at_layer(next.l, layer, green);
    }
  }
  propagator.wrap(point, {to}, green);
}

template <class Scalar>
typename GreenFunctions<Scalar>::Reports GreenFunctions<Scalar>::run(const Pass<Scalar>& pass) {
  const Segments& segments = stack_.segments();
  const int steps = segments.count();
  const auto needs_green = [&](int step) {
    return pass.at_layer || segments.is_in_window(segments.after(step, pass.direction));
  };
  const bool has_green = stack_.begin(pass.direction) && is_at_end_of_pass_ && !pass.time_displaced;
  green_.wrap_errors.zero();
  if (pass.time_displaced) {
    green_.particle.resize(green_.batch.elements());
    green_.hole.resize(green_.batch.elements());
  }
  std::vector<double> first_spreads;
  for (int step = 0;; ++step) {
    const int k = segments.after(step, pass.direction);
    if (needs_green(step) && (step > 0 || !has_green))
      recompute(pass, step, pass.wraps && step > 0 && needs_green(step - 1));
    // The two ends hold a whole product each.
    if (step == 0) first_spreads = green_.spreads.download();
    if (pass.at_time && segments.is_in_window(k))
      pass.at_time(
          view(segments.boundary(k), segments.weight(k, step == steps), pass.time_displaced));
    if (step == steps) break;
    if (pass.wraps && needs_green(step) && needs_green(step + 1))
      cross(pass, segments.boundary(k),
            segments.boundary(segments.after(step + 1, pass.direction)));
    stack_.step();
  }
  stack_.end();
  is_at_end_of_pass_ = needs_green(steps);

  const auto determinants = green_.determinants.download();
  const std::vector<double> errors = green_.wrap_errors.download();
  const std::vector<double> spreads = green_.spreads.download();
  Reports reports(errors.size());
  for (std::size_t m = 0; m < reports.size(); ++m)
    reports[m] = {determinants[m], errors[m], std::max(first_spreads[m], spreads[m])};
  return reports;
}

template class GreenFunctions<double>;
template class GreenFunctions<Complex>;

}  // namespace dqmc
