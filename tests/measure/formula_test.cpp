#include <fmt/ranges.h>

#include "core/config/operator_formula.hpp"
#include "core/config/words.hpp"
#include "core/measure/normal_form.hpp"
#include "tests/support.hpp"

namespace dqmc::test {

// Each is a valid formula with a few words put in, left out or changed.
TEST_CASE("any text is refused as a formula, or is read again from what is stored", "[measure]") {
  const Config config =
      hubbard_config({"lattice={type: honeycomb, size: [3, 2], boundary: [0.7, open]}"});
  const Crystal crystal = config.lattice.crystal.value_or(Crystal{});
  const Parameters parameters(Value::parse("J: -0.5", "test", {}));
  OperatorDefinition hole;
  const FormulaScope scope{
      crystal, 2, parameters, {"hole"}, [&](const std::string&) -> auto& { return hole; }};
  hole = read_operator_formula("(1 - n(up)) * (1 - n(down))", scope);
  const std::vector<std::string> seeds{
      "hole * Sz [ 1 , 0 ] * Sx ( B ) [ 0 , - 1 ] - J ^ 2 * ( n - 1 ) ** 2",
      "exp ( I * pi / 3 ) * cd ( A , up ) * c ( B , 2 ) [ 4 , 0 ] / sqrt ( 2 ) + h.c.",
      "dag ( c ( up ) * Sy ( B ) + 1e-3 * c ( down ) * n ( A , 1 ) ) [ 1 , 1 ]"};
  std::vector<std::string> words{
      "1e999", "1e11", "0", "12", ".", "\n", "\xff", std::string(1, '\0'), "{}", "e"};
  for (const std::string& seed : seeds)
    std::ranges::copy(split(seed, " "), std::back_inserter(words));
  int read = 0;
  for (std::uint32_t trial = 0; trial < 30000; ++trial) {
    auto choose = [random = RandomStream{1, trial}, next = 0](std::size_t count) mutable {
      return static_cast<Index>(random.uniform(Purpose::kBenchmark, 0, next++).first *
                                static_cast<double>(count));
    };
    std::vector<std::string> text = split(seeds[choose(seeds.size())], " ");
    for (Index changes = choose(3); changes >= 0; --changes) {
      const auto place = text.begin() + choose(text.size());
      const Index kind = choose(3);
      if (kind > 0) *place = (kind == 1 ? *place + " " : "") + words[choose(words.size())];
      if (kind == 0) text.erase(place);
    }
    OperatorDefinition first;
    try {
      first = read_operator_formula(fmt::format("{}", fmt::join(text, " ")), scope);
    } catch (const BadFormula&) {
      continue;
    }
    ++read;
    const OperatorDefinition again = read_operator_formula(first.formula, scope);
    if (again.formula != first.formula ||
        !(NormalForm(again.products, 2) - NormalForm(first.products, 2)).terms().empty())
      FAIL(first.formula);
  }
  CHECK(read > 500);
}

}  // namespace dqmc::test
