#include "core/models/symmetry.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/random.hpp"

namespace dqmc {
namespace {

using ModeVector = std::vector<Complex>;

ModeVector conjugated(ModeVector vector) {
  for (Complex& value : vector) value = conj(value);
  return vector;
}

ModeVector with_signs(const std::vector<int>& signs, ModeVector vector) {
  for (std::size_t k = 0; k < vector.size(); ++k)
    vector[k] = static_cast<double>(signs[k]) * vector[k];
  return vector;
}

// Rounding grows with the larger of the two.
bool agree(const ModeVector& a, const ModeVector& b) {
  double difference = 0;
  double size = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    difference = std::max(difference, magnitude(a[k] - b[k]));
    size = std::max(size, magnitude(a[k]));
  }
  return difference <= 1e-12 * size;
}

// Signs of which some products are known.
class SignGraph {
 public:
  explicit SignGraph(std::size_t size) : neighbours_(size) {}

  // So that `value` is `image` times both signs, if it is ± that.
  void relate(int i, int j, Complex image, Complex value) {
    if (abs2(image) == 0) return;
    const int product = real_dot(image, value) > 0 ? 1 : -1;
    neighbours_[i].emplace_back(j, product);
    neighbours_[j].emplace_back(i, product);
  }

  // The only ones that can fit, with +1 at the start of each connected part.
  [[nodiscard]] std::vector<int> signs() const {
    std::vector<int> signs(neighbours_.size());
    for (int root = 0; root < std::ssize(signs); ++root) {
      for (std::vector<std::pair<int, int>> pending{{root, 1}}; !pending.empty();) {
        const auto [node, sign] = pending.back();
        pending.pop_back();
        if (signs[node] != 0) continue;
        signs[node] = sign;
        for (const auto& [other, product] : neighbours_[node])
          pending.emplace_back(other, sign * product);
      }
    }
    return signs;
  }

 private:
  std::vector<std::vector<std::pair<int, int>>> neighbours_;
};

// The τ of each site for which i σ_y τ K can commute with the slice. That takes each element of an
// exponent to the one with both spins turned, so the first exponent to have either has both.
std::vector<int> signs_of_reversal(const Slice& slice) {
  const int sites = slice.layout.matrices * slice.layout.modes / 2;
  std::map<std::pair<int, int>, Complex> firsts;
  for (const auto& [modes, is_imaginary, values] : slice.links) {
    const Complex unit = is_imaginary ? Complex{0, 1} : Complex{1, 0};
    for (int first = 0; const Complex value : values) {
      if (abs2(value) > 0) {
        firsts.try_emplace({first + modes.i, first + modes.j}, unit * value);
        firsts.try_emplace({first + modes.j, first + modes.i}, unit * conj(value));
      }
      first += slice.layout.modes;
    }
  }
  SignGraph graph(sites);
  const auto turned = [&](int mode) { return (mode + sites) % (2 * sites); };
  for (const auto& [modes, value] : firsts) {
    const auto [row, column] = modes;
    if (const auto other = firsts.find({turned(row), turned(column)}); other != firsts.end())
      graph.relate(row % sites, column % sites,
                   row / sites == column / sites ? conj(value) : -conj(value), other->second);
  }
  return graph.signs();
}

// Less its mean level, which changes no orbital.
ModeVector traceless_times(const OneBody& op, const ModeVector& in) {
  double mean = 0;
  ModeVector out(in.size());
  for (const auto [row, column, value] : op) {
    out[row] += value * in[column];
    mean += row == column ? value.re / static_cast<double>(in.size()) : 0;
  }
  for (std::size_t k = 0; k < in.size(); ++k) out[k] += -mean * in[k];
  return out;
}

// A slice in one field, and the trial state, which must share a symmetry. The field's values lie
// between the true ones, so that no two cancel by chance.
class RandomSlice {
 public:
  RandomSlice(const Slice& slice, double dtau, double mu)
      : slice_(slice),
        dtau_(dtau),
        mu_(mu),
        between_(slice.layers.of_fields.size() * slice.layout.modes) {
    const RandomStream random{1, 0};
    for (Index k = 0; k < std::ssize(slice.field.vertices); ++k) {
      const Vertex& vertex = slice.field.vertices[k];
      std::fill_n(&between_[vertex.layer * slice.layout.modes + vertex.first], vertex.pivots,
                  random.uniform(Purpose::kSymmetryTest, 0, k).first);
    }
    for (int k = 0; k < slice.layout.modes; ++k)
      probe_.push_back(unit_phase(2 * kPi * random.uniform(Purpose::kSymmetryTest, 1, k).first));
  }

  // Whether matrix b is this image of matrix a.
  [[nodiscard]] bool relates(int a, int b, Mirror mirror) const {
    // B_b = ε B_a⁻† ε for a hole, or its conjugate.
    const bool is_hole = Sector{1, 0, mirror}.swaps_holes();
    const std::vector<int> signs =
        is_hole ? signs_between(a, b, mirror) : std::vector(probe_.size(), 1);
    const bool conjugates = mirror == Mirror::kConjugate || mirror == Mirror::kTransposedHole;
    if (const auto& trial = slice_.trial;
        trial && trial->particles[b] !=
                     (is_hole ? slice_.layout.modes - trial->particles[a] : trial->particles[a]))
      return false;
    return commutes(a, b, is_hole, [&](const ModeVector& vector) {
      return with_signs(signs, conjugates ? conjugated(vector) : vector);
    });
  }

  // Whether it commutes with i σ_y, conjugation and some sign on each site.
  [[nodiscard]] bool has_time_reversal() const {
    if (!slice_.mixes && slice_.layout.matrices != 2) return false;
    const std::vector<int> signs = signs_of_reversal(slice_);
    const auto& trial = slice_.trial;
    if (!slice_.mixes)
      return (!trial || trial->particles[0] == trial->particles[1]) &&
             commutes(0, 1, false,
                      [&](const ModeVector& in) { return with_signs(signs, conjugated(in)); });
    const auto reversed = [&](const ModeVector& in) {
      const std::size_t sites = signs.size();
      ModeVector out(in.size());
      for (std::size_t i = 0; i < sites; ++i) {
        out[i] = 1.0 * signs[i] * conj(in[sites + i]);
        out[sites + i] = -1.0 * signs[i] * conj(in[i]);
      }
      return out;
    };
    return (!trial || trial->particles[0] % 2 == 0) && commutes(0, 0, false, reversed);
  }

  // The only ε that can fit: each link decides the product of the signs at its ends.
  [[nodiscard]] std::vector<int> signs_between(int a, int b, Mirror mirror) const {
    SignGraph graph(probe_.size());
    for (const auto& [modes, is_imaginary, values] : slice_.links) {
      const Complex image = mirror == Mirror::kParticleHole
                                ? (is_imaginary ? values[a] : -values[a])
                                : -conj(values[a]);
      graph.relate(modes.i, modes.j, image, values[b]);
    }
    return graph.signs();
  }

 private:
  // Whether B_b T = T B_a, or if dual T B_a⁻†.
  template <class Transform>
  [[nodiscard]] bool commutes(int a, int b, bool dual, const Transform& transform) const {
    if (!agree(times(b, transform(probe_)), transform(times(a, probe_, dual)))) return false;
    if (!slice_.trial) return true;
    // 1 − dτ h stands for the trial state's own slices.
    const auto step = [&](int matrix, double length, ModeVector vector) {
      const ModeVector change = traceless_times(slice_.trial->choices.front()[matrix], vector);
      for (std::size_t k = 0; k < vector.size(); ++k) vector[k] += -length * change[k];
      return vector;
    };
    return agree(step(b, dtau_, transform(probe_)),
                 transform(step(a, dual ? -dtau_ : dtau_, probe_)));
  }

  // B vector, or if dual B⁻† vector.
  [[nodiscard]] ModeVector times(int matrix, ModeVector vector, bool dual = false) const {
    const Lattice& graph = slice_.layers.hoppings[matrix];
    const auto hop = [&](int b) {
      const double size = magnitude(graph.hopping[b]);
      const double angle = (dual ? -0.5 : 0.5) * dtau_ * size;
      if (size > 0)
        mix(std::cosh(angle), (std::sinh(angle) / size) * graph.hopping[b],
            vector[graph.l_bonds[b].i], vector[graph.l_bonds[b].j]);
    };
    for (int b = 0; b < graph.bonds(); ++b) hop(b);
    for (int layer = 0; layer < std::ssize(slice_.layers.of_fields); ++layer)
      apply_layer(layer, matrix, dual, vector);
    for (int b = graph.bonds() - 1; b >= 0; --b) hop(b);
    return vector;
  }

  void apply_layer(int number, int matrix, bool dual, ModeVector& vector) const {
    const FieldLayer& layer = slice_.layers.of_fields[number];
    const auto rotate = [&](const std::vector<Rotation>& family, double direction) {
      for (const auto& [modes, of_matrix] : family) {
        const auto [c, s] = of_matrix[matrix];
        const Complex first = vector[modes.i];
        vector[modes.i] = c * first + direction * (s * vector[modes.j]);
        vector[modes.j] = c * vector[modes.j] - direction * (conj(s) * first);
      }
    };
    for (const auto& family : layer.rotations) rotate(family, 1);
    for (int place = 0; place < std::ssize(vector); ++place) {
      const ByState& logs = slice_.log_factor(number, place, matrix);
      Complex own = logs[1] + between_[number * vector.size() + place] * (logs[2] - logs[1]);
      own.re += number == 0 ? dtau_ * mu_ : 0;
      Complex& value = vector[layer.order.empty() ? place : layer.order[place]];
      value = std::exp(dual ? -own.re : own.re) * (unit_phase(own.im) * value);
    }
    for (std::size_t k = layer.rotations.size(); k-- > 0;) rotate(layer.rotations[k], -1);
  }

  const Slice& slice_;
  double dtau_;
  double mu_;
  std::vector<double> between_;  // for each layer and place
  ModeVector probe_;
};

// Whether the vertices' own weights are positive, once each has taken in this many times the phase
// that it gives det B of the first matrix.
bool own_phases_vanish(const Slice& slice, double times) {
  return std::ranges::all_of(slice.field.vertices, [&](const Vertex& vertex) {
    return std::abs(vertex.log_weights[0].im + times * slice.trace(vertex, 0, 0).im) < 1e-12;
  });
}

// Of one matrix that the weight has `copies` times. If B = ε B⁻† ε, det M / √det B is real.
Protection protection_of(const Slice& slice, const RandomSlice& random, int matrix, int copies) {
  const bool is_real =
      random.relates(matrix, matrix, Mirror::kConjugate) && own_phases_vanish(slice, 0);
  const bool is_own_hole = random.relates(matrix, matrix, Mirror::kParticleHole);
  if (copies % 2 == 0 && (is_real || (is_own_hole && own_phases_vanish(slice, copies / 2.0))))
    return Protection::kEvenPower;
  return is_real && is_own_hole ? Protection::kSplitOrthogonal : Protection::kNone;
}

// All that relates whole matrices to each other or to themselves.
Symmetry symmetry_of_matrices(const Slice& slice, const RandomSlice& random) {
  const int matrices = slice.layout.matrices;
  Symmetry symmetry;
  for (const Mirror mirror :
       {Mirror::kSame, Mirror::kConjugate, Mirror::kParticleHole, Mirror::kTransposedHole}) {
    if (matrices == 2 && !symmetry.mirror && random.relates(0, 1, mirror)) symmetry.mirror = mirror;
  }
  if (const Sector second{1, 0, symmetry.mirror.value_or(Mirror::kSame)};
      second.mirror != Mirror::kSame) {
    symmetry.is_half_filled = second.swaps_holes();
    if (second.swaps_holes()) symmetry.mirror_signs = random.signs_between(0, 1, second.mirror);
    if (second.is_conjugated() && own_phases_vanish(slice, second.swaps_holes() ? 1 : 0))
      symmetry.protection = Protection::kMirroredPair;
    return symmetry;
  }
  const int computed = symmetry.mirror ? 1 : matrices;
  symmetry.is_half_filled = true;
  for (int matrix = 0; matrix < computed; ++matrix) {
    symmetry.is_half_filled =
        symmetry.is_half_filled && random.relates(matrix, matrix, Mirror::kParticleHole);
    if (matrix == 0 || symmetry.protection != Protection::kNone)
      symmetry.protection =
          protection_of(slice, random, matrix, slice.layout.copies * matrices / computed);
  }
  return symmetry;
}

}  // namespace

Symmetry symmetry_of(const Slice& slice, double dtau, double mu) {
  const RandomSlice random(slice, dtau, mu);
  Symmetry symmetry = symmetry_of_matrices(slice, random);
  if (symmetry.protection == Protection::kNone && own_phases_vanish(slice, 0) &&
      random.has_time_reversal())
    symmetry.protection = Protection::kKramers;
  return symmetry;
}

// The determinant of a hole's matrix is the first one's over det B, conjugated if the mirror is.
void drop_mirrored(Slice& slice, Mirror mirror) {
  const Sector second{1, 0, mirror};
  for (Vertex& vertex : slice.field.vertices) {
    for (int state = 0; state < kMostValues && second.swaps_holes(); ++state) {
      const Complex trace = slice.trace(vertex, 0, state);
      vertex.log_weights[state] += -(second.is_conjugated() ? conj(trace) : trace);
    }
  }
  std::vector<ByState>& factors = slice.field.log_factors;
  for (std::size_t k = 0; 2 * k < factors.size(); ++k) factors[k] = factors[2 * k];
  factors.resize(factors.size() / 2);
  slice.layers.hoppings.resize(1);
  if (slice.trial) {
    slice.trial->particles.resize(1);
    for (std::vector<OneBody>& choice : slice.trial->choices) choice.resize(1);
  }
  slice.layout.matrices = 1;
}

}  // namespace dqmc
