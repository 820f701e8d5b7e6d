// The free energy is that of the free part, and the integral of ⟨dH/dλ⟩ from λ = 0 to 1, with a
// companion at each node. The specific heat is the slope of the energy in ln β, from four more.
#include "core/models/thermodynamics.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <numeric>

#include "core/base/error.hpp"
#include "core/models/operators.hpp"

namespace dqmc {
namespace {

constexpr const char* kAtCouplings = "coupling_sums";
constexpr const char* kAtTemperatures = "temperature_sums";
// The central difference of fourth order.
constexpr std::array kSteps{-2, -1, 1, 2};
constexpr std::array kSlopeWeights{1.0 / 12, -8.0 / 12, 8.0 / 12, -1.0 / 12};

struct CouplingRule {
  std::vector<double> nodes;
  std::vector<double> weights;
};

// On [0, 1], by Newton's method.
CouplingRule gauss_legendre(int count) {
  constexpr int kIterations = 20;
  CouplingRule rule;
  for (int k = 0; k < count; ++k) {
    double x = -std::cos(kPi * (k + 0.75) / (count + 0.5));
    const auto slope = [&] {
      return count * (x * std::legendre(count, x) - std::legendre(count - 1, x)) / (x * x - 1);
    };
    for (int iteration = 0; iteration < kIterations; ++iteration)
      x -= std::legendre(count, x) / slope();
    rule.nodes.push_back((1 + x) / 2);
    rule.weights.push_back(1 / ((1 - x * x) * abs2(slope())));
  }
  return rule;
}

// Degenerate levels split within λ ≈ 1/(β · coupling), and the nodes crowd towards 0 as 1/count².
int coupling_nodes(const Fermions& fermions) {
  constexpr double kMost = 32;
  const double coupling = fermions.largest_coupling();
  return static_cast<int>(
      std::min(std::round(3 + 0.8 * std::sqrt(fermions.time.beta() * coupling)), kMost));
}

// The rule's error is about the integrand's Legendre coefficient of twice the nodes' order. This
// follows the decay of the last four that they give, and does not count on a slow one. At a level
// crossing the true error is near half the last coefficient, which sets the factor.
double quadrature_error(const CouplingRule& rule, std::span<const double> values) {
  const int count = static_cast<int>(values.size());
  if (count < 4) return 0;
  std::vector<double> sizes(count);
  for (int order = 1; order < count; ++order) {
    for (int k = 0; k < count; ++k)
      sizes[order] += rule.weights[k] * values[k] * std::legendre(order, 2 * rule.nodes[k] - 1);
    sizes[order] = std::sqrt(2 * order + 1) * std::abs(sizes[order]);
  }
  const double last = std::max(sizes[count - 1], sizes[count - 2]);
  const double before = std::max(sizes[count - 3], sizes[count - 4]);
  if (last == 0) return 0;
  return last / 2 * std::pow(std::min(1.0, 2 * last / before), count / 2.0 + 1) *
         std::min(1.0, 10 * last / std::ranges::max(sizes));
}

// A peak of the specific heat narrows with the size at most as the energy's noise does.
double step_in_log_beta(int sites) { return std::min(0.2, 0.8 / std::sqrt(sites)); }

Model scaled_model(const ModelInput& input, const SamplerOptions& sampler, double coupling,
                   double stretch) {
  Lattice lattice = input.lattice;
  ModelOptions options = input.options;
  for (double& u : lattice.interaction) u *= coupling;
  options.scale_interactions(coupling);
  TimeGrid time = input.time;
  time.dtau *= stretch;
  return options.type->make({lattice, options, time, sampler});
}

double mu_in(const Means& means, const Fermions& fermions) {
  return means.has("mu") ? means["mu"][0] : fermions.mu;
}

void declare_free_energy(Catalogue& catalogue, const CouplingRule& rule,
                         const std::function<double(double)>& of_free_part) {
  const Axis nodes{"coupling", std::ssize(rule.nodes)};
  const std::string places = fmt::format("at lambda = {:.6f}", fmt::join(rule.nodes, ", "));
  catalogue.add_statistic(kAtCouplings,
                          "<sign> and <sign lambda dH/dlambda>/N, up to a common factor, " + places,
                          {nodes, {"sum", 2}});
  catalogue.add("coupling_energy", "<dH/dlambda>/N " + places, {nodes},
                [rule](const Means& means, std::span<double> out) {
                  const auto sums = means[kAtCouplings];
                  for (std::size_t k = 0; k < out.size(); ++k)
                    out[k] = sums[2 * k + 1] / sums[2 * k] / rule.nodes[k];
                });
  catalogue.add("free_energy", "-ln Tr exp(-beta H')/(beta N), with H' = H - mu sum n", {},
                [=, fermions = catalogue.fermions()](const Means& means, std::span<double> out) {
                  const auto slopes = means["coupling_energy"];
                  out[0] = std::inner_product(
                      slopes.begin(), slopes.end(), rule.weights.begin(),
                      of_free_part(mu_in(means, *fermions)) / fermions->lattice.ndim);
                });
  catalogue.list().back().remainder = [rule](const Means& means, std::span<double> out) {
    out[0] = quadrature_error(rule, means["coupling_energy"]);
  };
}

void declare_entropy_and_heat(Catalogue& catalogue, double step) {
  const SharedFermions fermions = catalogue.fermions();
  const double beta = fermions->time.beta();
  const Derive of_free_energy = catalogue.list().back().remainder;
  catalogue.add(
      "entropy", "beta (<H'>/N - free_energy)", {}, [=](const Means& means, std::span<double> out) {
        out[0] = beta * (means["internal_energy"][0] -
                         mu_in(means, *fermions) * means["density"][0] - means["free_energy"][0]);
      });
  catalogue.list().back().remainder = [=](const Means& means, std::span<double> out) {
    of_free_energy(means, out);
    out[0] *= -beta;
  };
  catalogue.add_statistic(kAtTemperatures,
                          fmt::format("<sign>, <sign H>/N and <sign sum n>/N, up to a common "
                                      "factor, at beta exp({:.6f} k) for k = {}",
                                      step, fmt::join(kSteps, ", ")),
                          {{"temperature", std::ssize(kSteps)}, {"sum", 3}});
  catalogue.add("specific_heat", "beta^2 Var H'/N", {},
                [=](const Means& means, std::span<double> out) {
                  out[0] = 0;
                  for (std::size_t k = 0; k < kSteps.size(); ++k) {
                    const auto sums = means[kAtTemperatures].subspan(3 * k, 3);
                    out[0] -= beta * kSlopeWeights.at(k) / step *
                              (sums[1] - mu_in(means, *fermions) * sums[2]) / sums[0];
                  }
                });
}

}  // namespace

void add_thermodynamics(Model& model, const ModelInput& input, std::optional<int> couplings) {
  const char* key = "measure.thermodynamics";
  if (!input.time.is_thermal()) throw Refusal(key, "needs time.beta, and this is a ground state");
  if (!model.separate)
    throw Refusal(key, fmt::format("needs a free model to start from, which {} lacks",
                                   input.options.type->name));
  if (!input.options.bosons.empty() || !input.options.canonical.empty())
    throw Refusal(
        key,
        "needs a free model to start from, and has none with bosons or in a canonical ensemble");
  if (!model.sampler->takes(key)) throw Refusal(key, model.sampler->refusal_of(key));

  // They keep the run's decoupling.
  Algorithm algorithm{input.sampler};
  model.sampler->resolve(algorithm);
  const auto add = [&](const std::string& name, const Model& own, const char* into, Index first,
                       std::function<void(Catalogue&)> declare) {
    model.companions.list.push_back(
        {name, own.fermions, own.sampler, 1, true, std::move(declare), into, first});
  };
  const CouplingRule rule = gauss_legendre(couplings.value_or(coupling_nodes(*model.fermions)));
  // A weaker U may no longer make a moment.
  SamplerOptions of_weaker = algorithm.sampler;
  if (of_weaker.decoupling.rewriting.of_exchange == ChannelOfExchange::kMoments)
    of_weaker.decoupling = {.uses_symmetry = of_weaker.decoupling.uses_symmetry};
  for (Index k = 0; k < std::ssize(rule.nodes); ++k) {
    const Model own = scaled_model(input, of_weaker, rule.nodes[k], 1);
    add(fmt::format("coupling_{}", k), own, kAtCouplings, 2 * k,
        [separate = own.separate](Catalogue& catalogue) {
          catalogue.add_mean("coupling", "", separate().coupling);
        });
  }
  const double step = step_in_log_beta(input.lattice.ndim);
  for (Index k = 0; k < std::ssize(kSteps); ++k) {
    const Model own = scaled_model(input, algorithm.sampler, 1, std::exp(kSteps.at(k) * step));
    add(fmt::format("temperature_{}", k), own, kAtTemperatures, 3 * k,
        [separate = own.separate](Catalogue& catalogue) {
          catalogue.add_mean("energy", "", separate().whole);
          catalogue.add_mean("density", "", {density_operator(catalogue.lattice().ndim)});
        });
  }
  model.companions.declarations.emplace_back(
      [=, of_free_part = model.separate().free_energy](Catalogue& catalogue) {
        declare_free_energy(catalogue, rule, of_free_part);
        declare_entropy_and_heat(catalogue, step);
      });
  model.explanation.push_back(fmt::format(
      "thermodynamics: each walker has further chains at {} couplings and {} temperatures",
      rule.nodes.size(), kSteps.size()));
}

}  // namespace dqmc
