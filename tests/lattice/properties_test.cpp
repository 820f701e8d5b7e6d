// Seeded random inputs for the readers and the edge colouring.
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "core/base/error.hpp"
#include "tests/support.hpp"

namespace dqmc::test {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int below(Index count) {
    return static_cast<int>((random_.uniform() + 1) / 2 * static_cast<double>(count));
  }
  std::string one_of(const std::vector<std::string>& choices) {
    return choices[below(std::ssize(choices))];
  }

 private:
  Random random_;
};

std::string with_typos(std::string text, Dice& dice) {
  for (int count = 1 + dice.below(3); count > 0; --count) {
    text.replace(dice.below(std::ssize(text)), dice.below(3),
                 dice.one_of({"",
                              "0",
                              "7",
                              "-",
                              ",",
                              ":",
                              " ",
                              "\n",
                              "\t",
                              "[",
                              "]",
                              "{",
                              "}",
                              "&a ",
                              "*a",
                              "!",
                              "\"",
                              "#",
                              ".",
                              "e9",
                              "nan",
                              "\xff",
                              std::string(1, '\0')}));
  }
  return text;
}

// Returns whether it was accepted. Any exception but InputError fails the test.
bool survives_storage(const std::string& text, const std::string& source) {
  CAPTURE(text);
  Settings settings;
  try {
    settings = settings_of(parse_config(text, source));
  } catch (const InputError& error) {
    CHECK(std::string(error.what()).find("typed") != std::string::npos);
    return false;
  }
  CHECK(settings_of(parse_config(to_yaml(settings), "stored")) == settings);
  return true;
}

}  // namespace

TEST_CASE("a mistyped config is refused by name, or is stored as it was read", "[lattice]") {
  const std::string text = to_yaml(settings_of(
      GENERATE(true, false) ? gauge_config({}) : hubbard_config({"lattice.boundary=[0.5, open]"})));
  Dice dice(1);
  int accepted = 0;
  for (int k = 0; k < 4000; ++k)
    accepted += survives_storage(with_typos(text, dice), "typed") ? 1 : 0;
  CHECK(accepted > 20);
  CHECK(accepted < 750);
}

TEST_CASE("a table is read the same in any layout, and a mistyped one does no harm", "[lattice]") {
  const auto path =
      std::filesystem::temp_directory_path() / fmt::format("typed_{}.txt", std::random_device()());
  Dice dice(2);
  for (int k = 0; k < 200; ++k) {
    const Lattice lattice = square_lattice({2 + dice.below(4), 2 + dice.below(4)}, {true, false});
    const std::string end = dice.one_of({"\n", "\r\n"});
    const std::string between = dice.one_of({" ", ",", ", ", "\t", "   "});
    std::string table = dice.one_of({"", "\xef\xbb\xbf"});
    table += dice.one_of({"", fmt::format("i{}j{}", between, end)});
    for (const Bond bond : lattice.l_bonds) {
      table += fmt::format("{}{}{}{}{}", bond.i + 1, between, bond.j + 1,
                           dice.one_of({"", " ", " # 7", end}), end);
    }
    table.resize(table.size() - dice.below(2) * end.size());
    const std::string config = fmt::format(
        "lattice: {{ndim: {}, nfam: {}, lfam: [{}], l_bonds: {{file: '{}'}}}}\n"
        "model: {{type: hubbard, U: 1}}\ntime: {{beta: 1, ltrot: 10}}\n",
        lattice.ndim, lattice.nfam(), fmt::join(lattice.family_lengths(), ","), path.string());
    CAPTURE(table);
    std::ofstream(path) << table;
    CHECK(parse_config(config, "typed").lattice.l_bonds == lattice.l_bonds);
    std::ofstream(path) << with_typos(table, dice);
    survives_storage(config, "typed");
  }
  std::filesystem::remove(path);
}

TEST_CASE("the families of a random crystal hold each bond once, and no site twice", "[lattice]") {
  Dice dice(3);
  for (int k = 0; k < 300; ++k) {
    const int orbitals = 1 + dice.below(4);
    const int lx = 3 + dice.below(5);
    const int ly = 3 + dice.below(5);
    std::vector<std::string> names(orbitals);
    for (int a = 0; a < orbitals; ++a)
      names[a] = fmt::format("{{name: o{}, position: [0.{}, 0]}}", a, a);
    std::set<std::array<int, 4>> kinds;
    for (int count = 1 + dice.below(8); count > 0; --count) {
      kinds.insert(
          {dice.below(orbitals), dice.below(orbitals), 1 + dice.below(2), dice.below(5) - 2});
    }
    std::string hoppings;
    std::multiset<std::pair<int, int>> expected;
    for (const auto [from, to, dx, dy] : kinds) {
      hoppings += fmt::format("{{from: o{}, to: o{}, offset: [{}, {}]}},", from, to, dx, dy);
      for (int cell = 0; cell < lx * ly; ++cell) {
        const int other = (cell / ly + dx) % lx * ly + (cell % ly + dy + ly) % ly;
        expected.insert(std::minmax(cell * orbitals + from, other * orbitals + to));
      }
    }
    const std::string crystal = fmt::format(
        "lattice={{type: custom, size: [{}, {}], vectors: [[1, 0], [0, 1]], orbitals: [{}], "
        "hoppings: [{}]}}",
        lx, ly, fmt::join(names, ","), hoppings);
    CAPTURE(crystal);
    const Lattice lattice = hubbard_config({crystal}).lattice;
    std::multiset<std::pair<int, int>> found;
    std::set<std::pair<int, int>> sites_of_families;
    for (int f = 0; f < lattice.nfam(); ++f) {
      for (int b = lattice.family_begin[f]; b < lattice.family_begin[f + 1]; ++b) {
        const Bond bond = lattice.l_bonds[b];
        found.insert(std::minmax(bond.i, bond.j));
        sites_of_families.insert({{f, bond.i}, {f, bond.j}});
      }
    }
    CHECK(found == expected);
    CHECK(sites_of_families.size() == 2 * found.size());
    std::size_t neighbours = 0;
    for (const auto& star : lattice.stars()) neighbours = std::max(neighbours, star.size());
    CHECK(lattice.nfam() < 2 * static_cast<int>(neighbours));
  }
}

}  // namespace dqmc::test
