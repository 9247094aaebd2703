// Fused kernels for the layers of a network, in float32 and float64.
#ifndef RUSH_KERNELS_LAYERS_H
#define RUSH_KERNELS_LAYERS_H

#include "kernels/isa.h"
#include "kernels/random.h"
#include "kernels/types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each row is normalised by itself, and each column has a weight and a bias.
typedef struct {
  int64_t length;
  bool centers;  // Without it, the mean counts as 0.
  double eps;
  const void *input, *weight, *bias;
  void *mean, *rstd;  // One for each row.
  const void* grad;
  void* result;  // The output, or the input's gradient.
} rush_row_norm;

enum { RUSH_STRIP_COLUMNS = 128 };

// Runs of elements that are normalised together. Each run has one weight and one bias.
typedef struct {
  int64_t runs, length, run_stride;
  int64_t weight_stride;  // From run to run.
  bool has_fixed_moments;
  double eps;
  const void *input, *weight, *bias;
  void *mean, *variance;
  const void* grad;
  void* result;
  void *weight_grads, *bias_grads;  // One for each run.
} rush_set_norm;

// Turns rows of scores into attention weights, in place. `stride` is a whole number of vectors.
typedef struct {
  int64_t rows, columns, stride;
  int64_t visible;  // Row i sees the first `visible + i` columns at most.
  void* scores;
  const void* mask;  // Added to the scores. May be null, as may the rest.
  int64_t mask_stride;
  const rush_bool* kept;  // The weights that dropout spares.
  int64_t kept_stride;
  double kept_scale;
  void* grads;  // Those of the weights, which become those of the scores.
} rush_attention_rows;

// A row's `spread` is its largest logit, and the sum of the exponentials of the logits less that.
typedef struct {
  int64_t classes, ignored;
  const void *logits, *class_weights;
  const int64_t* targets;
  void *spreads, *losses;
  const void* grad;
  int64_t grad_stride;
  double grad_scale;
  void* result;
} rush_cross_entropy;

typedef enum { RUSH_CELL_TANH, RUSH_CELL_RELU, RUSH_CELL_GRU, RUSH_CELL_LSTM } rush_cell_kind;

// One step of one sequence. `saved` arrives holding the hidden state's share of the gates. A GRU's
// has room for a fourth.
typedef struct {
  rush_cell_kind kind;
  int64_t size;
  const void *input, *hidden_before, *cell_before;
  void *saved, *hidden, *cell;
  const void* grad;
  // From the next step. They leave holding what reaches the last one without passing the weights.
  void *hidden_carry, *cell_carry;
  void *input_grad, *hidden_gates_grad;  // The same, but for a GRU.
} rush_cell;

typedef struct {
  void* parameter;
  const void* grad;
  void* momentum_buffer;  // May be null.
  double grad_sign, weight_decay, lr, momentum, dampening;
  bool is_first_step, nesterov;
} rush_sgd;

typedef struct {
  void* parameter;
  const void* grad;
  void *mean, *spread, *peak;  // The last may be null.
  double grad_sign, weight_decay, shrink, beta1, beta2, step_size, spread_scale, eps;
} rush_adam;

typedef struct {
  void (*normalise_rows)(const rush_row_norm* work, int64_t begin, int64_t end);
  // Adds to the two gradients.
  void (*normalise_rows_backward)(const rush_row_norm* work, int64_t begin, int64_t end,
                                  void* weight_grad, void* bias_grad);
  void (*normalise_set)(const rush_set_norm* work);
  void (*normalise_set_backward)(const rush_set_norm* work);
  // As those two, for neighbouring sets whose short runs together fit in RUSH_STRIP_COLUMNS. Here
  // each set has one weight, one bias, and one gradient of each.
  void (*normalise_strip)(const rush_set_norm* work, int64_t sets);
  void (*normalise_strip_backward)(const rush_set_norm* work, int64_t sets);
  void (*attention_weights)(const rush_attention_rows* work);
  void (*cross_entropy)(const rush_cross_entropy* work, int64_t begin, int64_t end);
  void (*cross_entropy_backward)(const rush_cross_entropy* work, int64_t begin, int64_t end);
  void (*cell)(const rush_cell* work);
  void (*cell_backward)(const rush_cell* work);
  void (*sgd)(const rush_sgd* work, int64_t length);
  void (*adam)(const rush_adam* work, int64_t length);
} rush_layer_kernels;

typedef struct {
  const rush_layer_kernels *f32, *f64;
  // Whether each uniform float64, as a 53-bit integer, is below `first`.
  rush_distribution_fn trials;
} rush_layer_table;

RUSH_ISA_DECLARE(rush_layer_table, rush_layers);

#ifdef __cplusplus
}
#endif

#endif
