// The `lattice` section. Each reader needs config.couplings, and sets config.lattice and
// config.given.
#pragma once

#include "core/config/config.hpp"
#include "core/config/document.hpp"

namespace dqmc {

constexpr int kMostSites = 262144;
constexpr int kLongestOffset = 100;
constexpr int kMostNeighbours = 4096;
constexpr Index kMostBonds = 4194304;
constexpr double kLargestEnergy = 1e3;

void read_lattice(const Value& section, const Value& model, Config& config);

void read_crystal(const Value& section, const Value& model, Config& config);
// Gives the model's flux to a crystal that is whole but for that.
void apply_flux(const Value& key, Crystal& crystal, const ModelOptions& model);
// The key `hoppings` of a unit cell whose vectors and orbitals are read.
void read_hoppings(const Value& value, const Config& config, UnitCell& cell);
// Multiplies the entries by the model's parameters, and adds up those of one bond.
std::vector<Hopping> bonds_of(const std::vector<Hopping>& entries, const ModelOptions& model);
// Table files are looked for in config.folder.
void read_table(const Value& section, Config& config);

// What hoppings and the terms of operators share. A missing offset is 0.
int find_orbital(const Value& name, const UnitCell& cell);
Offset read_offset(const Value* value, const UnitCell& cell);
Complex read_amplitude_and_phase(const Value& entry);
SpinMatrix read_spin(const Value& value);
void require_two_flavors(const Value& value, const Config& config);
// So that a phase of pi/2 gives an amplitude that is purely imaginary.
Complex without_rounding(Complex value);

// One number, or the real and the imaginary part.
Complex read_amplitude(const std::vector<Value>& parts);

}  // namespace dqmc
