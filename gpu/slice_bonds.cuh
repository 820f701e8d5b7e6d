// Two ways for a block to apply one slice's B to a vector. slot() says where a site lies in it.
// apply() needs the block to have synchronized since writing the vector, and has on return.
#pragma once

#include "gpu/block_team.cuh"
#include "gpu/cr.hpp"

namespace dqmc::gpu {

// Any operator, read from its tables at every use.
template <class Real>
class TableBonds {
 public:
  explicit __device__ __forceinline__ TableBonds(const Operator<Real>& op) : op_(op) {}

  static __host__ __device__ int vector_length(int ndim) { return ndim; }
  static __device__ __forceinline__ int slot(int site) { return site; }

  __device__ __forceinline__ void select(Index walker, int l) {
    walker_ = walker;
    l_ = l;
  }
  __device__ __forceinline__ void apply(Form form, BasicComplex<Real>* vector) const {
    apply_slice(BlockTeam{}, op_, walker_, {.adjoint = form == Form::kAdjoint}, {vector, 1, l_, 0});
  }

 private:
  const Operator<Real>& op_;
  Index walker_ = 0;
  int l_ = 0;
};

// Each thread keeps one bond of each family in registers, so a slice's phases are read once.
template <class Real>
class RegisterBonds {
 public:
  static constexpr int kFamilies = 4;

  static bool suits(const Operator<Real>& op, int threads) {
    return op.nfam == kFamilies && op.longest_family <= threads && op.diagonal == nullptr;
  }

  explicit __device__ __forceinline__ RegisterBonds(const Operator<Real>& op)
      : op_(op), odd_begin_(vector_length(op.ndim) / 2) {
#pragma unroll
    for (int f = 0; f < kFamilies; ++f) {
      const int b = op.family_begin[f] + static_cast<int>(threadIdx.x);
      bond_[f] = b < op.family_begin[f + 1] ? b : -1;
      if (bond_[f] < 0) continue;
      slots_[f] = {slot(op.l_bonds[b].i), slot(op.l_bonds[b].j)};
      c_[f] = static_cast<Real>(op.mixing[b].c);
      s_[f] = static_cast<Real>(op.mixing[b].s);
    }
  }

  // Even sites come before odd ones, and the odd ones begin half way through the banks: a family
  // of a square lattice then meets no bank conflict, and nor does a run of sites.
  static __host__ __device__ int vector_length(int ndim) {
    constexpr int kBankRow = 128 / sizeof(BasicComplex<Real>);
    return 2 * ((ndim + kBankRow) / (2 * kBankRow) * kBankRow + kBankRow / 2);
  }
  [[nodiscard]] __device__ __forceinline__ int slot(int site) const {
    return site / 2 + site % 2 * odd_begin_;
  }

  __device__ __forceinline__ void select(Index walker, int l) {
    const BasicComplex<Real>* zep = op_.zep_of(walker, l);
#pragma unroll
    for (int f = 0; f < kFamilies; ++f) {
      if (bond_[f] >= 0) hop_[f] = s_[f] * zep[bond_[f]];
    }
  }

  // B is Hermitian here. The two turns of the last family share one exchange.
  __device__ __forceinline__ void apply(Form /*form*/, BasicComplex<Real>* vector) const {
#pragma unroll
    for (int stage = 0; stage < 2 * kFamilies - 1; ++stage) {
      const int f = stage < kFamilies ? stage : 2 * kFamilies - 2 - stage;
      if (bond_[f] >= 0) {
        BasicComplex<Real> at_i = vector[slots_[f].i];
        BasicComplex<Real> at_j = vector[slots_[f].j];
        mix(c_[f], hop_[f], at_i, at_j);
        if (f == kFamilies - 1) mix(c_[f], hop_[f], at_i, at_j);
        vector[slots_[f].i] = at_i;
        vector[slots_[f].j] = at_j;
      }
      __syncthreads();
    }
  }

 private:
  const Operator<Real>& op_;
  int odd_begin_;
  int bond_[kFamilies];
  Bond slots_[kFamilies]{};
  Real c_[kFamilies]{};
  Real s_[kFamilies]{};
  BasicComplex<Real> hop_[kFamilies]{};
};

}  // namespace dqmc::gpu
