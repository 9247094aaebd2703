#include "cuda/blas.h"

#include "cuda/library.h"

namespace rush::cuda {
namespace {

constexpr int kAllocationFailed = 3, kCompute32F = 68, kCompute64F = 70, kDefaultAlgorithm = -1;

struct Blas {
  Blas() {
    const Library library = Library::of_toolkit("cublas", driver().version);
    library.find(create, "cublasCreate_v2");
    library.find(set_stream, "cublasSetStream_v2");
    library.find(status_text, "cublasGetStatusString");
    library.find(gemm, "cublasGemmEx");
    library.find(gemm_batched, "cublasGemmStridedBatchedEx");
  }

  void check(int status) const {
    if (status == 0) return;
    fail(status == kAllocationFailed ? RUSH_OUT_OF_MEMORY_ERROR : RUSH_RUNTIME_ERROR,
         "cuBLAS failed: ", status_text(status));
  }

  int (*create)(void**);
  int (*set_stream)(void*, CUstream_st*);
  const char* (*status_text)(int);
  int (*gemm)(void*, int, int, int, int, int, const void*, uintptr_t, int, int, uintptr_t, int, int,
              const void*, uintptr_t, int, int, int, int);
  int (*gemm_batched)(void*, int, int, int, int, int, const void*, uintptr_t, int, int, long long,
                      uintptr_t, int, int, long long, const void*, uintptr_t, int, int, long long,
                      int, int, int);
};

// The values of cudaDataType.
int type_of(const BlasOperand& operand) {
  switch (operand.dtype) {
    case DType::float32:
      return 0;
    case DType::float64:
      return 1;
    case DType::float16:
      return 2;
    case DType::complex64:
      return 4;
    case DType::complex128:
      return 5;
    default:
      return 14;
  }
}

}  // namespace

void blas_multiply(const Queue& queue, int batch, int m, int n, int k, const rush_param& alpha,
                   const BlasOperand& a, const BlasOperand& b, const rush_param& beta,
                   const BlasOperand& c) {
  static const Blas blas;
  const ContextGuard guard = queue.activate();
  // A handle has its own working memory, which the order of one stream keeps safe.
  const std::lock_guard lock(queue.stream.blas_mutex);
  void*& handle = queue.stream.blas;
  if (!handle) {
    void* fresh;
    if (blas.create(&fresh) != 0) {
      queue.card.memory.empty_cache();
      blas.check(blas.create(&fresh));
    }
    blas.check(blas.set_stream(fresh, queue.stream.handle));
    handle = fresh;
  }
  const int compute = facts(c.dtype).real == DType::float64 ? kCompute64F : kCompute32F;
  blas.check(batch == 1
                 ? blas.gemm(handle, a.operation, b.operation, m, n, k, &alpha, a.address,
                             type_of(a), a.leading, b.address, type_of(b), b.leading, &beta,
                             c.address, type_of(c), c.leading, compute, kDefaultAlgorithm)
                 : blas.gemm_batched(handle, a.operation, b.operation, m, n, k, &alpha, a.address,
                                     type_of(a), a.leading, a.batch_stride, b.address, type_of(b),
                                     b.leading, b.batch_stride, &beta, c.address, type_of(c),
                                     c.leading, c.batch_stride, batch, compute, kDefaultAlgorithm));
}

}  // namespace rush::cuda
