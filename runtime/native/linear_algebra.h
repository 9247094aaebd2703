// Factorisations of batches of matrices. Their results are stored by columns, as PyTorch's are.
// A matrix that has no such factorisation is a LinAlgError.
#pragma once

#include "native/native.h"

namespace rush::native {

// The packed factors and the int32 pivots, as LAPACK gives them.
RUSH_NATIVE Tensors lu_factors(const Tensor& matrices, bool rejects_singular);
// X where A X = `right`, or A^H X if `is_adjoint`. The batches broadcast.
RUSH_NATIVE Tensor lu_solution(const Tensor& factors, const Tensor& pivots, const Tensor& right,
                               bool is_adjoint);
RUSH_NATIVE Tensor triangular_solution(const Tensor& matrices, const Tensor& right, bool is_upper,
                                       bool has_unit_diagonal);
RUSH_NATIVE Tensor inverses(const Tensor& matrices);
RUSH_NATIVE Tensor determinants(const Tensor& matrices);
// The lower factor.
RUSH_NATIVE Tensor cholesky_factors(const Tensor& matrices);

// A factor that is not wanted has shape [0].
RUSH_NATIVE Tensors qr_factors(const Tensor& matrices, bool is_full, bool wants_q);
RUSH_NATIVE Tensors eigen_factors(const Tensor& matrices, bool is_upper, bool wants_vectors);
RUSH_NATIVE Tensors singular_factors(const Tensor& matrices, bool is_full, bool wants_vectors);

}  // namespace rush::native
