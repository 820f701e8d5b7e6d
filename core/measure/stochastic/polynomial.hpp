// Observables as polynomials in noise vectors, which the Wick formulas of the exact estimator
// build.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "core/measure/stochastic/contraction_kernels.hpp"

namespace dqmc {

// For each anchor, an operator Σ amplitude · c_site.
struct StencilTaps {
  int width;
  std::vector<Tap> taps;  // [width, anchors]
};
using Stencil = std::shared_ptr<const StencilTaps>;

Stencil make_stencil(int width, int anchors, const std::function<Tap(int k, int anchor)>& tap);

enum class NoiseKind : std::uint8_t {
  kNoise,  // these three are a NoiseTriple, at the source
  kParticle,
  kRest,
  kNoiseAtTau,  // and these one at τ
  kParticleAtTau,
  kRestAtTau,
  kParticleAcross,
  kHoleAcross,
  kPhases,  // of the bonds, at the source
  kPhasesAtTau,
};

struct Leg {
  bool later;
  NoiseKind kind;
  Stencil stencil;
  bool conjugated;
  int line;

  friend bool operator==(const Leg&, const Leg&) = default;
};

struct Monomial {
  Complex coefficient;
  std::vector<Leg> legs;
  int lines = 0;
};

struct Polynomial {
  Polynomial() = default;
  Polynomial(Complex constant) : monomials{{constant}} {}  // NOLINT(*-explicit-*): as a number
  explicit Polynomial(Monomial monomial) : monomials{std::move(monomial)} {}

  std::vector<Monomial> monomials;
};

Polynomial operator+(Polynomial a, const Polynomial& b);
// The lines of b get noise vectors of their own.
Polynomial operator*(const Polynomial& a, const Polynomial& b);
Polynomial conj(Polynomial a);
inline Polynomial operator*(double a, const Polynomial& b) { return Polynomial(Complex{a, 0}) * b; }
inline Polynomial operator-(const Polynomial& a) { return -1.0 * a; }
inline Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + -b; }

// The lines of Wick. Without `displaced`, the later place is on the source slice too.
struct NoiseLines {
  struct Site {
    Stencil stencil;
    bool later = true;
  };
  using Value = Polynomial;

  bool displaced;

  [[nodiscard]] Polynomial particle(const Site& i, const Site& j) const;
  [[nodiscard]] Polynomial hole(const Site& i, const Site& j) const;
  // Here the stencil's sites are bonds.
  [[nodiscard]] Polynomial phase(const Site& bond) const;
};

// A polynomial in two places, and the names of the observables that take its sums.
struct Channel {
  Polynomial polynomial;
  int anchors;
  bool displaced = false;
  std::string correlator;
  std::string uniform;
  std::string staggered;
  // With both places the same, or for a polynomial in the later one alone.
  std::string local;
  std::string local_in_tau;
  std::string each;
  std::vector<Complex> phases;  // of the correlator's displacements; empty for all 1
};

// Those whose observables are not in the catalogue are skipped later.
std::vector<Channel> gauge_channels(const Config& config);
std::vector<Channel> hubbard_channels(const Config& config);

}  // namespace dqmc
