#include "core/sampler/global_moves.hpp"

#include <cmath>

#include "core/backend/vector_kernels.hpp"

namespace dqmc {

std::vector<std::string> move_names(const ModelConfig& model) {
  if (model.type == Model::kHubbard) return {"world_line"};
  if (!model.compact) return {"reflection"};
  return {"reflection", "bond_winding", "site_winding"};
}

bool accepts_move(RandomStream random, Index walker, int attempt, double log_ratio) {
  return std::log(random.uniform(Purpose::kMoveTest, walker, attempt).first) < log_ratio;
}

GlobalMoves::GlobalMoves(Backend& backend, HmcModel& model, GreenFunctions<Complex>& green)
    : backend_(backend),
      model_(model),
      green_(green),
      proposal_(backend, model.op().walkers * model.field_length()),
      accepted_(backend, model.op().walkers) {}

std::vector<double> GlobalMoves::log_weights(const double* field) {
  model_.set_operator(field);
  const auto determinants = green_.determinants();
  std::vector<double> result = model_.action(field);
  for (std::size_t w = 0; w < result.size(); ++w) {
    result[w] = 2 * model_.pseudofermions() * determinants[w].log_abs - result[w];
  }
  return result;
}

void GlobalMoves::update(RandomStream random, int attempts, Buffer<double>& field,
                         MoveCounts& counts) {
  std::vector<double> current = log_weights(field.data());
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const int kind =
        static_cast<int>((Index{random.sweep} * attempts + attempt) % std::ssize(counts.proposed));
    model_.propose(kind, random, attempt, field.data(), proposal_.data());
    const std::vector<double> proposed = log_weights(proposal_.data());
    std::vector<int> accepted(current.size());
    for (Index w = 0; w < std::ssize(current); ++w) {
      ++counts.proposed[kind];
      if (accepts_move(random, w, attempt, proposed[w] - current[w])) {
        accepted[w] = 1;
        current[w] = proposed[w];
        ++counts.accepted[kind];
      }
    }
    accepted_.upload(accepted);
    backend_.for_elements(field.size(), CopyAccepted{model_.field_length(), accepted_.data(),
                                                     proposal_.data(), field.data()});
  }
}

}  // namespace dqmc
