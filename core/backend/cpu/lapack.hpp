// The Fortran interfaces of BLAS and LAPACK; trailing arguments are the lengths of the strings.
#pragma once

#include <cstddef>

#include "core/base/scalar.hpp"

namespace dqmc::lapack {

template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*,
                  const int*, const T*, const int*, const T*, T*, const int*, std::size_t,
                  std::size_t);
template <class T>
using Getrf = void(const int*, const int*, T*, const int*, int*, int*);
template <class T>
using Getrs = void(const char*, const int*, const int*, const T*, const int*, const int*, T*,
                   const int*, int*, std::size_t);

// NOLINTBEGIN(readability-identifier-naming): the names are Fortran's.
extern "C" {
Gemm<double> dgemm_;
Gemm<Complex> zgemm_;
Getrf<double> dgetrf_;
Getrf<Complex> zgetrf_;
Getrs<double> dgetrs_;
Getrs<Complex> zgetrs_;

void zheev_(const char*, const char*, const int*, Complex*, const int*, double*, Complex*,
            const int*, double*, int*, std::size_t, std::size_t);
void dsyevd_(const char*, const char*, const int*, double*, const int*, double*, double*,
             const int*, int*, const int*, int*, std::size_t, std::size_t);
void zheevd_(const char*, const char*, const int*, Complex*, const int*, double*, Complex*,
             const int*, double*, const int*, int*, const int*, int*, std::size_t, std::size_t);

double ddot_(const int*, const double*, const int*, const double*, const int*);
void daxpy_(const int*, const double*, const double*, const int*, double*, const int*);
void dscal_(const int*, const double*, double*, const int*);
void dgesvj_(const char*, const char*, const char*, const int*, const int*, double*, const int*,
             double*, const int*, double*, const int*, double*, const int*, int*, std::size_t,
             std::size_t, std::size_t);
void zgesvj_(const char*, const char*, const char*, const int*, const int*, Complex*, const int*,
             double*, const int*, Complex*, const int*, Complex*, const int*, double*, const int*,
             int*, std::size_t, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace dqmc::lapack
