#include "core/config/tempering.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dqmc {
namespace {

bool have_same_graph(const Lattice& a, const Lattice& b) {
  return a.ndim == b.ndim && a.grid() == b.grid();
}

}  // namespace

bool have_same_values(const Sampler& a, const Sampler& b) {
  const auto is_wide = [](const Vertex& vertex) { return vertex.values == kMostValues; };
  return !a.discrete || !b.discrete ||
         std::ranges::equal(a.discrete->vertices, b.discrete->vertices, {}, is_wide, is_wide);
}

void check_tempered_key(const Value& list) {
  const std::string section = list.name().substr(0, list.name().find('.'));
  if (section != "model" && section != "parameters" && section != "time" && section != "bosons" &&
      section != "lattice")
    list.fail("expected a coupling such as model.U, with a list of values");
  if (list.name() == "model.type" || list.name() == "model.compact")
    list.fail("is no coupling; put it in a scan");
  if (list.items().size() < 2 || std::ssize(list.items()) > kMostReplicas)
    list.fail(fmt::format("needs from 2 to {} values", kMostReplicas));
}

void require_swappable(const Value& list, const Config& a, const Config& b) {
  const auto refuse = [&](const std::string& what, const char* advice) {
    list.fail(
        fmt::format("changes {}, so the replicas cannot swap their fields; {}", what, advice));
  };
  if (a.sampler.has_populations())
    list.fail(
        "sampler.type: constrained_path has no weights by which replicas could swap; put it in a "
        "scan");
  if (a.limits.any() || b.limits.any())
    list.fail("needs one grid in tau for all replicas; give time.dtau, with beta or theta");
  if (!have_same_graph(a.lattice, b.lattice) || a.given.type != b.given.type)
    refuse("the lattice", "put it in a scan");
  if (a.time.ltrot != b.time.ltrot)
    refuse(fmt::format("the number of slices from {} to {}", a.time.ltrot, b.time.ltrot),
           "to temper in beta, give time.ltrot in place of time.dtau");
  const Sampler& first = *a.model.sampler;
  const Sampler& second = *b.model.sampler;
  if (first.field().name != second.field().name ||
      first.field().components != second.field().components || !have_same_values(first, second))
    refuse("the auxiliary fields",
           "leave out a coupling of 0, or choose one decoupling for all values in the section "
           "sampler");
}

}  // namespace dqmc
