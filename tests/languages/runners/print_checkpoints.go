// Prints each checkpoint's contents, or the message of its error, as a line of JSON.
package main

import (
	"encoding/json"
	"os"

	torch "rushlight"
)

func describeItems(items []*torch.IValue) []any {
	described := []any{}
	for _, item := range items {
		described = append(described, describeValue(item))
	}
	return described
}

func describeValue(value *torch.IValue) any {
	switch {
	case value.IsNil():
		return nil
	case value.IsBool():
		return value.ToBool()
	case value.IsInt():
		return value.ToInt()
	case value.IsDouble():
		return value.ToDouble()
	case value.IsString():
		return value.ToString()
	case value.IsList():
		return describeItems(value.ToList())
	case value.IsTuple():
		return describeItems(value.ToTuple())
	case value.IsTensor():
		tensor := value.ToTensor()
		return map[string]any{"shape": tensor.Shape(), "elements": tensor.CastTo(torch.Double).ToSlice()}
	}
	entries := map[string]any{}
	for key, item := range value.ToGenericDict() {
		entries[key.(string)] = describeValue(item)
	}
	return entries
}

func main() {
	encoder := json.NewEncoder(os.Stdout)
	for _, path := range os.Args[1:] {
		if value, err := torch.LoadValue(path); err != nil {
			encoder.Encode(err.Error())
		} else {
			encoder.Encode(describeValue(value))
		}
	}
}
