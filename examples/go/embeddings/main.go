// Serves sentence embeddings. After `python examples/export_minilm.py FOLDER`, run here:
//
//	go run . FOLDER
//	curl -d '["A lamp", "A candle"]' http://127.0.0.1:8080/embed
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	torch "rushlight"
	"rushlight/jit"
)

const mostBytes = 1 << 20

type server struct {
	model      *jit.JitModule
	vocabulary vocabulary
}

// embed runs in many goroutines at once. The scope makes the run a fused one, and frees its tensors.
func (s *server) embed(text string) []float32 {
	scope := torch.NewNoGradScope()
	defer scope.Close()
	tokens := torch.FromSliceIn(scope, s.vocabulary.tokens(text)).Unsqueeze(0)
	inputs := []*torch.IValue{torch.NewIValue(tokens), torch.NewIValue(tokens.OnesLike())}
	return torch.Elements[float32](s.model.Forward(inputs).ToTensor())
}

func (s *server) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	var texts []string
	if err := json.NewDecoder(http.MaxBytesReader(response, request.Body, mostBytes)).Decode(&texts); err != nil {
		http.Error(response, "expected a JSON list of strings: "+err.Error(), http.StatusBadRequest)
		return
	}
	embeddings := [][]float32{}
	for _, text := range texts {
		if request.Context().Err() != nil {
			return
		}
		embeddings = append(embeddings, s.embed(text))
	}
	response.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(response).Encode(embeddings); err != nil {
		log.Print(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	port := flag.Int("port", 8080, "the port on loopback, or 0 for any")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("expected the folder that export_minilm.py wrote")
	}
	s := &server{model: must(jit.Load(filepath.Join(flag.Arg(0), "model.pt2"), nil))}
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(flag.Arg(0), "vocabulary.json"))), &s.vocabulary); err != nil {
		log.Fatal(err)
	}
	listener := must(net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", *port)))
	fmt.Printf("http://%v/embed\n", listener.Addr())
	http.Handle("POST /embed", s)
	log.Fatal((&http.Server{ReadTimeout: time.Minute}).Serve(listener))
}
