package main

import (
	"strings"
	"unicode/utf8"
)

const longestWord = 100

// A vocabulary tokenises as BERT does, with the tables that export_minilm.py wrote.
type vocabulary struct {
	Pieces       map[string]int64
	Replacements map[string]string
	MostTokens   int
}

func (v *vocabulary) tokens(text string) []int64 {
	var plain strings.Builder
	for _, character := range text {
		replacement, isChanged := v.Replacements[string(character)]
		if !isChanged {
			replacement = string(character)
		}
		plain.WriteString(replacement)
	}
	tokens := []int64{v.Pieces["[CLS]"]}
	for word := range strings.FieldsSeq(plain.String()) {
		tokens = append(tokens, v.pieces(word)...)
	}
	return append(tokens[:min(len(tokens), v.MostTokens-1)], v.Pieces["[SEP]"])
}

// pieces takes the longest known piece from the front of the word, until none is left.
func (v *vocabulary) pieces(word string) (tokens []int64) {
	unknown := []int64{v.Pieces["[UNK]"]}
	if utf8.RuneCountInString(word) > longestWord {
		return unknown
	}
	for prefix, end := "", len(word); word != ""; {
		if end == 0 {
			return unknown
		}
		if token, isKnown := v.Pieces[prefix+word[:end]]; isKnown {
			tokens, word, prefix = append(tokens, token), word[end:], "##"
			end = len(word)
		} else {
			end--
		}
	}
	return tokens
}
