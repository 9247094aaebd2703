package functional

import (
	"image"
	"image/draw"

	torch "rushlight"
	"rushlight/internal/check"
)

// ToTensor returns red, green and blue as a Float [3, height, width], from 0 to 1. What is
// transparent is drawn over black.
func ToTensor(frame image.Image) *torch.Tensor {
	_, isEndless := frame.(*image.Uniform)
	check.That(frame != nil && !isEndless, "ToTensor", "expected an image with edges, but got %T", frame)
	bounds := frame.Bounds()
	pixels, isPacked := frame.(*image.RGBA)
	if !isPacked || pixels.Stride != 4*bounds.Dx() {
		pixels = image.NewRGBA(bounds)
		draw.Draw(pixels, bounds, frame, bounds.Min, draw.Src)
	}
	scope := torch.NewScope()
	defer scope.Close()
	height, width := int64(bounds.Dy()), int64(bounds.Dx())
	bytes := torch.FromSliceIn(scope, pixels.Pix[:height*width*4], height, width, 4)
	return scope.Keep(bytes.Narrow(2, 0, 3).Permute(2, 0, 1).Contiguous().CastTo(torch.Float).DivScalar_(255))
}

// FromTensor reads [channels, height, width] as grey, RGB or RGBA, from 0 to 1. Values are rounded,
// and those outside that range are clipped.
func FromTensor(tensor *torch.Tensor) image.Image {
	shape := tensor.Shape()
	check.That(len(shape) == 3 && (shape[0] == 1 || shape[0] == 3 || shape[0] == 4), "FromTensor",
		"expected shape [1, 3 or 4, height, width], but got %v", shape)
	scope := torch.NewNoGradScope()
	defer scope.Close()
	levels := scope.Use(tensor).CastTo(torch.Float).MulScalar(255).Round_().ClampScalar_(0, 255)
	pixels := scope.Full([]int64{shape[1], shape[2], 4}, 255, torch.NewTensorOptions().Dtype(torch.Byte))
	pixels.Narrow(2, 0, max(shape[0], 3)).Copy_(levels.Permute(1, 2, 0))
	frame := image.NewRGBA(image.Rect(0, 0, int(shape[2]), int(shape[1])))
	torch.ElementsInto(frame.Pix, pixels)
	return frame
}
