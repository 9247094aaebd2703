// OpenBLAS, for its LAPACK. It is loaded on first use, and runs only on the threads that call it.
#pragma once

namespace rush {

// Permission to call OpenBLAS, for the length of a scope. The library exits the process when too
// many threads are inside it, so past a limit the constructor waits. Hold one at a time per thread.
//
//   BlasCall blas;
//   blas.find<void(const char*, int*, double*, int*, int*, size_t)>("dpotrf_")(...);
class BlasCall {
 public:
  // Throws an Error if the library cannot be loaded.
  BlasCall();
  BlasCall(const BlasCall&) = delete;
  BlasCall& operator=(const BlasCall&) = delete;
  ~BlasCall();

  // `name` has no prefix: "dgetrf_", "cblas_dtrsm". Integers have 32 bits. Throws an Error if there
  // is no such function. The pointer stays valid, and may be kept for use under a later BlasCall.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(find_symbol(name));
  }

 private:
  static void* find_symbol(const char* name);
};

}  // namespace rush
