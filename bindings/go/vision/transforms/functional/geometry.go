// Package functional crops, pads, resizes and converts images. As tensors, their last two
// dimensions are the height and the width.
package functional

import (
	torch "rushlight"
	"rushlight/internal/check"
	F "rushlight/nn/functional"
)

func getImageSize(op string, tensor *torch.Tensor) (height, width int64) {
	shape := tensor.Shape()
	check.That(len(shape) >= 2, op, "expected shape [..., height, width], but got %v", shape)
	return shape[len(shape)-2], shape[len(shape)-1]
}

// SafeCrop returns a view of as much of the box as lies inside the image.
func SafeCrop(tensor *torch.Tensor, xmin, ymin, xmax, ymax int64) *torch.Tensor {
	getImageSize("SafeCrop", tensor)
	return tensor.Slice(-2, max(ymin, 0), max(ymax, 0), 1).Slice(-1, max(xmin, 0), max(xmax, 0), 1)
}

// Crop returns the entire box, with zeros where it lies outside the image.
func Crop(tensor *torch.Tensor, xmin, ymin, xmax, ymax int64) *torch.Tensor {
	check.That(xmin <= xmax && ymin <= ymax, "Crop", "expected xmin <= xmax and ymin <= ymax, but the box is from (%d, %d) to (%d, %d)", xmin, ymin, xmax, ymax)
	inside := SafeCrop(tensor, xmin, ymin, xmax, ymax)
	height, width := getImageSize("Crop", inside)
	left, top := max(min(xmax, 0)-xmin, 0), max(min(ymax, 0)-ymin, 0)
	return F.Pad(inside, []int64{left, xmax - xmin - width - left, top, ymax - ymin - height - top}, F.PadConstant)
}

// CenterCrop is [Crop] about the middle. An odd margin is rounded down at the top and the left.
func CenterCrop(tensor *torch.Tensor, height, width int64) *torch.Tensor {
	ownHeight, ownWidth := getImageSize("CenterCrop", tensor)
	left, top := (ownWidth-width)/2, (ownHeight-height)/2
	if width <= ownWidth && height <= ownHeight {
		return SafeCrop(tensor, left, top, left+width, top+height)
	}
	return Crop(tensor, left, top, left+width, top+height)
}

// Resize resamples one image [channels, height, width], or a batch of them.
func Resize(tensor *torch.Tensor, height, width int64, interpolation F.InterpolateMode, alignCorners, antialias bool) *torch.Tensor {
	if tensor.Dim() == 3 {
		return Resize(tensor.Unsqueeze(0), height, width, interpolation, alignCorners, antialias).Select(0, 0)
	}
	return F.InterpolateSize(tensor, []int64{height, width}, interpolation, alignCorners, antialias)
}

// LongestMaxSize is [Resize] in proportion, so that the longer side has the size. It also returns
// the scale.
func LongestMaxSize(tensor *torch.Tensor, size int64, interpolation F.InterpolateMode, alignCorners, antialias bool) (*torch.Tensor, float64) {
	height, width := getImageSize("LongestMaxSize", tensor)
	longest := max(height, width)
	check.That(size > 0 && longest > 0, "LongestMaxSize", "cannot resize %dx%d to %d", height, width, size)
	if longest != size {
		tensor = Resize(tensor, max(height*size/longest, 1), max(width*size/longest, 1), interpolation, alignCorners, antialias)
	}
	return tensor, float64(size) / float64(longest)
}

// PadIfNeeded centres the image in at least this size. It also returns the padding: left, right, top
// and bottom.
func PadIfNeeded(tensor *torch.Tensor, minHeight, minWidth int64, mode F.PadMode, value ...float64) (*torch.Tensor, []int64) {
	height, width := getImageSize("PadIfNeeded", tensor)
	rows, columns := max(minHeight-height, 0), max(minWidth-width, 0)
	padding := []int64{columns / 2, columns - columns/2, rows / 2, rows - rows/2}
	return F.Pad(tensor, padding, mode, value...), padding
}
