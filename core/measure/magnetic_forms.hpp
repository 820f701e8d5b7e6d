// The algebra of formulas in a magnetic field. A form is the operator of the first cell, on an
// endless lattice.
#pragma once

#include "core/measure/mixed_form.hpp"

namespace dqmc {

// The word of formulas that gives hops their phase.
constexpr std::string_view kPeierls = "peierls";

// Whether it is a list of terms, or a formula with that word in it or with a list that hops.
bool has_peierls_phases(const OperatorDefinition& definition);

bool is_neutral(const Crystal& crystal, const MixedForm& form);
bool is_neutral_on_each_site(const Crystal& crystal, const MixedForm& form);

// These two take a one-body operator.
MixedForm with_peierls_phases(const Crystal& crystal, const MixedForm& form);
NormalForm without_peierls_phases(const Crystal& crystal, const NormalForm& form);
// By a magnetic translation.
MixedForm translated(const Crystal& crystal, const MixedForm& form, Offset step);
// Whether a c of the first and a c† of the second are one mode only by way of a boundary, whose
// phase then differs from cell to cell.
bool meet_round_the_lattice(const Crystal& crystal, const MixedForm& first,
                            const MixedForm& second);

}  // namespace dqmc
