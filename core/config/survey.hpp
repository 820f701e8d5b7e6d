// Goes through the chosen points of a study, and checks that they go together. Throws InputError.
#pragma once

#include "core/config/study.hpp"

namespace dqmc {

void for_each_point(const Study& study, const std::function<void(Index, const Config&)>& visit);

// Building a model takes milliseconds, so in a large scan this builds only those of some points: at
// the extremes, along each group, and of each size. Any other is an outline, and comes with the
// number of a built one that has its size and algorithm. A built point stands for itself.
void survey_points(const Study& study,
                   const std::function<void(Index number, const Config&, Index stand_in)>& visit);

}  // namespace dqmc
