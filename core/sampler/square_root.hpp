#pragma once

#include <vector>

namespace dqmc {

// (x + low)/(x + high)
struct RootFactor {
  double low;
  double high;
};

// Zolotarev's approximation: their product is √x times a constant, within that relative error from
// `least` to `most`.
std::vector<RootFactor> factors_of_square_root(double least, double most, double error);

}  // namespace dqmc
