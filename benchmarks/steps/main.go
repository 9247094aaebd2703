// Go's side of benchmarks/training_languages.py. The models are those of benchmarks/models.py.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"time"

	torch "rushlight"
	"rushlight/nn"
	F "rushlight/nn/functional"
	"rushlight/optim"
)

type sizes struct {
	Kind                string
	Widths, Channels    []int64
	Side, Width, Layers int64
	Dropout             float64
}

type recurrent struct{ *nn.LSTM }

func (body recurrent) Forward(x *torch.Tensor) *torch.Tensor {
	output, _, _ := body.LSTM.Forward(x)
	return output
}

type encoder struct {
	layers []*nn.TransformerEncoderLayer
	norm   *nn.LayerNorm
}

func (body *encoder) Forward(x *torch.Tensor) *torch.Tensor {
	for _, layer := range body.layers {
		x = layer.ForwardWith(x, nn.TransformerEncoderLayerInputs{IsCausal: true})
	}
	return body.norm.Forward(x)
}

func newModel(s sizes) (model nn.Sequential) {
	var body nn.Layer
	switch s.Kind {
	case "mlp":
		for i, width := range s.Widths[1:] {
			model = append(model, nn.NewLinear(s.Widths[i], width), nn.NewReLU())
		}
		return model[:len(model)-1]
	case "cnn":
		same, features := nn.Conv2dOptions{Padding: []int64{1}, Bias: torch.Some(false)}, int64(0)
		for i, channels := range s.Channels[1:] {
			model = append(model, nn.NewConv2d(s.Channels[i], channels, []int64{3}, same),
				nn.NewBatchNorm2d(channels), nn.NewReLU(), nn.NewMaxPool2d([]int64{2}))
			s.Side /= 2
			features = channels * s.Side * s.Side
		}
		return append(model, nn.NewFlatten(), nn.NewLinear(features, 10))
	case "lstm":
		body = recurrent{nn.NewLSTM(s.Width, s.Width, nn.LSTMOptions{NumLayers: torch.Some(s.Layers), BatchFirst: true})}
	case "transformer":
		stack := &encoder{norm: nn.NewLayerNorm([]int64{s.Width})}
		for range s.Layers {
			stack.layers = append(stack.layers, nn.NewTransformerEncoderLayer(s.Width, 4, nn.TransformerEncoderLayerOptions{
				DimFeedforward: torch.Some(4 * s.Width),
				Dropout:        torch.Some(s.Dropout),
				Activation:     torch.Some("gelu"),
				BatchFirst:     true,
				NormFirst:      true,
			}))
		}
		body = stack
	}
	rows := nn.NewFlatten(nn.FlattenOptions{StartDim: torch.SomeInt(0), EndDim: torch.SomeInt(1)})
	return nn.Sequential{nn.NewEmbedding(256, s.Width), body, nn.NewLinear(s.Width, 256), rows}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	usesScopes := flag.Bool("scopes", false, "free each step's tensors with a scope")
	flag.Parse()
	var s sizes
	must(0, json.Unmarshal(must(os.ReadFile("task.json")), &s))
	model, task := newModel(s), must(torch.LoadValue("task.pt")).ToGenericDict()
	must(0, nn.LoadStateDict(model, task["state"].ToNamedTensors()))
	inputs, targets, optimizer := task["inputs"].ToTensor(), task["targets"].ToTensor(), optim.NewAdam(nn.Parameters(model))
	step := func() float64 {
		batch := inputs
		if *usesScopes {
			scope := torch.NewScope()
			defer scope.Close()
			batch = scope.Use(inputs)
		}
		optimizer.ZeroGrad()
		loss := F.CrossEntropy(model.Forward(batch), targets)
		loss.Backward()
		optimizer.Step()
		return torch.ItemAs[float64](loss)
	}
	torch.ManualSeed(0)
	for {
		var steps int
		var rate, loss float64
		if _, err := fmt.Scanln(&steps, &rate); err != nil {
			return
		}
		optimizer.SetLearningRate(rate)
		start := time.Now()
		for range steps {
			loss = step()
		}
		fmt.Println(time.Since(start).Seconds(), loss)
	}
}
