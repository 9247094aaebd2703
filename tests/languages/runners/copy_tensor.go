// For each file, writes FILE.saved with Load and Save, and FILE.encoded with Decode and Encode.
package main

import (
	"log"
	"os"

	torch "rushlight"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	for _, path := range os.Args[1:] {
		check(must(torch.Load(path)).Save(path + ".saved"))
		decoded := must(torch.Decode(must(os.ReadFile(path))))
		check(os.WriteFile(path+".encoded", must(decoded.Encode()), 0o600))
	}
}
