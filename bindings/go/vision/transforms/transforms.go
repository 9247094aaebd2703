// Package transforms has the steps that prepare images for a model. Each keeps the settings of its
// function in [rushlight/vision/transforms/functional].
package transforms

import (
	"image"
	"slices"

	torch "rushlight"
	"rushlight/internal/check"
	F "rushlight/nn/functional"
	T "rushlight/vision/transforms/functional"
)

// ITransformer is one step.
type ITransformer interface {
	Forward(*torch.Tensor) *torch.Tensor
}

// A step gives each transformer its Forward method.
type step func(*torch.Tensor) *torch.Tensor

// Forward transforms an image, or a batch of them.
func (apply step) Forward(tensor *torch.Tensor) *torch.Tensor { return apply(tensor) }

// The transformers that the functions of these names return.
type (
	ComposeTransformer        struct{ step }
	CenterCropTransformer     struct{ step }
	ResizeTransformer         struct{ step }
	NormalizeTransformer      struct{ step }
	LongestMaxSizeTransformer struct{ step }
	PadIfNeededTransformer    struct{ step }
	ToTensorTransformer       struct{}
	FromTensorTransformer     struct{}
)

func checkSizes(op string, sizes ...int64) {
	check.That(slices.Min(sizes) > 0, op, "sizes must be positive, but got %v", sizes)
}

// Compose applies the steps in turn.
func Compose(transforms ...ITransformer) *ComposeTransformer {
	return &ComposeTransformer{func(tensor *torch.Tensor) *torch.Tensor {
		for _, transform := range transforms {
			tensor = transform.Forward(tensor)
		}
		return tensor
	}}
}

// CenterCrop applies [T.CenterCrop].
func CenterCrop(height, width int64) *CenterCropTransformer {
	checkSizes("CenterCrop", height, width)
	return &CenterCropTransformer{func(tensor *torch.Tensor) *torch.Tensor {
		return T.CenterCrop(tensor, height, width)
	}}
}

// Resize applies [T.Resize].
func Resize(height, width int64, interpolation F.InterpolateMode, alignCorners, antialias bool) *ResizeTransformer {
	checkSizes("Resize", height, width)
	return &ResizeTransformer{func(tensor *torch.Tensor) *torch.Tensor {
		return T.Resize(tensor, height, width, interpolation, alignCorners, antialias)
	}}
}

// Normalize takes each channel's mean from it, and divides it by its deviation. The result is a
// batch, even for one image.
func Normalize(mean, stddev []float32) *NormalizeTransformer {
	check.That(len(mean) > 0 && len(mean) == len(stddev) && !slices.Contains(stddev, 0), "Normalize",
		"expected a mean and a deviation other than 0 for each channel, but got %v and %v", mean, stddev)
	means, deviations := torch.FromSlice(mean).View(1, -1, 1, 1), torch.FromSlice(stddev).View(1, -1, 1, 1)
	return &NormalizeTransformer{func(tensor *torch.Tensor) *torch.Tensor {
		device := tensor.Device()
		return tensor.Sub(means.CopyTo(device), 1).Div_(deviations.CopyTo(device))
	}}
}

// LongestMaxSize applies [T.LongestMaxSize].
func LongestMaxSize(size int64, interpolation F.InterpolateMode, alignCorners, antialias bool) *LongestMaxSizeTransformer {
	checkSizes("LongestMaxSize", size)
	return &LongestMaxSizeTransformer{func(tensor *torch.Tensor) *torch.Tensor {
		resized, _ := T.LongestMaxSize(tensor, size, interpolation, alignCorners, antialias)
		return resized
	}}
}

// PadIfNeeded applies [T.PadIfNeeded].
func PadIfNeeded(minHeight, minWidth int64, mode F.PadMode, value ...float64) *PadIfNeededTransformer {
	checkSizes("PadIfNeeded", minHeight, minWidth)
	return &PadIfNeededTransformer{func(tensor *torch.Tensor) *torch.Tensor {
		padded, _ := T.PadIfNeeded(tensor, minHeight, minWidth, mode, value...)
		return padded
	}}
}

// ToTensor applies [T.ToTensor].
func ToTensor() *ToTensorTransformer { return &ToTensorTransformer{} }

// Forward converts the image.
func (ToTensorTransformer) Forward(frame image.Image) *torch.Tensor { return T.ToTensor(frame) }

// FromTensor applies [T.FromTensor].
func FromTensor() *FromTensorTransformer { return &FromTensorTransformer{} }

// Forward converts the tensor.
func (FromTensorTransformer) Forward(tensor *torch.Tensor) image.Image { return T.FromTensor(tensor) }
