#include "core/models/transport.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/currents.hpp"

namespace dqmc {
namespace {

constexpr const char* kTransportKey = "measure.transport";

void require_currents(const Catalogue& catalogue, const ModelOptions& options) {
  constexpr int kMostFlavors = 8;
  const auto& crystal = catalogue.crystal();
  if (!crystal || !crystal->periodic())
    throw Refusal(kTransportKey, "needs a generated lattice with no open edge");
  if (options.flavors > kMostFlavors)
    throw Refusal(kTransportKey, fmt::format("takes at most {} flavours", kMostFlavors));
  const auto moves_particles = [&](const ModelTerm& term) {
    return std::ranges::any_of(term.op.products, [&](const LadderProduct& own) {
      return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
        return displacement_by(*crystal, own.ladders, axis) != 0;
      });
    });
  };
  if (options.type->phonons == OwnPhonons::kOnBonds ||
      std::ranges::any_of(options.phonons, moves_particles))
    throw Refusal(kTransportKey, "cannot take phonons that change a hopping");
  if (std::ranges::any_of(options.fields,
                          [&](const ModelTerm& own) { return own.cells && moves_particles(own); }))
    throw Refusal(kTransportKey, "cannot take a field that moves particles in only some cells");
  if (catalogue.options().transport == TotalCurrents::kChargeAndEnergy &&
      (options.has_phonons() || !options.potential.empty() || !catalogue.cells_are_alike()))
    throw Refusal(
        kTransportKey,
        "there is no energy current here with phonons, a potential, disorder or a field on "
        "only some cells; `charge` gives the other one");
}

}  // namespace

void declare_transport(Catalogue& catalogue, const ModelOptions& options) {
  require_currents(catalogue, options);
  const Crystal& crystal = *catalogue.crystal();
  const Currents currents(catalogue.lattice(), crystal, options);
  const auto on_lattice = [&](const NormalForm& form) {
    return expand(catalogue.lattice(), {form.products(options.flavors)}).op;
  };
  const std::string_view axes = std::string_view("xyz").substr(0, crystal.dimensions());
  std::vector<std::pair<std::string, Probe>> probes;
  const auto add_current = [&](const std::string& name, const char* kind, const NormalForm& form) {
    const Operator op = on_lattice(form);
    catalogue.add_mean(
        "transport_" + name,
        fmt::format("<{0}>/N, {0} = the total {1} current along {2}", name, kind, name[1]), {op});
    probes.emplace_back(name, catalogue.probe(op, name));
  };
  for (int a = 0; a < crystal.dimensions(); ++a) {
    add_current({'j', axes[a]}, "charge", currents.of_charge(a));
    for (int b = a; b < crystal.dimensions(); ++b)
      catalogue.add_mean(
          fmt::format("diamagnetic_{}{}", axes[a], axes[b]),
          fmt::format("<[P_{}, [H, P_{}]]>/N, P = the sum of all positions", axes[a], axes[b]),
          {on_lattice(currents.diamagnetic(a, b))});
  }
  for (int a = 0;
       a < crystal.dimensions() && catalogue.options().transport == TotalCurrents::kChargeAndEnergy;
       ++a)
    add_current({'e', axes[a]}, "energy", currents.of_energy(a));
  for (auto later = probes.begin(); later != probes.end(); ++later) {
    for (auto earlier = later; earlier != probes.end(); ++earlier) {
      Probe both = later->second;
      both.channel.earlier = earlier->second.channel.later;
      catalogue.add_sum(&Channel::uniform_in_tau, both, true,
                        fmt::format("transport_{}_{}_tau", later->first, earlier->first),
                        fmt::format("Re <{}(tau) {}(0)>/N", later->first, earlier->first),
                        {catalogue.tau()});
    }
  }
}

}  // namespace dqmc
