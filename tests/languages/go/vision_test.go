package program

import (
	"image"
	"image/color"
	"testing"

	torch "rushlight"
	F "rushlight/nn/functional"
	"rushlight/vision/ops"
	"rushlight/vision/transforms"
	T "rushlight/vision/transforms/functional"
)

func TestImagesAgainstPyTorch(t *testing.T) {
	x := expected("images.pt", "x")
	smaller, scale := T.LongestMaxSize(x.Select(0, 0), 5, F.InterpolateArea, false, false)
	same(t, scale, 5.0/9)
	padded, padding := T.PadIfNeeded(x, 9, 4, F.PadConstant, 2)
	same(t, padding, []int64{0, 0, 1, 2})
	pipeline := transforms.Compose(
		transforms.Resize(8, 7, F.InterpolateBilinear, true, true),
		transforms.CenterCrop(4, 4),
		transforms.Normalize([]float32{1, 2, 3}, []float32{4, 5, 6}),
		transforms.PadIfNeeded(5, 6, F.PadReflect),
		transforms.LongestMaxSize(12, F.InterpolateNearest, false, false),
	)
	for name, got := range map[string]*torch.Tensor{
		"bicubic":   F.InterpolateScale(x, []float64{1.7, 0.6}, F.InterpolateBicubic, false, false),
		"exact":     F.InterpolateSize(x, []int64{4, 11}, F.InterpolateNearestExact, false, false),
		"linear":    F.InterpolateSize(x.Select(0, 0), []int64{4}, F.InterpolateLinear, true, false),
		"trilinear": F.InterpolateScale(x.Unsqueeze(0), []float64{2, 1, 0.5}, F.InterpolateTrilinear, false, false),
		"replicate": F.Pad(x, []int64{1, 2, 0, 3}, F.PadReplicate),
		"circular":  F.Pad(x, []int64{1, 2, 0, 3}, F.PadCircular, 0),
		"unit":      F.Softmax(F.Relu(F.Normalize(x, 1, 2, 1e-12), true), 1),
		"smaller":   smaller,
		"padded":    padded,
		"pipeline":  pipeline.Forward(x),
	} {
		t.Run(name, func(t *testing.T) { near(t, got, expected("images.pt", name)) })
	}
	fails(t, torch.ValueError, "no mode 7", func() { F.Pad(x, nil, 7) })
	fails(t, torch.TypeError, "at most one", func() { F.Pad(x, nil, F.PadConstant, 1, 2) })
	fails(t, torch.ValueError, "cannot scale", func() { F.InterpolateScale(x, []float64{2}, F.InterpolateNearest, false, false) })
	fails(t, torch.ValueError, "other than 0", func() { transforms.Normalize([]float32{1}, []float32{0}) })
}

func TestCropPadsAndSafeCropClips(t *testing.T) {
	holds(t, T.SafeCrop(matrix(), -1, 1, 2, 9), []float32{4, 2}, 1, 2)
	holds(t, T.SafeCrop(matrix(), 0, 0, -1, 1), []float32{}, 1, 0)
	holds(t, T.Crop(matrix(), -1, 1, 2, 3), []float32{0, 4, 2, 0, 0, 0}, 2, 3)
	holds(t, T.Crop(matrix(), 4, -3, 6, -2), []float32{0, 0}, 1, 2)
	holds(t, transforms.CenterCrop(3, 2).Forward(matrix()), []float32{1, 5, 4, 2, 0, 0}, 3, 2)
	fails(t, torch.ValueError, "Crop: expected xmin <= xmax", func() { T.Crop(matrix(), 2, 0, 1, 1) })
}

func TestImagesSurviveARoundTrip(t *testing.T) {
	whole := image.NewRGBA(image.Rect(-1, 0, 259, 3))
	for x := range 256 {
		whole.Set(x, 1, color.RGBA{uint8(x), uint8(255 - x), 7, 255})
	}
	for _, bounds := range []image.Rectangle{whole.Rect, image.Rect(0, 1, 256, 3), image.Rect(-1, 1, 259, 2)} {
		tensor := transforms.ToTensor().Forward(whole.SubImage(bounds))
		same(t, tensor.Shape(), []int64{3, int64(bounds.Dy()), int64(bounds.Dx())})
		back := transforms.FromTensor().Forward(tensor)
		for x := range 256 {
			same(t, back.At(x-bounds.Min.X, 1-bounds.Min.Y), whole.At(x, 1))
		}
	}
	grey := image.NewGray(image.Rect(0, 0, 1, 1))
	grey.Pix[0] = 51
	holds(t, T.ToTensor(grey), []float32{0.2, 0.2, 0.2}, 3, 1, 1)
	same(t, T.FromTensor(torch.FromSlice([]float32{-1, 3}, 1, 1, 2)).(*image.RGBA).Pix, []byte{0, 0, 0, 255, 255, 255, 255, 255})
	fails(t, torch.ValueError, "with edges", func() { T.ToTensor(image.Black) })
	fails(t, torch.ValueError, "1, 3 or 4", func() { T.FromTensor(matrix().Unsqueeze(2)) })
}

func TestBoxes(t *testing.T) {
	corners := []float32{-2, 1, 4, 3, 0, 0, 1, 9}
	boxes := torch.FromSlice(corners, 2, 4)
	holds(t, ops.BoxArea(boxes), []float32{12, 9}, 2, 1)
	holds(t, ops.FindLargeBoxes(boxes, 6, 2), []bool{true, false}, 2, 1)
	holds(t, ops.FindSmallBoxes(boxes, 1, 9), []bool{false, true}, 2, 1)
	holds(t, ops.FindBoxesInSizeRange(boxes, 1, 2, 6, 8), []bool{true, false}, 2, 1)
	holds(t, ops.ClipBoxesToImage(boxes.CastTo(torch.Long), 5, 3), []int64{0, 1, 3, 3, 0, 0, 1, 5}, 2, 4)
	holds(t, boxes, corners, 2, 4)
	ops.ClipBoxesToImage_(boxes, 5, 3)
	holds(t, boxes, []float32{0, 1, 3, 3, 0, 0, 1, 5}, 2, 4)
	fails(t, torch.ValueError, "BoxArea: expected shape", func() { ops.BoxArea(matrix()) })
}
