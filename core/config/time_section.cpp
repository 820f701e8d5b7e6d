#include <fmt/format.h>

#include <cmath>

#include "core/config/remarks.hpp"
#include "core/config/sections.hpp"

namespace dqmc {
namespace {

constexpr double kUsualWindow = 1;

bool is_whole(double slices) { return std::abs(slices - std::round(slices)) <= 1e-9 * slices; }

double slices_in(const Value& value, double length, double dtau) {
  if (is_whole(length / dtau)) return std::round(length / dtau);
  value.fail(fmt::format("{} is not a multiple of dtau = {}: it would be {:.10g} slices", length,
                         dtau, length / dtau));
}

double fewest_slices(double length, double longest_step) {
  return std::ceil(length / longest_step * (1 - 1e-9));
}

// The keys as they are given, in any combination that has a meaning.
struct GivenTime {
  explicit GivenTime(const Value& section) : section(section) {
    const auto number = [&](const char* key, double lowest, double highest) {
      const Value* value = section.find(key);
      return value != nullptr ? std::optional(value->number(lowest, highest)) : std::nullopt;
    };
    beta = number("beta", 1e-6, 1e6);
    theta = number("theta", 1e-6, 1e6);
    window = number("window", 0, 1e6);
    if (const Value* value = section.find("dtau"); value != nullptr && !value->is("auto"))
      dtau = value->number(1e-9, 1e3);
    if (const Value* value = section.find("ltrot")) ltrot = value->integer(2, kMostSlices);
    is_ground_state = theta.has_value();
    if (const Value* value = section.find("temperature")) take_temperature(*value);
    for (const char* key : {"beta", "ltrot"}) {
      if (const Value* value = section.find(key); value != nullptr && is_ground_state)
        value->fail(
            fmt::format("cannot stand beside {}; a ground state has theta, window and dtau alone",
                        theta ? "theta" : "a temperature of 0"));
    }
    if (is_ground_state) return;
    if (window)
      section.at("window").fail(
          "belongs to a ground state, which needs time.theta in place of beta");
    if (!beta && !(dtau && ltrot))
      section.fail("needs a temperature, or beta, or dtau and ltrot, or for a ground state theta");
  }

  void take_temperature(const Value& value) {
    if (beta) value.fail("cannot stand beside beta, which is 1/temperature; give one of them");
    const double temperature = value.number(-HUGE_VAL, HUGE_VAL);
    if (temperature != 0 && !(temperature >= 1e-6 && temperature <= 1e6))
      value.fail(fmt::format("is {}; it must be from 1e-6 to 1e6, or 0 for the ground state",
                             temperature));
    if (temperature > 0 && theta)
      value.fail("must be 0 beside theta, which belongs to a ground state");
    is_ground_state = temperature == 0;
    if (!is_ground_state) beta = 1 / temperature;
  }

  // The key that a refusal of the grid's length names.
  [[nodiscard]] const Value& length() const {
    const Value* value = section.find(is_ground_state ? "theta" : "beta");
    return value != nullptr ? *value : section.at("temperature");
  }

  const Value& section;
  std::optional<double> beta;
  std::optional<double> dtau;
  std::optional<int> ltrot;
  std::optional<double> theta;
  std::optional<double> window;
  bool is_ground_state;
};

TimeGrid thermal_grid(const GivenTime& given) {
  const auto& [section, beta, dtau, ltrot, theta, window, is_ground_state] = given;
  if (!beta || !dtau)
    return {dtau.value_or(beta.value_or(0) / ltrot.value_or(1)), ltrot.value_or(0)};
  const bool may_shorten = section.find("beta") == nullptr && !ltrot;
  const double whole = may_shorten ? std::max(fewest_slices(*beta, *dtau), 2.0)
                                   : slices_in(given.length(), *beta, *dtau);
  if (whole < 2 || whole > kMostSlices)
    given.length().fail(fmt::format("makes ltrot {}; it must be from 2 to {}", whole, kMostSlices));
  if (ltrot && whole != *ltrot)
    section.at("ltrot").fail(fmt::format("is {}, but beta / dtau is {}", *ltrot, whole));
  const bool divides = std::abs(*beta / *dtau - whole) <= 1e-9 * whole;
  return {divides ? *dtau : *beta / whole, static_cast<int>(whole)};
}

// Its finest step has `finer` times the slices.
TimeGrid checked_grid(const GivenTime& given, double dtau, double slices, double projection,
                      int finer) {
  if (slices * finer > kMostSlices) {
    given.length().fail(fmt::format("{}it makes {} slices, and the limit is {}",
                                    given.is_ground_state ? "with the window " : "", slices * finer,
                                    kMostSlices));
  }
  return {dtau, static_cast<int>(slices), static_cast<int>(projection)};
}

// A θ that is chosen has an even number of slices, so that half of it can test it.
TimeGrid projection_grid(const GivenTime& given, double dtau, double first_theta = 0) {
  const Value& section = given.section;
  const double projection = given.theta ? slices_in(section.at("theta"), *given.theta, dtau)
                                        : 2 * fewest_slices(first_theta / 2, dtau);
  if (!given.window && given.theta && given.dtau && !is_whole(kUsualWindow / dtau))
    section.fail_at("window",
                    fmt::format("is missing, and its default of {} is not a multiple of dtau = {}",
                                kUsualWindow, dtau));
  const double window = given.window ? slices_in(section.at("window"), *given.window, dtau)
                                     : std::max(std::round(kUsualWindow / dtau), 1.0);
  return checked_grid(given, dtau, 2 * projection + window, projection,
                      given.dtau ? 1 : 1 << (Limits::kSteps - 1));
}

// The longest step up to this one that divides the window and any θ.
double dividing_step(const GivenTime& given, double longest) {
  constexpr double kMostShortening = 10;
  const double window = given.window.value_or(given.theta ? 0 : kUsualWindow);
  const double length = window > 0 ? window : given.theta.value_or(longest);
  const double first = fewest_slices(length, longest);
  for (int more = 0; more < std::min<double>(kMostShortening * first, kMostSlices); ++more) {
    const double step = length / (first + more);
    if (is_whole(given.theta.value_or(0) / step)) return step;
  }
  given.section.at("window").fail(
      "has no long common divisor with theta; round them, or give dtau");
}

// The largest energy that one particle can have, roughly.
double energy_scale(const Fermions& fermions) {
  const Lattice& lattice = fermions.lattice;
  double scale = std::max(lattice.hopping_bound(), fermions.largest_coupling());
  for (int site = 0; site < std::ssize(lattice.energy); ++site)
    scale = std::max(scale, std::abs(lattice.energy[site] - fermions.mu));
  return scale > 0 ? scale : 1;
}

}  // namespace

void read_time(const Value& section, Config& config) {
  section.allow_keys(key_names_in("time"));
  const GivenTime given(section);
  if (given.is_ground_state) require_taken(given.length(), "model.particles", config);
  config.limits = {!given.dtau && !given.ltrot, given.is_ground_state && !given.theta};
  if (config.limits.any()) {
    config.time = {1e-6, 4, given.is_ground_state ? 1 : 0};
  } else {
    config.time = given.is_ground_state ? projection_grid(given, given.dtau.value_or(0))
                                        : thermal_grid(given);
  }
}

// The coarsest step only bends the fit, so it may be longer than a run's own should be. Functions
// of τ lie on its grid, which must resolve their fastest decay.
void choose_grid_of_limits(const Value& section, Config& config) {
  constexpr double kFewestSlices = 4;
  // In units of 1/t. A constraint cuts more paths with each longer step, and a back-propagation
  // starts from a trial state that has been improved. But a large lattice has low states, and
  // errors small enough to show them.
  constexpr int kLargeLattice = 128;
  const bool is_path = config.sampler.has_populations();
  const double first_projection = is_path && config.lattice.ndim <= kLargeLattice ? 2 : 4;
  const GivenTime given(section);
  const double scale = energy_scale(config.fermions());
  const double longest =
      std::min(longest_safe_step(config) * 4 / 3, (is_path                         ? 0.8
                                                   : config.measure.time_displaced ? 1
                                                                                   : 2) /
                                                      scale);
  if (given.beta) {
    const double slices = std::max(fewest_slices(*given.beta, longest), kFewestSlices);
    config.time = checked_grid(given, *given.beta / slices, slices, 0, 1 << (Limits::kSteps - 1));
    return;
  }
  double hopping = 0;
  for (const Complex bond : config.lattice.hopping) hopping = std::max(hopping, magnitude(bond));
  config.time = projection_grid(given, given.dtau ? *given.dtau : dividing_step(given, longest),
                                first_projection / (hopping > 0 ? hopping : scale));
}

}  // namespace dqmc
