#include "core/sampler/square_root.hpp"

#include <cmath>

#include "core/base/scalar.hpp"

namespace dqmc {

// The zeros and poles alternate, at least · sc²(l K/(2n + 1)) for the modulus √(1 − least/most).
// The error falls as 4 e^{−π² (2n + 1)/(2K)}.
std::vector<RootFactor> factors_of_square_root(double least, double most, double error) {
  constexpr int kHalvings = 60;
  const double modulus = std::sqrt(1 - least / most);
  const double period = std::comp_ellint_1(modulus);
  const int count = static_cast<int>(std::ceil(period * std::log(4 / error) / abs2(kPi) - 0.5));
  const auto place = [&](int l) {
    double angle = kPi / 4;
    for (int k = 1; k <= kHalvings; ++k)
      angle += std::ldexp(std::ellint_1(modulus, angle) < l * period / (2 * count + 1) ? kPi : -kPi,
                          -k - 2);
    return least * abs2(std::tan(angle));
  };
  std::vector<RootFactor> factors;
  for (int k = 1; k <= count; ++k) factors.push_back({place(2 * k - 1), place(2 * k)});
  return factors;
}

}  // namespace dqmc
