// Trains a small transformer to predict the next byte of a text, and samples from it. Run it here
// with `go run . ../../../docs/ops.md`, or any other text.
package main

import (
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

const context, width, heads, depth, batchSize = 64, 128, 4, 2, 32

// Its state has the same names as that of examples/language_model.py.
type model struct {
	tokens, positions *nn.Embedding
	encoder           struct {
		layers []*nn.TransformerEncoderLayer
		norm   *nn.LayerNorm
	}
	head *nn.Linear
}

func newModel() *model {
	m := &model{tokens: nn.NewEmbedding(256, width), positions: nn.NewEmbedding(context, width)}
	for range depth {
		m.encoder.layers = append(m.encoder.layers, nn.NewTransformerEncoderLayer(width, heads, nn.TransformerEncoderLayerOptions{
			DimFeedforward: torch.SomeInt(4 * width),
			Dropout:        torch.Some(0.0),
			Activation:     torch.Some("gelu"),
			BatchFirst:     true,
			NormFirst:      true,
		}))
	}
	m.encoder.norm, m.head = nn.NewLayerNorm([]int64{width}), nn.NewLinear(width, 256)
	return m
}

func (m *model) Forward(text *torch.Tensor) *torch.Tensor {
	x := m.tokens.Forward(text).Add(m.positions.Weight.Narrow(0, 0, text.Shape()[1]), 1)
	for _, layer := range m.encoder.layers {
		x = layer.ForwardWith(x, nn.TransformerEncoderLayerInputs{IsCausal: true})
	}
	return m.head.Forward(m.encoder.norm.Forward(x))
}

// loss is the mean over passages that are chosen at random.
func (m *model) loss(scope *torch.Scope, text *torch.Tensor, count int64) *torch.Tensor {
	starts := scope.RandInt([]int64{count}, 0, text.Numel()-context, nil)
	passages := scope.Use(text).Unfold(0, context+1, 1).Index(starts)
	return F.CrossEntropy(m.Forward(passages.Narrow(1, 0, context)).Flatten(0, 1), passages.Narrow(1, 1, context).Reshape(-1))
}

func (m *model) next(text []byte) byte {
	scope := torch.NewNoGradScope()
	defer scope.Close()
	recent := torch.FromSliceIn(scope, text[max(len(text)-context, 0):]).CastTo(torch.Long)
	logits := m.Forward(recent.Unsqueeze(0)).Select(1, -1)
	return torch.ItemAs[byte](logits.DivScalar(0.6).Softmax(1).Multinomial(1))
}

func main() {
	steps := flag.Int("steps", 1000, "how many batches to learn from")
	prompt := flag.String("prompt", "The ", "how the sample starts")
	flag.Parse()
	raw, err := os.ReadFile(flag.Arg(0))
	if len(raw) <= 10*(context+1) || *prompt == "" {
		log.Fatalf("needs a prompt, and a text file of over %d bytes: %v", 10*(context+1), err)
	}
	torch.ManualSeed(0)
	cut := len(raw) - len(raw)/10
	training, heldOut := torch.FromSlice(raw[:cut]).CastTo(torch.Long), torch.FromSlice(raw[cut:]).CastTo(torch.Long)
	m := newModel()
	parameters := nn.Parameters(m)
	optimizer := optim.NewAdamW(parameters)
	for step := range *steps {
		scope, done := torch.NewScope(), float64(step)/float64(*steps)
		optimizer.SetLearningRate(6e-3 * min(0.1+10*done, 1-done))
		optimizer.ZeroGrad()
		loss := m.loss(scope, training, batchSize)
		loss.Backward()
		nn.ClipGradNorm(parameters, 1)
		optimizer.Step()
		progress.Show(step+1, *steps, torch.ItemAs[float64](loss))
		scope.Close()
	}

	nn.Eval(m)
	scope := torch.NewNoGradScope()
	fmt.Printf("Loss: %.4f on held-out text\n", m.loss(scope, heldOut, 256).Item())
	scope.Close()
	text := []byte(*prompt)
	for range 300 {
		text = append(text, m.next(text))
	}
	fmt.Println(string([]rune(string(text))))
}
