#include "core/base/random.hpp"

#include "tests/support.hpp"

namespace dqmc::test {

// The answers are those that the generator's authors publish with Random123.
TEST_CASE("Philox gives its known answers", "[stats]") {
  using Words = std::array<std::uint32_t, 4>;
  const auto words = [](RandomBits bits) { return Words{bits.a, bits.b, bits.c, bits.d}; };
  CHECK(words(philox({0, 0, 0, 0}, 0)) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(words(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822)) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

}  // namespace dqmc::test
