#pragma once

#include "core/field/discrete_field.hpp"
#include "core/field/field.hpp"

namespace dqmc {

struct LoneSite;
struct MomentHistory;
struct VertexCode;
struct VertexValues;

// Its action is minus the logarithm of the vertices' own weights.
class DiscreteValues final : public Field {
 public:
  DiscreteValues(const FieldSetting& setting, const DiscreteField& kind);

  [[nodiscard]] const DiscreteField& kind() const { return kind_; }
  [[nodiscard]] const Buffer<std::int8_t>& values() const { return values_; }
  Buffer<std::int8_t>& values_to_change() {
    note_change();
    return values_;
  }
  // For kernels that change the factors together with the values.
  VertexValues view();

  void draw_start(RandomStream random) override;
  std::vector<double> action() override;
  WalkerArray array() override { return WalkerArray(values_); }

  // Each walker's is a place in DiscreteField::world_lines(), or −1 to leave it alone. Returns by
  // how much the action falls.
  std::vector<double> flip_world_lines(const std::vector<int>& lines_of_walker);
  // The same with places in DiscreteField::lone_vertices(), whose lines are drawn anew, and with
  // the proposal's bias. Without random numbers, the lines before the last draw come back.
  std::vector<double> redraw_world_lines(const std::vector<int>& site_of_walker,
                                         std::optional<RandomStream> random);

  // Notes the sign of each vertex's sum over τ, or starts afresh.
  void follow_moments(bool afresh);
  // For each vertex, how often that has turned, and then for each how often it was positive.
  std::vector<std::int64_t> take_moment_counts();

 private:
  Backend& backend_;
  const DiscreteField& kind_;
  int ltrot_;
  Buffer<VertexCode> vertices_;
  Buffer<std::int8_t> values_;
  DeviceLists<int> world_lines_;
  Buffer<LoneSite> lone_sites_;
  Buffer<std::int8_t> old_lines_;
  Buffer<int> chosen_;
  Buffer<double> logs_;
  Buffer<MomentHistory> moments_;
};

}  // namespace dqmc
