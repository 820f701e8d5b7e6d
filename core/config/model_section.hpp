#pragma once

#include "core/config/config.hpp"
#include "core/config/document.hpp"

namespace dqmc {

ModelConfig read_model(const Value& section);

}  // namespace dqmc
