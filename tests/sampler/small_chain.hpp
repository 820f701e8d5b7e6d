// A short chain with U or V, as a many-body transfer matrix with the splitting of docs/physics.md.
// It uses neither fields nor determinants.
#pragma once

#include <bit>
#include <map>

#include "tests/models/random_hamiltonian.hpp"

namespace dqmc::test {

class SmallChain {
 public:
  // A ground state is projected from the occupations `trial`, with the bit flavour · sites + site.
  SmallChain(const Config& config, unsigned trial)
      : config_(config),
        sites_(config.lattice.ndim),
        flavors_(config.couplings.flavors),
        states_(Index{1} << sites_ * flavors_),
        kinetic_(states_ * states_),
        powers_{identity_matrix(states_)},
        ends_(config.time.is_thermal() ? powers_[0] : diagonal([=](unsigned state) {
          return state == trial ? 1.0L : 0.0L;
        })) {
    Matrix slice = diagonal([&](unsigned state) { return interaction_factor(state); });
    for (int bond = config.lattice.bonds() - 1; bond >= 0; --bond) {
      const Matrix hopping = hopping_on(bond);
      add_to(kinetic_, 1, hopping);
      const Matrix half = exponential(-config.time.dtau / 2.0L, hopping);
      slice = product(half, product(slice, half));
    }
    for (int l = 0; l < config.time.ltrot; ++l) powers_.push_back(product(slice, powers_.back()));
  }

  // As docs/observables.md defines them, with equal-time ones averaged over these slices.
  [[nodiscard]] std::map<std::string, std::vector<double>> observables(
      const std::vector<int>& slices) const {
    const auto mean = [&](const Matrix& op) {
      double sum = 0;
      for (const int l : slices) sum += correlator(op, l, powers_[0], l);
      return sum / static_cast<double>(slices.size());
    };
    std::map<std::string, std::vector<double>> values;
    Matrix number(states_ * states_);
    Matrix pair(states_ * states_);
    Matrix pair_back(states_ * states_);
    for (int i = 0; i < sites_; ++i) {
      const Matrix on_site = diagonal([&](unsigned state) { return particles(state, i); });
      values["density_site"].push_back(mean(on_site));
      add_to(number, 1, on_site);
      if (flavors_ == 1) continue;
      add_to(pair, 1, product(ladder(i, false), ladder(sites_ + i, false)));
      add_to(pair_back, 1, product(ladder(sites_ + i, true), ladder(i, true)));
    }
    values["kinetic_energy"] = {mean(kinetic_) / sites_};
    values["number_squared"] = {mean(product(number, number)) / sites_};
    if (flavors_ > 1) values["pair_s"] = {mean(product(pair_back, pair)) / sites_};
    const int start = config_.time.projection;
    for (int l = start; l <= config_.time.ltrot - start; ++l) {
      double& green = values["green_local_tau"].emplace_back();
      for (int mode = 0; mode < sites_ * flavors_; ++mode)
        green += correlator(ladder(mode, false), l, ladder(mode, true), start) / sites_ / flavors_;
    }
    return values;
  }

 private:
  [[nodiscard]] Matrix diagonal(const std::function<long double(unsigned)>& of_state) const {
    Matrix op(states_ * states_);
    for (unsigned state = 0; state < states_; ++state) op[state * (states_ + 1)] = of_state(state);
    return op;
  }

  [[nodiscard]] Matrix ladder(int mode, bool creates) const {
    Matrix op(states_ * states_);
    for (unsigned state = 0; state < states_; ++state) {
      if (((state >> mode & 1U) == 0) != creates) continue;
      op[state * states_ + (state ^ 1U << mode)] =
          std::popcount(state % (1U << mode)) % 2 == 0 ? 1 : -1;
    }
    return op;
  }

  [[nodiscard]] int particles(unsigned state, int site) const {
    int count = 0;
    for (int a = 0; a < flavors_; ++a) count += static_cast<int>(state >> (a * sites_ + site) & 1U);
    return count;
  }

  [[nodiscard]] Matrix hopping_on(int bond) const {
    const auto [i, j] = config_.lattice.l_bonds[bond];
    const Wide t = wide(config_.lattice.hopping[bond]);
    Matrix op(states_ * states_);
    for (int first = 0; first < sites_ * flavors_; first += sites_) {
      add_to(op, -t, product(ladder(first + i, true), ladder(first + j, false)));
      add_to(op, -std::conj(t), product(ladder(first + j, true), ladder(first + i, false)));
    }
    return op;
  }

  [[nodiscard]] Matrix exponential(long double factor, const Matrix& op) const {
    constexpr int kOrders = 25;
    Matrix sum = identity_matrix(states_);
    Matrix term = sum;
    for (int order = 1; order <= kOrders; ++order) {
      term = product(term, op);
      for (Wide& value : term) value *= factor / order;
      add_to(sum, 1, term);
    }
    return sum;
  }

  // U is U x²/2 with x = n − N/2. Beyond two flavours it has the four values of docs/methods.md,
  // whose small error belongs to the splitting.
  [[nodiscard]] long double interaction_factor(unsigned state) const {
    const ModelOptions& model = config_.couplings;
    const long double dtau = config_.time.dtau;
    const auto excess = [&](int site) { return particles(state, site) - flavors_ / 2.0L; };
    long double factor = std::exp(dtau * model.mu * std::popcount(state));
    for (const auto [i, j] : config_.lattice.l_bonds)
      factor *= std::exp(-dtau * model.v * excess(i) * excess(j));
    for (int i = 0; i < sites_; ++i) {
      const long double exponent = -dtau * model.u / 2 * excess(i) * excess(i);
      long double four_values = 0;
      for (const long double root : {std::sqrt(6.0L), -std::sqrt(6.0L)})
        four_values +=
            (1 + root / 3) * std::cosh(std::sqrt(Wide{2 * (3 - root) * exponent})).real();
      factor *= flavors_ > 2 ? four_values : std::exp(exponent);
    }
    return factor;
  }

  // Re ⟨later(l) earlier(start)⟩
  [[nodiscard]] double correlator(const Matrix& later, int l, const Matrix& earlier,
                                  int start) const {
    const auto trace = [&](const Matrix& op) {
      Wide sum = 0;
      for (Index k = 0; k < states_; ++k) sum += op[k * (states_ + 1)] * ends_[k * (states_ + 1)];
      return sum;
    };
    const Matrix left = product(powers_[config_.time.ltrot - l], later);
    const Matrix whole =
        product(product(product(left, powers_[l - start]), earlier), powers_[start]);
    return static_cast<double>((trace(whole) / trace(powers_.back())).real());
  }

  const Config& config_;
  int sites_;
  int flavors_;
  Index states_;
  Matrix kinetic_;
  std::vector<Matrix> powers_;  // of one slice
  Matrix ends_;                 // 1 for a trace, or the projector on the trial state
};

}  // namespace dqmc::test
