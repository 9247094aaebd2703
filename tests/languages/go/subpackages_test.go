package program

import (
	"image"

	torch "rushlight"
	"rushlight/cuda"
	"rushlight/jit"
	F "rushlight/nn/functional"
	"rushlight/vision/ops"
	"rushlight/vision/transforms"
	T "rushlight/vision/transforms/functional"
)

// The suite compiles only if GoTorch's subpackages keep their signatures.
var (
	_ func() bool = cuda.IsAvailable
	_ func() bool = cuda.IsCUDNNAvailable

	_ func(path string, device *torch.Device) (*jit.JitModule, error)                     = jit.Load
	_ func(module *jit.JitModule, path string) error                                      = (*jit.JitModule).Save
	_ func(module *jit.JitModule) string                                                  = (*jit.JitModule).String
	_ func(module *jit.JitModule) bool                                                    = (*jit.JitModule).IsTraining
	_ func(module *jit.JitModule, mode bool) *jit.JitModule                               = (*jit.JitModule).Train
	_ func(module *jit.JitModule) *jit.JitModule                                          = (*jit.JitModule).Eval
	_ func(module *jit.JitModule, dtype torch.Dtype) *jit.JitModule                       = (*jit.JitModule).CastTo
	_ func(module *jit.JitModule, device *torch.Device) *jit.JitModule                    = (*jit.JitModule).CopyTo
	_ func(module *jit.JitModule, device *torch.Device, dtype torch.Dtype) *jit.JitModule = (*jit.JitModule).To
	_ func(module *jit.JitModule, inputs []*torch.IValue) *torch.IValue                   = (*jit.JitModule).Forward

	_ func(input *torch.Tensor, size []int64, mode F.InterpolateMode, alignCorners, antialias bool) *torch.Tensor    = F.InterpolateSize
	_ func(input *torch.Tensor, scale []float64, mode F.InterpolateMode, alignCorners, antialias bool) *torch.Tensor = F.InterpolateScale
	_ func(input *torch.Tensor, p float64, dim int, eps float64) *torch.Tensor                                       = F.Normalize
	_ func(input *torch.Tensor, padding []int64, mode F.PadMode, value ...float64) *torch.Tensor                     = F.Pad
	_ func(input *torch.Tensor, inplace bool) *torch.Tensor                                                          = F.Relu
	_ func(input *torch.Tensor, dim int64) *torch.Tensor                                                             = F.Softmax

	_ func(boxes *torch.Tensor) *torch.Tensor                                                 = ops.BoxArea
	_ func(boxes *torch.Tensor, height, width int64) *torch.Tensor                            = ops.ClipBoxesToImage
	_ func(boxes *torch.Tensor, height, width int64) *torch.Tensor                            = ops.ClipBoxesToImage_
	_ func(boxes *torch.Tensor, widthMin, heightMin, widthMax, heightMax int64) *torch.Tensor = ops.FindBoxesInSizeRange
	_ func(boxes *torch.Tensor, widthMin, heightMin int64) *torch.Tensor                      = ops.FindLargeBoxes
	_ func(boxes *torch.Tensor, widthMax, heightMax int64) *torch.Tensor                      = ops.FindSmallBoxes

	_ func(transforms ...transforms.ITransformer) *transforms.ComposeTransformer                                             = transforms.Compose
	_ func(height, width int64) *transforms.CenterCropTransformer                                                            = transforms.CenterCrop
	_ func(height, width int64, interpolation F.InterpolateMode, alignCorners, antialias bool) *transforms.ResizeTransformer = transforms.Resize
	_ func(mean, stddev []float32) *transforms.NormalizeTransformer                                                          = transforms.Normalize
	_ func(size int64, interpolation F.InterpolateMode, alignCorners, antialias bool) *transforms.LongestMaxSizeTransformer  = transforms.LongestMaxSize
	_ func(minHeight, minWidth int64, mode F.PadMode, value ...float64) *transforms.PadIfNeededTransformer                   = transforms.PadIfNeeded
	_ func() *transforms.ToTensorTransformer                                                                                 = transforms.ToTensor
	_ func() *transforms.FromTensorTransformer                                                                               = transforms.FromTensor

	_ func(tensor *torch.Tensor, xmin, ymin, xmax, ymax int64) *torch.Tensor                                                         = T.Crop
	_ func(tensor *torch.Tensor, xmin, ymin, xmax, ymax int64) *torch.Tensor                                                         = T.SafeCrop
	_ func(tensor *torch.Tensor, size int64, interpolation F.InterpolateMode, alignCorners, antialias bool) (*torch.Tensor, float64) = T.LongestMaxSize
	_ func(tensor *torch.Tensor, minHeight, minWidth int64, mode F.PadMode, value ...float64) (*torch.Tensor, []int64)               = T.PadIfNeeded
	_ func(frame image.Image) *torch.Tensor                                                                                          = T.ToTensor
	_ func(tensor *torch.Tensor) image.Image                                                                                         = T.FromTensor
)
