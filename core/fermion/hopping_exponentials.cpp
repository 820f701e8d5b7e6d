#include "core/fermion/hopping_exponentials.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/cpu/hermitian.hpp"
#include "core/backend/cpu/lapack.hpp"
#include "core/base/linked_sets.hpp"

namespace dqmc {
namespace {

constexpr std::array kPowers{-2, -1, 1, 2};

// The sites that hoppings connect. Each part is diagonalized alone, so that rounding cannot mix
// what K keeps apart.
std::vector<std::vector<int>> parts_of(const Lattice& graph) {
  LinkedSets linked(graph.ndim);
  for (int b = 0; b < graph.bonds(); ++b) {
    if (abs2(graph.hopping[b]) > 0) linked.link(graph.l_bonds[b].i, graph.l_bonds[b].j);
  }
  std::vector<std::vector<int>> parts = linked.sets();
  std::erase_if(parts, [](const std::vector<int>& part) { return part.size() < 2; });
  return parts;
}

// a b†
template <class Scalar>
std::vector<Scalar> times_adjoint(int n, const std::vector<Scalar>& a,
                                  const std::vector<Scalar>& b) {
  std::vector<Scalar> product(a.size());
  const auto one = from_real<Scalar>(1);
  const Scalar zero{};
  lapack::Gemm<Scalar>* gemm = nullptr;
  if constexpr (kIsComplex<Scalar>) {
    gemm = lapack::zgemm_;
  } else {
    gemm = lapack::dgemm_;
  }
  gemm("N", "C", &n, &n, &n, &one, a.data(), &n, b.data(), &n, &zero, product.data(), &n, 1, 1);
  return product;
}

// Adds Λ^power − 1 within one part to each of the four matrices. Leaving the 1 out keeps the
// rounding as small as dτ K is.
template <class Scalar>
void add_part(const Lattice& graph, const std::vector<int>& part, double dtau, Scalar* matrices) {
  const Index n = std::ssize(part);
  std::vector<Index> place(graph.ndim, -1);
  for (Index k = 0; k < n; ++k) place[part[k]] = k;
  std::vector<Scalar> states(n * n);
  for (int b = 0; b < graph.bonds(); ++b) {
    const Index i = place[graph.l_bonds[b].i];
    const Index j = place[graph.l_bonds[b].j];
    if (i < 0 || j < 0) continue;
    const auto element = narrowed<Scalar>(-graph.hopping[b]);
    states[j * n + i] += element;
    states[i * n + j] += conj(element);
  }
  const std::vector<double> levels = diagonalize_hermitian(static_cast<int>(n), states);
  std::vector<Scalar> scaled(n * n);
  for (const int power : kPowers) {
    for (Index column = 0; column < n; ++column) {
      const double factor = std::expm1(-power * dtau / 2 * levels[column]);
      for (Index k = column * n; k < (column + 1) * n; ++k) scaled[k] = factor * states[k];
    }
    const std::vector<Scalar> change = times_adjoint(static_cast<int>(n), scaled, states);
    for (Index k = 0; k < n * n; ++k)
      matrices[Index{part[k / n]} * graph.ndim + part[k % n]] += change[k];
    matrices += Index{graph.ndim} * graph.ndim;
  }
}

bool have_same_hoppings(const Lattice& a, const Lattice& b) {
  return std::ranges::equal(a.hopping, b.hopping,
                            [](Complex x, Complex y) { return x.re == y.re && x.im == y.im; });
}

}  // namespace

template <class Scalar>
std::vector<Scalar> hopping_exponentials(std::span<const Lattice> graphs, double dtau) {
  const Index n = graphs.front().ndim;
  const Index length = std::ssize(kPowers) * n * n;
  std::vector<Scalar> result(std::ssize(graphs) * length);
  for (Index k = 0; k < std::ssize(graphs); ++k) {
    Scalar* matrices = &result[k * length];
    if (k > 0 && have_same_hoppings(graphs[k], graphs[k - 1])) {
      std::copy_n(matrices - length, length, matrices);
      continue;
    }
    for (Index column = 0; column < std::ssize(kPowers) * n; ++column)
      matrices[column * n + column % n] = from_real<Scalar>(1);
    for (const std::vector<int>& part : parts_of(graphs[k]))
      add_part(graphs[k], part, dtau, matrices);
  }
  return result;
}

template std::vector<double> hopping_exponentials(std::span<const Lattice>, double);
template std::vector<Complex> hopping_exponentials(std::span<const Lattice>, double);

}  // namespace dqmc
