// A double of cuBLAS's matrix products, which refuses what cuBLAS's documentation rules out.
#include <library_types.h>

#include <complex>

#include "double.h"
#include "kernels/half.h"

namespace {

enum Status { kSuccess = 0, kNotInitialized = 1, kInvalidValue = 7, kNotSupported = 15 };
enum Operation { kPlain = 0, kTransposed = 1, kAdjoint = 2 };
enum Compute { k32F = 68, k64F = 70 };

using Number = std::complex<double>;

struct Handle {
  CUcontext context;
  CUstream stream;
};

size_t size_of(cudaDataType type) {
  if (type == CUDA_R_16F || type == CUDA_R_16BF) return 2;
  return type == CUDA_R_32F ? 4 : type == CUDA_C_64F ? 16 : 8;
}

Number read(const void* data, cudaDataType type, int64_t i) {
  if (type == CUDA_R_16F) return rush_f16_to_f32(static_cast<const uint16_t*>(data)[i]);
  if (type == CUDA_R_16BF) return rush_bf16_to_f32(static_cast<const uint16_t*>(data)[i]);
  if (type == CUDA_R_32F) return static_cast<const float*>(data)[i];
  if (type == CUDA_R_64F) return static_cast<const double*>(data)[i];
  if (type == CUDA_C_32F) return Number(static_cast<const std::complex<float>*>(data)[i]);
  return static_cast<const Number*>(data)[i];
}

void write(void* data, cudaDataType type, int64_t i, Number value) {
  if (type == CUDA_R_16F) static_cast<uint16_t*>(data)[i] = rush_f32_to_f16(value.real());
  if (type == CUDA_R_16BF) static_cast<uint16_t*>(data)[i] = rush_f32_to_bf16(value.real());
  if (type == CUDA_R_32F) static_cast<float*>(data)[i] = value.real();
  if (type == CUDA_R_64F) static_cast<double*>(data)[i] = value.real();
  if (type == CUDA_C_32F) static_cast<std::complex<float>*>(data)[i] = value;
  if (type == CUDA_C_64F) static_cast<Number*>(data)[i] = value;
}

// `rows` and `columns` are those after the operation.
struct Matrices {
  int64_t index(int item, int row, int column) const {
    if (operation != kPlain) std::swap(row, column);
    return item * stride + int64_t{column} * leading + row;
  }
  Number at(int item, int row, int column) const {
    const Number value = read(data, type, index(item, row, column));
    return operation == kAdjoint ? std::conj(value) : value;
  }
  bool is_valid(int batch) const {
    const size_t bytes = (index(batch - 1, rows - 1, columns - 1) + 1) * size_of(type);
    return operation >= kPlain && operation <= kAdjoint && rows > 0 && columns > 0 &&
           leading >= (operation == kPlain ? rows : columns) && is_on_device(data, bytes);
  }

  const void* data;
  cudaDataType type;
  int operation, rows, columns, leading;
  long long stride;
};

}  // namespace

extern "C" {

const char* cublasGetStatusString(int) { return "an error of the double"; }

int cublasCreate_v2(Handle** handle) {
  *handle = new Handle{};
  cuCtxGetCurrent(&(*handle)->context);
  return (*handle)->context ? kSuccess : kNotInitialized;
}

int cublasSetStream_v2(Handle* handle, CUstream stream) {
  return handle->stream = stream, kSuccess;
}

int cublasGemmStridedBatchedEx(Handle* handle, int a_operation, int b_operation, int m, int n,
                               int k, const void* given_alpha, const void* a_data,
                               cudaDataType a_type, int a_leading, long long a_stride,
                               const void* b_data, cudaDataType b_type, int b_leading,
                               long long b_stride, const void* given_beta, void* c_data,
                               cudaDataType c_type, int c_leading, long long c_stride, int batch,
                               int compute, int algorithm) {
  CUcontext context;
  cuCtxGetCurrent(&context);
  if (context != handle->context) return kNotInitialized;
  const bool is_half = size_of(a_type) == 2,
             is_double = a_type == CUDA_R_64F || a_type == CUDA_C_64F;
  if (a_type != b_type || (c_type != a_type && !(is_half && c_type == CUDA_R_32F)) ||
      compute != (is_double ? k64F : k32F) || algorithm != -1) {
    return kNotSupported;
  }
  const Matrices a{a_data, a_type, a_operation, m, k, a_leading, a_stride};
  const Matrices b{b_data, b_type, b_operation, k, n, b_leading, b_stride};
  const Matrices c{c_data, c_type, kPlain, m, n, c_leading, c_stride};
  if (!a.is_valid(batch) || !b.is_valid(batch) || !c.is_valid(batch)) return kInvalidValue;
  const Number alpha = read(given_alpha, is_half ? CUDA_R_32F : a_type, 0);
  const Number beta = read(given_beta, is_half ? CUDA_R_32F : a_type, 0);
  count("products");
  const auto work = [=] {
    for (int item = 0; item < batch; ++item) {
      for (int column = 0; column < n; ++column) {
        for (int row = 0; row < m; ++row) {
          Number total = 0;
          for (int i = 0; i < k; ++i) total += a.at(item, row, i) * b.at(item, i, column);
          total *= alpha;
          if (beta != 0.0) total += beta * c.at(item, row, column);
          write(c_data, c_type, c.index(item, row, column), total);
        }
      }
    }
  };
  return enqueue(handle->stream, work) == CUDA_SUCCESS ? kSuccess : kInvalidValue;
}

int cublasGemmEx(Handle* handle, int a_operation, int b_operation, int m, int n, int k,
                 const void* alpha, const void* a, cudaDataType a_type, int a_leading,
                 const void* b, cudaDataType b_type, int b_leading, const void* beta, void* c,
                 cudaDataType c_type, int c_leading, int compute, int algorithm) {
  return cublasGemmStridedBatchedEx(handle, a_operation, b_operation, m, n, k, alpha, a, a_type,
                                    a_leading, 0, b, b_type, b_leading, 0, beta, c, c_type,
                                    c_leading, 0, 1, compute, algorithm);
}
}
