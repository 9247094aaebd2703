// Trains a convolutional network on scikit-learn's 8x8 handwritten digits. After
// `python examples/browser/write_digits.py FILE`, run it here with `go run . FILE`.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"

	"examples/progress"
	torch "rushlight"
	"rushlight/nn"
	F "rushlight/nn/functional"
	"rushlight/optim"
)

const batchSize = 32

func newModel() nn.Sequential {
	same := nn.Conv2dOptions{Padding: []int64{1}, Bias: torch.Some(false)}
	return nn.Sequential{
		nn.NewConv2d(1, 32, []int64{3}, same), nn.NewBatchNorm2d(32), nn.NewReLU(),
		nn.NewConv2d(32, 64, []int64{3}, same), nn.NewBatchNorm2d(64), nn.NewReLU(),
		nn.NewMaxPool2d([]int64{2}), nn.NewFlatten(), nn.NewDropout(nn.DropoutOptions{P: torch.Some(0.25)}),
		nn.NewLinear(64*4*4, 10),
	}
}

func readDigits(path string) (images, labels *torch.Tensor) {
	var digits struct {
		Images [][]float32
		Labels []int64
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &digits)
	}
	if err != nil {
		log.Fatal(err)
	}
	return torch.NewTensor(digits.Images).View(-1, 1, 8, 8).DivScalar(16), torch.FromSlice(digits.Labels)
}

func main() {
	epochs := flag.Int("epochs", 10, "how many times to see each digit")
	checkpoint := flag.String("checkpoint", "", "where to save the trained weights")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("expected the file that write_digits.py wrote")
	}
	torch.ManualSeed(0)
	images, labels := readDigits(flag.Arg(0))
	order := torch.Randperm(labels.Numel(), nil)
	cut := order.Numel() * 3 / 4
	training, heldOut := order.Narrow(0, 0, cut), order.Narrow(0, cut, order.Numel()-cut)
	model := newModel()
	optimizer := optim.NewSGD(nn.Parameters(model), optim.SGDOptions{Momentum: 0.9})

	learn := func(batch *torch.Tensor) float64 {
		scope := torch.NewScope()
		defer scope.Close()
		batch = scope.Use(batch)
		optimizer.ZeroGrad()
		loss := F.CrossEntropy(model.Forward(images.Index(batch)), labels.Index(batch))
		loss.Backward()
		optimizer.Step()
		return torch.ItemAs[float64](loss)
	}
	var loss float64
	for epoch := range *epochs {
		optimizer.SetLearningRate(0.01 * (1 - float64(epoch)/float64(*epochs)))
		batches := training.Index(torch.Randperm(cut, nil)).Split(batchSize)
		loss = 0
		for _, batch := range batches {
			loss += learn(batch) / float64(len(batches))
		}
		progress.Show(epoch+1, *epochs, loss)
	}

	nn.Eval(model)
	guesses := model.Forward(images.NoGrad().Index(heldOut)).ArgmaxByDim(1, false)
	correct := torch.ItemAs[int64](guesses.Eq(labels.Index(heldOut)).Sum())
	fmt.Printf("Loss: %.4f\nHeld-out digits read correctly: %d of %d\n", loss, correct, heldOut.Numel())
	if *checkpoint != "" {
		if err := nn.Save(model, *checkpoint); err != nil {
			log.Fatal(err)
		}
	}
}
