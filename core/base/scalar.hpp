// Real and complex arithmetic that compiles for the host and for the device.
#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>

#ifdef __CUDACC__
#define DQMC_HOST_DEVICE __host__ __device__ __forceinline__
#define DQMC_KERNEL __device__ __forceinline__
#define DQMC_UNROLL _Pragma("unroll")
#define DQMC_NO_UNROLL _Pragma("unroll 1")
#define DQMC_GPU_OR_CPU(gpu, cpu) (gpu)
#else
#define DQMC_HOST_DEVICE inline
#define DQMC_KERNEL inline
#define DQMC_UNROLL
#define DQMC_NO_UNROLL
#define DQMC_GPU_OR_CPU(gpu, cpu) (cpu)
#endif

namespace dqmc {

constexpr double kPi = 3.141592653589793238462643383279502884;
constexpr double kLn2 = 0.693147180559945309417232121458176568;

// `Real` is double, float, or a SIMD vector of them. std::complex has no device arithmetic, and its
// product checks for infinities.
template <class Real>
struct alignas(2 * sizeof(Real)) BasicComplex {
  Real re;
  Real im;

  friend DQMC_HOST_DEVICE BasicComplex operator+(const BasicComplex& a, const BasicComplex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend DQMC_HOST_DEVICE BasicComplex operator-(const BasicComplex& a, const BasicComplex& b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend DQMC_HOST_DEVICE BasicComplex operator-(const BasicComplex& a) { return {-a.re, -a.im}; }
  friend DQMC_HOST_DEVICE BasicComplex operator*(const BasicComplex& a, const BasicComplex& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend DQMC_HOST_DEVICE BasicComplex& operator+=(BasicComplex& a, const BasicComplex& b) {
    return a = a + b;
  }
  friend DQMC_HOST_DEVICE BasicComplex conj(const BasicComplex& a) { return {a.re, -a.im}; }
  friend DQMC_HOST_DEVICE Real real(const BasicComplex& a) { return a.re; }
  friend DQMC_HOST_DEVICE Real abs2(const BasicComplex& a) { return a.re * a.re + a.im * a.im; }
  // Re(conj(a) b)
  friend DQMC_HOST_DEVICE Real real_dot(const BasicComplex& a, const BasicComplex& b) {
    return a.re * b.re + a.im * b.im;
  }
  // a b + c, in the order that makes four fused multiply-adds.
  friend DQMC_HOST_DEVICE BasicComplex multiply_add(const BasicComplex& a, const BasicComplex& b,
                                                    const BasicComplex& c) {
    return {c.re + a.re * b.re - a.im * b.im, c.im + a.re * b.im + a.im * b.re};
  }
};

// A real factor is rounded to the precision of what it multiplies.
template <class Real>
constexpr bool kIsSingle = std::is_same_v<Real, float> ||
                           requires(Real lanes) { requires sizeof(lanes[0]) == sizeof(float); };
template <class Real>
using FactorOf = std::conditional_t<kIsSingle<Real>, float, double>;

template <class Real>
DQMC_HOST_DEVICE BasicComplex<Real> operator*(FactorOf<Real> a, const BasicComplex<Real>& b) {
  return {a * b.re, a * b.im};
}

using Complex = BasicComplex<double>;

DQMC_HOST_DEVICE double conj(double a) { return a; }
DQMC_HOST_DEVICE double real(double a) { return a; }
DQMC_HOST_DEVICE double imag(double /*a*/) { return 0; }
DQMC_HOST_DEVICE double imag(const Complex& a) { return a.im; }
DQMC_HOST_DEVICE double abs2(double a) { return a * a; }
DQMC_HOST_DEVICE double multiply_add(double a, double b, double c) { return a * b + c; }
DQMC_HOST_DEVICE double magnitude(double a) { return fabs(a); }
DQMC_HOST_DEVICE double magnitude(const Complex& a) { return hypot(a.re, a.im); }
DQMC_HOST_DEVICE double reciprocal(double a) { return 1 / a; }
template <class Real>
DQMC_HOST_DEVICE BasicComplex<Real> reciprocal(const BasicComplex<Real>& a) {
  return (1 / abs2(a)) * conj(a);
}
DQMC_HOST_DEVICE Complex unit_phase(double angle) { return {cos(angle), sin(angle)}; }

template <class Scalar>
constexpr bool kIsComplex = std::is_same_v<Scalar, Complex>;

template <class Scalar>
DQMC_HOST_DEVICE Scalar from_real(double value) {
  if constexpr (kIsComplex<Scalar>) {
    return {value, 0};
  } else {
    return value;
  }
}

// Drops the imaginary part if Scalar has none.
template <class Scalar>
DQMC_HOST_DEVICE Scalar narrowed(Complex value) {
  if constexpr (kIsComplex<Scalar>) {
    return value;
  } else {
    return value.re;
  }
}

// Picks the real or the complex one of a pair of library routines.
template <class Scalar, class RealRoutine, class ComplexRoutine>
constexpr auto routine_for(RealRoutine real_routine, ComplexRoutine complex_routine) {
  if constexpr (kIsComplex<Scalar>) {
    return complex_routine;
  } else {
    return real_routine;
  }
}

// The same pointer into a device's memory. Left to itself, nvcc adds up a pointer's parts anew at
// each use, which takes five instructions for each load in place of one.
template <class T>
DQMC_HOST_DEVICE T* settled(T* pointer) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

// Sizes and offsets of whole batches; a single extent is an int.
using Index = std::ptrdiff_t;

DQMC_HOST_DEVICE Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

}  // namespace dqmc
