// The definitions behind kernel_list.hpp, for the back ends that compile them.
#pragma once

#include "core/backend/vector_kernels.hpp"
#include "core/measure/fermion_kernels.hpp"
#include "core/measure/gauge_kernels.hpp"
#include "core/model/u1_gauge_kernels.hpp"
#include "core/sampler/hmc_kernels.hpp"
#include "core/solver/fermion_kernels.hpp"
#include "core/stabilize/green_kernels.hpp"
#include "core/stabilize/svd_kernels.hpp"
