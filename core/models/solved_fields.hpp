#pragma once

#include "core/models/hamiltonian.hpp"

namespace dqmc {

// M has smaller singular values than a gauge field gives it, so a third of the step fits.
constexpr double kRoughnessOfU = 81;

// The oscillators first, and then any Gaussian fields of U.
struct PlainOscillators {
  std::vector<OscillatorMode> modes;
  std::vector<std::vector<PlainTap>> taps;  // of each mode

  // Those of gaussian_field(): the one in the phase of D, and then the one in its modulus.
  void add_gaussians(const std::vector<double>& u, double alpha, double dtau);
};

// As PlainTap numbers them.
std::vector<Complex> targets_at_rest(std::span<const double> energies, const Lattice& graph,
                                     double dtau);

// A Hamiltonian for pseudofermions, whose weight must be a power of det M†M of the plain slice. U
// takes two Gaussian fields on each site.
class SolvedFields {
 public:
  // `is_symmetric` says whether exchanging particles and holes leaves the model as it is.
  SolvedFields(const Hamiltonian& hamiltonian, const ModelInput& input, bool is_symmetric)
      : hamiltonian_(hamiltonian), input_(input), is_symmetric_(is_symmetric) {}

  // Why it cannot be, if so.
  [[nodiscard]] std::optional<std::string> obstacle() const;
  // Throws Refusal.
  void set_up(const std::shared_ptr<Fermions>& fermions, Model& model) const;

 private:
  [[nodiscard]] bool mirrors_holes() const;
  [[nodiscard]] const char* obstacle_of_sign() const;
  // Empty if an oscillator does not fit the plain slice.
  [[nodiscard]] std::optional<PlainOscillators> plain_oscillators() const;
  [[nodiscard]] ContinuousField with_oscillators(Fermions& fermions,
                                                 std::vector<double>& sizes) const;

  const Hamiltonian& hamiltonian_;
  const ModelInput& input_;
  bool is_symmetric_;
};

}  // namespace dqmc
