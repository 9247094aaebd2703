// Package ops works on boxes of shape [count, 4, ...], each (xmin, ymin, xmax, ymax). A result with
// one value for each box has shape [count, 1, ...].
package ops

import (
	torch "rushlight"
	"rushlight/internal/check"
)

func checkBoxes(op string, boxes *torch.Tensor) {
	shape := boxes.Shape()
	check.That(len(shape) >= 2 && shape[1] == 4, op, "expected shape [count, 4, ...], but got %v", shape)
}

func sides(op string, boxes *torch.Tensor) (widths, heights *torch.Tensor) {
	checkBoxes(op, boxes)
	boxes = boxes.CastTo(torch.Float)
	both := boxes.Narrow(1, 2, 2).Sub(boxes.Narrow(1, 0, 2), 1)
	return both.Narrow(1, 0, 1), both.Narrow(1, 1, 1)
}

// BoxArea returns each box's area, as a Float.
func BoxArea(boxes *torch.Tensor) *torch.Tensor {
	widths, heights := sides("BoxArea", boxes)
	return widths.Mul(heights)
}

// ClipBoxesToImage moves each corner that lies outside the image onto its edge.
func ClipBoxesToImage(boxes *torch.Tensor, height, width int64) *torch.Tensor {
	return ClipBoxesToImage_(boxes.Clone(), height, width)
}

// ClipBoxesToImage_ is [ClipBoxesToImage] in place.
func ClipBoxesToImage_(boxes *torch.Tensor, height, width int64) *torch.Tensor {
	checkBoxes("ClipBoxesToImage", boxes)
	boxes.Slice(1, 0, 4, 2).ClampScalar_(0, width)
	boxes.Slice(1, 1, 4, 2).ClampScalar_(0, height)
	return boxes
}

// FindBoxesInSizeRange marks the boxes that both [FindLargeBoxes] and [FindSmallBoxes] mark.
func FindBoxesInSizeRange(boxes *torch.Tensor, widthMin, heightMin, widthMax, heightMax int64) *torch.Tensor {
	return FindLargeBoxes(boxes, widthMin, heightMin).LogicalAnd(FindSmallBoxes(boxes, widthMax, heightMax))
}

// FindLargeBoxes marks, with a Bool, each box that is at least this wide and this high.
func FindLargeBoxes(boxes *torch.Tensor, widthMin, heightMin int64) *torch.Tensor {
	widths, heights := sides("FindLargeBoxes", boxes)
	return widths.GeScalar(widthMin).LogicalAnd(heights.GeScalar(heightMin))
}

// FindSmallBoxes marks, with a Bool, each box that is at most this wide and this high.
func FindSmallBoxes(boxes *torch.Tensor, widthMax, heightMax int64) *torch.Tensor {
	widths, heights := sides("FindSmallBoxes", boxes)
	return widths.LeScalar(widthMax).LogicalAnd(heights.LeScalar(heightMax))
}
