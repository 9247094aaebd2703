package nn

// What the generated layers are written with.

import (
	"slices"

	torch "rushlight"
	"rushlight/internal/check"
)

// Weights is a field for parameters whose names are known only at run time. Its own name is left
// out of theirs.
type Weights []torch.NamedTensor

func (weights *Weights) add(name string, shape []int64) {
	*weights = append(*weights, torch.NamedTensor{Name: name, Tensor: Parameter(torch.Empty(shape, nil))})
}

func (weights Weights) tensors() []*torch.Tensor {
	tensors := make([]*torch.Tensor, len(weights))
	for i, weight := range weights {
		tensors[i] = weight.Tensor
	}
	return tensors
}

// sizes copies a setting. One number stands for every dimension, unless the rank is 0, for any.
func sizes(layer, name string, rank int, given []int64) []int64 {
	check.That(rank == 0 || len(given) == rank || len(given) == 1, layer, "%s must have 1 or %d numbers, but is %v", name, rank, given)
	if len(given) == 1 {
		return slices.Repeat(given, max(rank, 1))
	}
	return slices.Clone(given)
}

func optionalSizes(layer, name string, rank int, given []int64) []int64 {
	if given == nil {
		return nil
	}
	return sizes(layer, name, rank, given)
}

func sizesOr(given, fallback []int64) []int64 {
	if given == nil {
		return fallback
	}
	return given
}

func isBool(tensor *torch.Tensor) bool { return tensor.Dtype() == torch.Bool }
