// The definitions behind kernel_list.hpp, for the back ends that compile them.
#pragma once

#include "core/backend/matrix_kernels.hpp"
#include "core/backend/vector_kernels.hpp"
#include "core/measure/fermion_kernels.hpp"
#include "core/measure/gauge_kernels.hpp"
#include "core/measure/hubbard_correlator_kernels.hpp"
#include "core/measure/hubbard_sum_kernels.hpp"
#include "core/model/hubbard_kernels.hpp"
#include "core/model/u1_gauge_kernels.hpp"
#include "core/sampler/hmc_kernels.hpp"
#include "core/sampler/local_kernels.hpp"
#include "core/solver/fermion_kernels.hpp"
#include "core/stabilize/product_kernels.hpp"
#include "core/stabilize/propagator_kernels.hpp"
#include "core/stabilize/svd_kernels.hpp"
