// The readers of a config's sections, in the order they run. A missing section is an empty value.
#pragma once

#include "core/config/config.hpp"
#include "core/config/document.hpp"

namespace dqmc {

constexpr int kMostSlices = 100000;

ModelConfig read_model(const Value& section);
void read_sampler(const Value& section, Config& config);
void read_solver(const Value& section, SolverConfig& solver);
void read_stabilization(const Value& section, StabilizationConfig& stabilization);
void read_measure(const Value& section, Config& config);
void read_run(const Value& section, Config& config);
void read_parallel(const Value& section, Config& config);

}  // namespace dqmc
