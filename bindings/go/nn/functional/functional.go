// Package functional has layers and losses as functions. Those that take just what an op takes, such
// as [torch.Conv2d], are in the root package.
package functional

import (
	"math"

	torch "rushlight"
	"rushlight/internal/check"
)

// InterpolateMode says how to find values between those of a grid.
type InterpolateMode int64

// The modes of interpolation.
const (
	InterpolateNearest InterpolateMode = iota
	InterpolateLinear
	InterpolateBilinear
	InterpolateBicubic
	InterpolateTrilinear
	InterpolateArea
	InterpolateNearestExact
)

// PadMode says what to put beyond a tensor's edges.
type PadMode int64

// The modes of padding.
const (
	PadConstant PadMode = iota
	PadReflect
	PadReplicate
	PadCircular
)

var (
	interpolateModes = []string{"nearest", "linear", "bilinear", "bicubic", "trilinear", "area", "nearest-exact"}
	padModes         = []string{"constant", "reflect", "replicate", "circular"}
)

func modeName(op string, names []string, mode int64) torch.Optional[string] {
	check.That(mode >= 0 && mode < int64(len(names)), op, "there is no mode %d", mode)
	return torch.Some(names[mode])
}

// InterpolateSize resamples [batch, channels, ...] to size.
func InterpolateSize(input *torch.Tensor, size []int64, mode InterpolateMode, alignCorners, antialias bool) *torch.Tensor {
	return torch.Resample(input, size, resampling("InterpolateSize", mode, alignCorners, antialias))
}

// InterpolateScale resamples [batch, channels, ...] by a factor for each later dimension.
func InterpolateScale(input *torch.Tensor, scale []float64, mode InterpolateMode, alignCorners, antialias bool) *torch.Tensor {
	const op = "InterpolateScale"
	options, shape := resampling(op, mode, alignCorners, antialias), input.Shape()
	factors := []*torch.Optional[float64]{&options.FirstScale, &options.SecondScale, &options.ThirdScale}
	check.That(len(scale) == len(shape)-2 && len(scale) <= len(factors), op, "cannot scale shape %v by %v", shape, scale)
	size := make([]int64, len(scale))
	for i, factor := range scale {
		scaled := float64(shape[2+i]) * factor
		check.That(math.Abs(scaled) < math.MaxInt64, op, "cannot scale shape %v by %v", shape, scale)
		size[i], *factors[i] = int64(scaled), torch.Some(factor)
	}
	return torch.Resample(input, size, options)
}

func resampling(op string, mode InterpolateMode, alignCorners, antialias bool) torch.ResampleOptions {
	name := modeName(op, interpolateModes, int64(mode))
	return torch.ResampleOptions{Mode: name, AlignCorners: alignCorners, Antialias: antialias}
}

// Normalize divides each vector along dim by its p-norm, or by eps if that is larger.
func Normalize(input *torch.Tensor, p float64, dim int, eps float64) *torch.Tensor {
	return torch.Normalize(input, torch.NormalizeOptions{P: torch.Some(p), Dim: []int64{int64(dim)}, Eps: torch.Some(eps)})
}

// Pad adds elements before and after each dimension, starting from the last. Only PadConstant takes
// a value, which is 0 by default.
func Pad(input *torch.Tensor, padding []int64, mode PadMode, value ...float64) *torch.Tensor {
	options := torch.PadOptions{Mode: modeName("Pad", padModes, int64(mode))}
	if fill := check.Only("Pad", value); fill != 0 {
		options.Value = torch.Some(fill)
	}
	return torch.Pad(input, padding, options)
}

// Relu replaces each negative element with zero.
func Relu(input *torch.Tensor, inplace bool) *torch.Tensor {
	if inplace {
		return input.Relu_()
	}
	return input.Relu()
}

// Softmax exponentiates along dim, and scales each row to sum to 1.
func Softmax(input *torch.Tensor, dim int64) *torch.Tensor { return input.Softmax(dim) }
