#include "graph/autocast.h"

#include <algorithm>

#include "ops.h"

namespace rush::graph {
namespace {

// Op names without overloads, each between spaces. They are the ops that have a kernel for ATen's
// AutocastCPU or AutocastCUDA key, and the composites that call those.
struct Policies {
  std::string_view lower_precision, float32, promote;
};
constexpr Policies kCommon{
    " addbmm addmm baddbmm bmm conv1d conv2d conv3d conv_transpose1d conv_transpose2d"
    " conv_transpose3d convolution einsum linalg_matmul linalg_multi_dot linalg_vecdot linear"
    " matmul mm prelu scaled_dot_product_attention tensordot ",
    " binary_cross_entropy binary_cross_entropy_with_logits cdist cosine_embedding_loss"
    " cross_entropy_loss hinge_embedding_loss huber_loss kl_div l1_loss margin_ranking_loss"
    " mse_loss nll_loss nll_loss2d nll_loss_nd poisson_nll_loss prod smooth_l1_loss"
    " soft_margin_loss triplet_margin_loss ",
    ""};
constexpr Policies kCpu{
    "",
    " adaptive_avg_pool3d avg_pool3d grid_sampler grid_sampler_2d inverse linalg_cholesky"
    " linalg_eigh linalg_eigvalsh linalg_inv linalg_matrix_rank linalg_qr linalg_solve linalg_svd"
    " linalg_svdvals max_pool3d nanquantile polar quantile reflection_pad1d reflection_pad2d"
    " replication_pad1d replication_pad2d svd trace view_as_complex ",
    " cat index_copy stack "};
constexpr Policies kCuda{
    " addmv addr gru gru_cell lstm lstm_cell mv rnn_relu rnn_relu_cell rnn_tanh rnn_tanh_cell ",
    " _upsample_bicubic2d_aa _upsample_bilinear2d_aa acos arccos arcsin asin cosh"
    " cosine_similarity cumprod cumsum dist erfinv exp expm1 group_norm layer_norm"
    " linalg_matrix_norm linalg_norm linalg_vector_norm log log10 log1p log2 log_softmax logsumexp"
    " native_layer_norm norm pow reciprocal renorm rms_norm rsqrt sinh softmax softplus square sum"
    " tan upsample_bicubic2d upsample_bilinear2d upsample_linear1d upsample_nearest1d"
    " upsample_nearest2d upsample_nearest3d upsample_trilinear3d ",
    " addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add vdot "};

bool has_policy(std::string_view Policies::* policy, const Policies& device_policies,
                std::string_view op_name) {
  const std::string key = " " + std::string(op_name.substr(0, op_name.find('.'))) + " ";
  return (kCommon.*policy).find(key) != key.npos || (device_policies.*policy).find(key) != key.npos;
}

bool is_eligible(const Tensor& tensor, int8_t device_type) {
  return tensor && tensor->device.type == device_type &&
         category(tensor->dtype) == Category::floating && tensor->dtype != DType::float64;
}

bool has_float32(std::span<const Value> values, int8_t device_type) {
  return std::ranges::any_of(values, [&](const Value& value) {
    if (!value) return false;
    return is_eligible(value->tensor, device_type) ? value->tensor->dtype == DType::float32
                                                   : has_float32(value->items, device_type);
  });
}

}  // namespace

std::optional<AutocastRule> find_autocast_rule(std::string_view op_name, int8_t device_type,
                                               DType region_dtype) {
  const Policies& policies = device_type == RUSH_CPU ? kCpu : kCuda;
  if (has_policy(&Policies::lower_precision, policies, op_name))
    return AutocastRule{device_type, region_dtype};
  if (has_policy(&Policies::float32, policies, op_name))
    return AutocastRule{device_type, DType::float32};
  if (has_policy(&Policies::promote, policies, op_name)) return AutocastRule{device_type, {}};
  return std::nullopt;
}

bool is_lower_precision_op(std::string_view op_name) {
  return has_policy(&Policies::lower_precision, kCuda, op_name);
}

void apply_autocast(const Context& context, const AutocastRule& rule, std::span<Value> arguments) {
  if (!rule.dtype && !has_float32(arguments, rule.device_type)) return;
  const DType dtype = rule.dtype.value_or(DType::float32);
  for (Value& argument : arguments) {
    if (!argument) continue;
    if (is_eligible(argument->tensor, rule.device_type)) {
      argument = to_value(ops::to_dtype(context, argument->tensor, dtype, false, false, {}));
    } else if (!argument->items.empty()) {
      argument = shallow_copy(*argument);
      apply_autocast(context, {rule.device_type, dtype}, argument->items);
    }
  }
}

}  // namespace rush::graph
