#include <fmt/format.h>

#include <cmath>

#include "core/config/sections.hpp"

namespace dqmc {
namespace {

bool is_whole(double slices) { return std::abs(slices - std::round(slices)) <= 1e-9 * slices; }

double slices_in(const Value& value, double length, double dtau) {
  if (is_whole(length / dtau)) return std::round(length / dtau);
  value.fail(fmt::format("{} is not a multiple of dtau = {}: it would be {:.10g} slices", length,
                         dtau, length / dtau));
}

TimeGrid read_temperature(const Value& section) {
  if (const Value* window = section.find("window"))
    window->fail("belongs to a ground state, which needs time.theta in place of beta");
  const Value* beta = section.find("beta");
  const Value* dtau = section.find("dtau");
  const Value* ltrot = section.find("ltrot");
  const double length = beta != nullptr ? beta->number(1e-6, 1e6) : 0;
  TimeGrid time{dtau != nullptr ? dtau->number(1e-9, 1e3) : 0,
                ltrot != nullptr ? ltrot->integer(2, kMostSlices) : 0};
  if (beta == nullptr ? dtau == nullptr || ltrot == nullptr : dtau == nullptr && ltrot == nullptr) {
    section.fail("needs two of beta, dtau and ltrot, or for a ground state theta and dtau");
  }
  if (dtau == nullptr) {
    time.dtau = length / time.ltrot;
  } else if (beta != nullptr) {
    const double whole = slices_in(*beta, length, time.dtau);
    if (whole < 2 || whole > kMostSlices) {
      beta->fail(fmt::format("makes ltrot {}; it must be from 2 to {}", whole, kMostSlices));
    }
    if (ltrot != nullptr && whole != time.ltrot) {
      ltrot->fail(fmt::format("is {}, but beta / dtau is {}", time.ltrot, whole));
    }
    time.ltrot = static_cast<int>(whole);
  }
  return time;
}

TimeGrid read_projection(const Value& section, const Value& theta) {
  constexpr double kUsualWindow = 1;
  for (const char* key : {"beta", "ltrot"}) {
    if (const Value* value = section.find(key))
      value->fail("cannot stand beside theta; a ground state has theta, window and dtau alone");
  }
  const double dtau = section.at("dtau").number(1e-9, 1e3);
  const double projection = slices_in(theta, theta.number(1e-6, 1e6), dtau);
  const Value* window = section.find("window");
  if (window == nullptr && !is_whole(kUsualWindow / dtau))
    section.fail_at("window",
                    fmt::format("is missing, and its default of {} is not a multiple of dtau = {}",
                                kUsualWindow, dtau));
  const double whole =
      2 * projection + (window != nullptr ? slices_in(*window, window->number(0, 1e6), dtau)
                                          : std::round(kUsualWindow / dtau));
  if (whole > kMostSlices)
    theta.fail(
        fmt::format("with the window it makes {} slices, and the limit is {}", whole, kMostSlices));
  return {dtau, static_cast<int>(whole), static_cast<int>(projection)};
}

}  // namespace

TimeGrid read_time(const Value& section, const Config& config) {
  section.allow_keys(key_names_in("time"));
  const Value* theta = section.find("theta");
  if (theta == nullptr) return read_temperature(section);
  require_taken(*theta, "model.particles", config);
  return read_projection(section, *theta);
}

}  // namespace dqmc
