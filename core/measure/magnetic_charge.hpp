// What a change of a magnetic field's gauge does to an operator. It turns each c by an angle that
// depends on its site, times the flux that its flavour feels.
#pragma once

#include "core/measure/cell_operator.hpp"
#include "core/measure/operator.hpp"

namespace dqmc {

// Whether the angles cancel on each site, so that it is gauge invariant without a Peierls phase.
bool is_neutral_on_each_site(const Crystal& crystal, const LadderString& ladders);
// Whether they cancel if they are the same on all sites. Otherwise no phase makes it invariant.
bool is_neutral(const Crystal& crystal, const LadderString& ladders);
bool is_neutral(const Crystal& crystal, const Operator& op);

}  // namespace dqmc
