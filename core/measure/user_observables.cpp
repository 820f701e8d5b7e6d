#include "core/measure/user_observables.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/measure/bubble.hpp"
#include "core/measure/counting/condensate.hpp"
#include "core/measure/counting/snapshots.hpp"
#include "core/measure/counting/totals.hpp"
#include "core/measure/pairs.hpp"
#include "core/measure/resolved_correlators.hpp"
#include "core/measure/user_operator.hpp"

namespace dqmc {
namespace {

class UserObservables {
 public:
  explicit UserObservables(Catalogue& catalogue)
      : catalogue_(catalogue), options_(catalogue.options()) {}

  void add_all() {
    for (const auto& [name, definition] : options_.operators) {
      require_new_name(name);
      family("operators." + name, {name}, [&, &name = name] { add_operator(name); });
    }
    for (const auto& [name, definition] : options_.means) {
      require_new_name(name);
      family("operators." + name, {name}, [&, &name = name] { add_means(name); });
    }
    for (const auto& [name, wave] : options_.ratios)
      family("measure.ratios", {name}, [&, &name = name, &wave = wave] { add_ratio(name, wave); });
    for (const auto& [name, total] : options_.totals)
      family("measure.totals." + name, {},
             [&, &name = name, &total = total] { add_total(catalogue_, name, total); });
    if (options_.snapshots > 0) add_snapshots(catalogue_);
    if (options_.condensate) family("measure.condensate", {}, [&] { add_condensate(catalogue_); });
    for (const auto& names : options_.correlators)
      family("measure.correlators", {names.first, names.second},
             [&] { add_between(names.first, names.second); });
    add_for("measure.site_resolved", options_.site_resolved, add_site_resolved);
    add_for("measure.unwrapped", options_.unwrapped, add_unwrapped);
    add_for("measure.vertex", options_.vertex, add_vertex);
  }

 private:
  void require_new_name(const std::string& name) const {
    if (catalogue_.offered().contains(name) || catalogue_.has(name))
      throw Refusal("operators." + name,
                    fmt::format("{} is the name of a built-in observable; choose another", name));
  }

  // Null for one of the model's.
  [[nodiscard]] const OperatorDefinition* definition_of(const std::string& name) const {
    for (const auto* operators : {&options_.operators, &options_.means}) {
      if (const auto own = operators->find(name); own != operators->end()) return &own->second;
    }
    return nullptr;
  }

  // What `work` adds must have new names. Its definitions spell out the user's operators, so that
  // runs that give one name to different ones are not merged.
  void family(const std::string& key, const std::set<std::string>& operators,
              const std::function<void()>& work) {
    std::vector<Observable>& list = catalogue_.list();
    const Index first = std::ssize(list);
    work();
    for (Observable& observable : std::span(list).subspan(first)) {
      if (std::ranges::count(list, observable.name, &Observable::name) > 1)
        throw Refusal(key,
                      fmt::format("would make a second observable named {}; rename the operator",
                                  observable.name));
      for (const std::string& name : operators) {
        if (const OperatorDefinition* own = definition_of(name))
          observable.definition += fmt::format(
              "; {}{} = {}", own->added_fermions() % 2 != 0 ? "the fermion " : "", name, own->text);
      }
    }
  }

  void add_for(const std::string& key, const std::set<std::string>& names,
               void (*add)(Catalogue&, const std::string&, const Probe&)) {
    for (const std::string& name : names) {
      const auto found = catalogue_.offered().find(name);
      if (found == catalogue_.offered().end()) throw std::logic_error("no operator " + name);
      if (catalogue_.has(name + "_mean_imag"))
        throw Refusal(key, name + " has a complex mean; give its two Hermitian parts instead");
      family(key, {name}, [&] { add(catalogue_, name, found->second); });
    }
  }

  void add_means(const std::string& name) {
    const OperatorDefinition& definition = *definition_of(name);
    const Fermions& fermions = *catalogue_.fermions();
    const UserOperator& own = expanded_[name] = expand(fermions.lattice, definition);
    if (own.cells_with_it == 0)
      throw Refusal("operators." + name,
                    "crosses an open edge in every cell; use a larger lattice.size");
    catalogue_.add_mean(name + "_mean", fmt::format("<{}>, mean over the cells that have it", name),
                        {own.op}, own.cells_with_it);
    catalogue_.list().back().alike = {name + "_cell"};
    catalogue_.add_each(name + "_cell", fmt::format("<{}> in each cell", name),
                        catalogue_.crystal() ? catalogue_.axes("", false)
                                             : std::vector{Axis{"site", own.op.anchors}},
                        own.op);
    if (definition.formula.empty() || definition.added_fermions() != 0 ||
        (own.is_real && !fermions.is_complex()) ||
        is_hermitian(fermions.lattice, fermions.flavors(), definition))
      return;
    catalogue_.add_mean(name + "_mean_imag", "the imaginary part of " + name + "_mean",
                        {Complex{0, -1} * own.op}, own.cells_with_it);
  }

  void add_ratio(const std::string& name, Vector wave) {
    const Grid grid = catalogue_.lattice().grid();
    const Offset sides = grid.sides();
    if (grid.cells() == 1) throw Refusal("measure.ratios", "needs more than one cell");
    const auto place = [&](Index axis_of_step) {
      Index index = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const Index side = sides.at(axis);
        const Index turns =
            std::lround(wave.at(axis) * sides.at(axis)) + (axis == axis_of_step ? 1 : 0);
        index = index * side + (turns % side + side) % side;
      }
      return index;
    };
    catalogue_.add(
        "ratio_" + name,
        fmt::format("1 - S(Q + dq)/S(Q) of {}_q, at Q = 2 pi ({})", name,
                    fmt::join(std::span(wave).first(catalogue_.crystal()->dimensions()), ", ")),
        {},
        [source = name + "_q", peak = place(-1),
         beside = place(std::ranges::max_element(sides) - sides.begin())](const Means& means,
                                                                          std::span<double> out) {
          out[0] = 1 - means[source][beside] / means[source][peak];
        });
  }

  void add_operator(const std::string& name) {
    constexpr std::size_t kMostProducts = 512;
    add_means(name);
    const UserOperator& own = expanded_.at(name);
    if (own.op.terms.size() > kMostProducts)
      throw Refusal(
          "operators." + name,
          fmt::format("multiplied out, it has {} products, and the limit for a correlator is "
                      "{}; measure.means gives its means alone",
                      own.op.terms.size(), kMostProducts));
    Probe probe = catalogue_.probe(own.op, name);
    probe.later_symbol += "+";
    probe.channel.scale = 1.0 / own.op.anchors;
    probe.is_complex = probe.is_complex || !(own.is_real || own.is_imaginary);
    probe.means = name + "_cell";
    probe.exists = own.exists;
    if (catalogue_.crystal()) probe.anchors.name = "cell";
    catalogue_.offer(name, probe);
    add_correlators(name, probe, name, name);
  }

  void add_between(const std::string& later, const std::string& earlier) {
    Probe probe = catalogue_.offered().at(later);
    const Probe& other = catalogue_.offered().at(earlier);
    const UserOperator& first = expanded_.at(later);
    const UserOperator& second = expanded_.at(earlier);
    probe.channel.earlier = other.channel.earlier;
    probe.earlier_symbol = other.earlier_symbol;
    probe.earlier_exists = other.exists;
    probe.is_complex =
        catalogue_.fermions()->is_complex() ||
        !((first.is_real && second.is_real) || (first.is_imaginary && second.is_imaginary));
    add_correlators(later + "_" + earlier, probe, later, earlier);
  }

  void add_correlators(const std::string& stem, const Probe& probe, const std::string& later,
                       const std::string& earlier) {
    const Lattice& lattice = catalogue_.lattice();
    const bool has_signs =
        probe.anchors.length == lattice.ndim && !lattice.staggered_signs().empty();
    for (const bool in_tau : catalogue_.times()) {
      const std::string suffix = Catalogue::suffix(in_tau);
      const std::string full = fmt::format("{}_full_r{}", stem, suffix);
      const auto add_sum = [&](std::string Channel::* sum, const char* order, const char* signs) {
        catalogue_.add_sum(
            sum, probe, in_tau, fmt::format("{}{}_{}", in_tau ? "chi_" : "", stem, order),
            fmt::format("{}sum_ij {}<{}_i{} {}_j>/cells", in_tau ? "integral over tau of " : "",
                        signs, probe.later_symbol, in_tau ? "(tau)" : "", probe.earlier_symbol));
        catalogue_.list().back().alike = {full, fmt::format("{}_full_ij{}", stem, suffix),
                                          fmt::format("{}_full_sum_d{}", stem, suffix),
                                          fmt::format("{}_full_d{}", stem, suffix)};
      };
      if (!in_tau || catalogue_.integrates()) {
        add_sum(&Channel::uniform, "uniform", "");
        if (has_signs) add_sum(&Channel::staggered, "af", "eps_i eps_j ");
      }
      if (!catalogue_.crystal()) continue;
      add_in_r(catalogue_, stem + "_full", probe, in_tau);
      derive_in_r(catalogue_, stem, probe, in_tau,
                  fmt::format("{} - {}_mean {}_mean", full, later, earlier),
                  [=](const Means& means, const Pairs& pairs) {
                    Correlator values = pairs.read(means, full);
                    const Complex product = conj(correlator(means, later + "_mean")[0]) *
                                            correlator(means, earlier + "_mean")[0];
                    for (Index k = 0; k < std::ssize(values); ++k)
                      values[k] += pairs.exist(k) ? -product : Complex{};
                    return values;
                  });
      add_in_q(catalogue_, stem, probe, in_tau);
    }
  }

  Catalogue& catalogue_;
  const MeasureOptions& options_;
  std::map<std::string, UserOperator> expanded_;
};

}  // namespace

void add_user_observables(Catalogue& catalogue) {
  UserObservables(catalogue).add_all();
  catalogue.check();
}

}  // namespace dqmc
