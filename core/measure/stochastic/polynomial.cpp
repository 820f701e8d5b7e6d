#include "core/measure/stochastic/polynomial.hpp"

namespace dqmc {
namespace {

// u(i) conj ξ(j)
Polynomial line(NoiseKind solution, const NoiseLines::Site& i, NoiseKind noise,
                const NoiseLines::Site& j) {
  return Polynomial(Monomial{
      {1, 0}, {{i.later, solution, i.stencil, false, 0}, {j.later, noise, j.stencil, true, 0}}, 1});
}

}  // namespace

Stencil make_stencil(int width, int anchors, const std::function<Tap(int k, int anchor)>& tap) {
  StencilTaps result{width};
  for (int k = 0; k < width * anchors; ++k) result.taps.push_back(tap(k / anchors, k % anchors));
  return std::make_shared<const StencilTaps>(std::move(result));
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  a.monomials.insert(a.monomials.end(), b.monomials.begin(), b.monomials.end());
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const Monomial& first : a.monomials) {
    for (const Monomial& second : b.monomials) {
      Monomial product{first.coefficient * second.coefficient, first.legs,
                       first.lines + second.lines};
      for (Leg leg : second.legs) {
        if (leg.kind < NoiseKind::kPhases) leg.line += first.lines;
        product.legs.push_back(std::move(leg));
      }
      result.monomials.push_back(std::move(product));
    }
  }
  return result;
}

Polynomial conj(Polynomial a) {
  for (Monomial& monomial : a.monomials) {
    monomial.coefficient = conj(monomial.coefficient);
    for (Leg& leg : monomial.legs) leg.conjugated = !leg.conjugated;
  }
  return a;
}

Polynomial NoiseLines::particle(const Site& i, const Site& j) const {
  if (!displaced || !i.later) return line(NoiseKind::kParticle, i, NoiseKind::kNoise, j);
  if (j.later) return line(NoiseKind::kParticleAtTau, i, NoiseKind::kNoiseAtTau, j);
  return line(NoiseKind::kParticleAcross, i, NoiseKind::kNoise, j);
}

Polynomial NoiseLines::hole(const Site& i, const Site& j) const {
  if (!displaced || !i.later) return line(NoiseKind::kRest, j, NoiseKind::kNoise, i);
  if (j.later) return line(NoiseKind::kRestAtTau, j, NoiseKind::kNoiseAtTau, i);
  return conj(line(NoiseKind::kHoleAcross, i, NoiseKind::kNoise, j));
}

Polynomial NoiseLines::phase(const Site& bond) const {
  const NoiseKind kind = displaced && bond.later ? NoiseKind::kPhasesAtTau : NoiseKind::kPhases;
  return Polynomial(Monomial{{1, 0}, {{bond.later, kind, bond.stencil, false, 0}}, 0});
}

}  // namespace dqmc
