#include "core/field/boson_moves.hpp"

#include <algorithm>
#include <cmath>

namespace dqmc {
namespace {

constexpr const char* kClusterMove = "cluster";
constexpr const char* kStarMove = "star";
constexpr const char* kAngleMove = "number_phase";
constexpr const char* kInversionMove = "inversion";

std::vector<std::vector<ClusterBond>> cluster_bonds_of(const BosonPlan& plan) {
  std::vector<std::vector<ClusterBond>> lists(plan.components);
  for (int number = 0; const auto& [ends, coupling] : plan.cluster_bonds) {
    for (const auto& [own, other] : {std::pair{ends[0], ends[1]}, {ends[1], ends[0]}})
      lists[own.component].push_back({other.component, other.step - own.step, number, coupling});
    ++number;
  }
  return lists;
}

std::vector<std::vector<int>> seed_lists(const BosonPlan& plan) {
  std::vector<std::vector<int>> lists;
  lists.reserve(plan.seeds.size() + plan.stars.size());
  for (const int seed : plan.seeds) lists.push_back({seed});
  lists.insert(lists.end(), plan.stars.begin(), plan.stars.end());
  return lists;
}

int one_among(double uniform, std::size_t count) {
  return static_cast<int>(uniform * static_cast<double>(count));
}

}  // namespace

BosonMoves::BosonMoves(const FieldSetting& setting, const BosonPlan& plan)
    : backend_(setting.backend),
      plan_(plan),
      kinds_(kinds_of(plan)),
      shape_{plan.components, setting.fermions.time.ltrot, !setting.fermions.time.is_thermal()},
      bonds_(backend_, cluster_bonds_of(plan)),
      seeds_(backend_, seed_lists(plan)),
      centres_(backend_, plan.centres),
      chosen_(backend_, setting.walkers),
      line_moves_(backend_, setting.walkers),
      marks_(backend_,
             plan.seeds.empty() ? 0 : Index{setting.walkers} * shape_.ltrot * plan.components),
      log_bias_(backend_, setting.walkers) {}

std::vector<MoveKind> BosonMoves::kinds_of(const BosonPlan& plan) {
  std::vector<MoveKind> kinds;
  if (!plan.seeds.empty()) kinds.push_back({kClusterMove});
  if (!plan.stars.empty()) kinds.push_back({kStarMove});
  if (!plan.angles.empty()) kinds.push_back({kAngleMove});
  if (plan.invertible.count > 0) kinds.push_back({kInversionMove});
  return kinds;
}

// Without an exchange, a cluster is a piece of one spin's line. Single flips may make many of those
// in a sweep, for less than the price of one determinant.
int BosonMoves::sweeps_between(const BosonPlan& plan) {
  constexpr double kMost = 8;
  const bool has_lines_alone =
      plan.modes.empty() && plan.angles.empty() &&
      std::ranges::all_of(plan.cluster_bonds, [&](const FieldPolynomial::value_type& bond) {
        return plan.spin_of[bond.first[0].component] == plan.spin_of[bond.first[1].component];
      });
  return has_lines_alone ? static_cast<int>(std::clamp(plan.new_kink_pairs / 2, 1.0, kMost)) : 1;
}

Proposed BosonMoves::propose(const MoveRequest& move, const Buffer<double>& field,
                             Buffer<double>& proposal) {
  const std::string& kind = kinds_[move.kind].name;
  if (kind == kAngleMove || kind == kInversionMove) {
    std::vector<LineMove> moves(line_moves_.size());
    for (Index w = 0; w < line_moves_.size(); ++w)
      moves[w] = line_move(kind == kAngleMove,
                           move.random.uniform(Purpose::kMoveProposal, w, move.attempt));
    line_moves_.upload(moves);
    backend_.for_elements(field.size(),
                          MoveLines{shape_, line_moves_.data(), field.data(), proposal.data()});
    return {std::vector<double>(moves.size())};
  }
  constexpr int kCentreChoices = 840;  // a multiple of any small number
  std::vector<ClusterSeed> chosen(chosen_.size());
  for (Index w = 0; w < chosen_.size(); ++w) {
    const auto [place, time] = move.random.uniform(Purpose::kMoveProposal, w, move.attempt);
    chosen[w] = {
        kind == kStarMove
            ? static_cast<int>(plan_.seeds.size()) + one_among(place, plan_.stars.size())
            : one_among(place, plan_.seeds.size()),
        one_among(time, shape_.ltrot),
        one_among(move.random.uniform(Purpose::kMovePick, w, move.attempt).first, kCentreChoices)};
  }
  chosen_.upload(chosen);
  RandomStream of_bonds = move.random;
  of_bonds.strand = move.attempt;
  backend_.for_teams({chosen_.size(), Index{shape_.ltrot} * shape_.components},
                     ReflectCluster{shape_, of_bonds, static_cast<int>(plan_.cluster_bonds.size()),
                                    bonds_.begin.data(), bonds_.items.data(), centres_.begin.data(),
                                    centres_.items.data(), chosen_.data(), seeds_.begin.data(),
                                    seeds_.items.data(), field.data(), marks_.data(),
                                    proposal.data(), log_bias_.data()});
  return {log_bias_.download()};
}

// An angle scatters by the inverse of the number's fluctuation, which may be large or tiny. So the
// steps have all sizes up to π.
LineMove BosonMoves::line_move(bool of_angle, RandomPair random) const {
  constexpr double kOctaves = 5;
  const double size = 2 * random.second - 1;
  if (of_angle)
    return {plan_.angles[one_among(random.first, plan_.angles.size())], 1,
            std::copysign(kPi * std::exp2(-kOctaves * abs2(size)), size)};
  const auto [first, count] = plan_.invertible;
  return size > 0 ? LineMove{first, count} : LineMove{first + one_among(random.first, count), 1};
}

}  // namespace dqmc
