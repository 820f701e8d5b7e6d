#include "core/measure/wick.hpp"

#include "core/measure/user_operator.hpp"
#include "core/models/operators.hpp"
#include "tests/support.hpp"

namespace dqmc::test {
namespace {

Contraction contracted(Wick& wick, const Operator& op) {
  const auto shared = std::make_shared<const Operator>(op);
  return wick.contract({shared, shared});
}

}  // namespace

// The values are tested through the program. These counts are what its speed rests on.
TEST_CASE("symmetry and equal products shorten a contraction", "[measure]") {
  const Config config = hubbard_config({"lattice.size=4"});
  Wick mirrored(config.fermions().sectors, config.fermions().mirror_signs, true);
  CHECK(contracted(mirrored, spin_z_operator(16)).size() == 2);
  Wick equal({{2}}, {}, true);
  CHECK(contracted(equal, spin_z_operator(16)).size() == 1);

  std::vector<OperatorTerm> pairs;
  std::vector<OperatorTerm> currents;
  for (const Offset offset : {Offset{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
    pairs.push_back({.offset = offset, .pair = std::array{0, 1}});
    currents.push_back({.at = offset, .offset = {2, 1}, .amplitude = {0, 1}});
  }
  CHECK(contracted(equal, expand(config.lattice, sum_of_terms(config.lattice, pairs)).op).size() ==
        1);
  const Contraction flow =
      contracted(equal, expand(config.lattice, sum_of_terms(config.lattice, currents)).op);
  CHECK(std::ranges::count_if(flow, [](const PairTerm& term) { return term.across.empty(); }) == 1);
  CHECK(equal.is_real(flow));
}

TEST_CASE("a contraction's length does not depend on the number of flavours", "[measure]") {
  for (const char* flavors : {"model.flavors=4", "model.flavors=1000"}) {
    const Config config = gauge_config({flavors});
    Wick wick(config.fermions().sectors, {}, false);
    CHECK(wick.contract(config.catalogue().offered().at("dimer").channel).size() == 9);
  }
}

}  // namespace dqmc::test
