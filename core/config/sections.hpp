// The readers of a config's sections, in the order they run. A missing section is an empty value.
#pragma once

#include "core/config/config.hpp"
#include "core/config/document.hpp"
#include "core/config/keys.hpp"
#include "core/config/operator_book.hpp"

namespace dqmc {

// For a message: "model.type: a or b".
std::string types_that(const std::function<bool(const ModelType&)>& qualifies);
// Refuses the value of a section.key that the model's type does not take.
void require_taken(const Value& value, std::string_view key, const Config& config);

void read_model(const Value& section, Config& config);
void read_bosons(const Value& section, Config& config);
void read_long_range(const Value& value, Config& config);
void read_potential(const Value& value, Config& config);
int read_cell_number(const Value& value, const Lattice& lattice);
// The keys of `model` that need the lattice.
void read_model_terms(const Value& section, OperatorBook& book, Config& config);
// Whether the section names any interaction.
bool names_interaction(const Value& section);
// With limits, the grid only stands in until there is a model to choose it for.
void read_time(const Value& section, Config& config);
void choose_grid_of_limits(const Value& section, Config& config);
// The keys of `model` that depend on whether there is a temperature.
void read_ground_state(const Value& section, OperatorBook& book, Config& config);
// All of those in turn, with the lattice and the operators.
OperatorBook read_physics(const Value& root, Config& config);
// Other sections may bear on the choice of a sampler.
void read_sampler(const Value& root, Config& config);
// Once the model has made that choice.
void check_sampler_keys(const Value& section, const Config& config);
// Both are for the constrained path. The first comes before the model is made, and the second after
// read_run().
void check_path_keys(const Value& root, const Config& config);
void read_populations(const Value& root, Config& config);
void read_solver(const Value& section, Config& config);
void read_stabilization(const Value& section, Config& config);
// The groups of observables that the model and the lattice have, if τ is measured too.
std::set<std::string> possible_groups(const Config& config);
void read_measure(const Value& section, Config& config);
// Those in the box of cells that its keys `from` and `to` give.
std::vector<int> sites_in_box(const Value& box, const Lattice& lattice);
// The keys of `measure` that need companions.
void read_entropies(const Value& section, Config& config);
// The keys of `measure` that name operators. Throws Refusal.
void read_measured_operators(const Value& section, OperatorBook& book, Config& config);
void read_totals(const Value& section, OperatorBook& book, Config& config);
// A wave vector, in turns for each cell along each direction.
Vector read_wave(const Value& value, const Lattice& lattice);
void read_run(const Value& section, Config& config);
void read_parallel(const Value& section, Config& config);

}  // namespace dqmc
