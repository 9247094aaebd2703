// The layer kernels for one element type.

// clang-format off
#include "kernels/lanes.h"
#include "kernels/layers_normalisation.h"
#include "kernels/layers_softmax.h"
#include "kernels/layers_cells.h"
#include "kernels/layers_steps.h"
// clang-format on

static const rush_layer_kernels NAME(kernels) = {
    NAME(normalise_rows),
    NAME(normalise_rows_backward),
    NAME(normalise_set),
    NAME(normalise_set_backward),
    NAME(normalise_strip),
    NAME(normalise_strip_backward),
    NAME(attention_weights),
    NAME(cross_entropy),
    NAME(cross_entropy_backward),
    NAME(cell),
    NAME(cell_backward),
    NAME(sgd),
    NAME(adam),
};

#include "kernels/lanes_end.h"
