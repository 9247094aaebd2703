// Typed calls of the Fortran routines of BLAS and LAPACK.
#pragma once

#include <complex>
#include <string>

#include "cpu/blas.h"

namespace rush {

template <class T>
constexpr bool kIsComplex = !std::is_floating_point_v<T>;

// Fortran takes every argument by address, and then the length of each string.
template <class T>
class Routine {
 public:
  // Names leave out the letter for the type.
  explicit Routine(const char* real_name, const char* complex_name = nullptr) {
    const char letter = kIsComplex<T> ? "cz"[sizeof(T) == 16] : "sd"[sizeof(T) == 8];
    const std::string name = kIsComplex<T> && complex_name ? complex_name : real_name;
    function_ = BlasCall().find<void()>((letter + name + "_").c_str());
  }

  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    const BlasCall permission;
    constexpr size_t kLength = 1;
    using Function = void(decltype(address(arguments))..., size_t, size_t, size_t, size_t);
    reinterpret_cast<Function*>(function_)(address(arguments)..., kLength, kLength, kLength,
                                           kLength);
  }

 private:
  template <class Argument>
  static const void* address(const Argument& argument) {
    if constexpr (std::is_pointer_v<Argument>) {
      return argument;
    } else {
      return &argument;
    }
  }

  void (*function_)();
};

}  // namespace rush
