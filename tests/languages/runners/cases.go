// Runs the shared cases through the Go package. test_shared_cases.py describes the two files, and
// writes calls.go.
package main

import (
	"errors"
	"log"
	"os"
	"reflect"

	torch "rushlight"
)

// A call is a Go function, with the op's argument behind each parameter and each optional field.
type call struct {
	function   any
	parameters []string
	fields     map[string]string
}

type arguments map[any]*torch.IValue

func plain(value *torch.IValue) any {
	switch {
	case value.IsTensor():
		return value.ToTensor()
	case value.IsBool():
		return value.ToBool()
	case value.IsInt():
		return value.ToInt()
	case value.IsDouble():
		return value.ToDouble()
	case value.IsComplexDouble():
		return value.ToComplexDouble()
	case value.IsDtype():
		return value.ToDtype()
	case value.IsDevice():
		return value.ToDevice()
	}
	return value.ToString()
}

func some[T any](value *torch.IValue) reflect.Value {
	return reflect.ValueOf(torch.Some(converted(value, reflect.TypeFor[T]()).Interface().(T)))
}

var optionals = map[reflect.Type]func(*torch.IValue) reflect.Value{}

func register[T any]() { optionals[reflect.TypeFor[torch.Optional[T]]()] = some[T] }

func converted(value *torch.IValue, wanted reflect.Type) reflect.Value {
	switch {
	case value.IsNil():
		return reflect.Zero(wanted)
	case optionals[wanted] != nil:
		return optionals[wanted](value)
	case wanted == reflect.TypeFor[*torch.Generator]():
		return reflect.ValueOf(torch.NewGenerator(int64(value.ToInt())))
	case wanted.Kind() == reflect.Slice:
		items := reflect.MakeSlice(wanted, 0, 0)
		for _, item := range value.ToList() {
			items = reflect.Append(items, converted(item, wanted.Elem()))
		}
		return items
	}
	return reflect.ValueOf(plain(value)).Convert(wanted)
}

func tensorOptions(all arguments) *torch.TensorOptions {
	options := torch.NewTensorOptions()
	if dtype := all["dtype"]; !dtype.IsNil() {
		options = options.Dtype(dtype.ToDtype())
	}
	if device := all["device"]; !device.IsNil() {
		options = options.Device(*device.ToDevice())
	}
	if pin := all["pin_memory"]; !pin.IsNil() {
		options = options.PinnedMemory(pin.ToBool())
	}
	return options
}

func (c call) run(given, all arguments) []any {
	function := reflect.ValueOf(c.function)
	var inputs []reflect.Value
	for i, name := range c.parameters {
		if name == "" {
			inputs = append(inputs, reflect.ValueOf(tensorOptions(all)))
		} else {
			inputs = append(inputs, converted(all[name], function.Type().In(i)))
		}
	}
	if len(c.fields) > 0 {
		optional := reflect.MakeSlice(function.Type().In(len(inputs)), 1, 1)
		for name, fieldName := range c.fields {
			if field := optional.Index(0).FieldByName(fieldName); given[name] != nil {
				field.Set(converted(given[name], field.Type()))
			}
		}
		inputs = append(inputs, optional)
	}
	invoke := function.Call
	if function.Type().IsVariadic() {
		invoke = function.CallSlice
	}
	results := []any{}
	for _, output := range invoke(inputs) {
		switch result := output.Interface().(type) {
		case torch.ValueIndexPair:
			results = append(results, result.Values, result.Indices)
		default:
			results = append(results, orNone(result))
		}
	}
	return results
}

func orNone(result any) any {
	if result == (*torch.Tensor)(nil) {
		return nil
	}
	return result
}

func outcomeOf(fields []*torch.IValue) any {
	var results []any
	var failure *torch.Error
	torch.ManualSeed(seed)
	call, given, all := calls[fields[0].ToString()], fields[2].ToGenericDict(), fields[4].ToGenericDict()
	if errors.As(torch.Try(func() { results = call.run(given, all) }), &failure) {
		return int(failure.Kind)
	}
	gradients, tracked := []any{}, fields[3].ToTensorList()
	if len(tracked) > 0 {
		results[0].(*torch.Tensor).Sum().Backward()
	}
	for _, tensor := range tracked {
		gradients = append(gradients, orNone(tensor.Grad()))
	}
	return []any{results, gradients}
}

func main() {
	register[int64]()
	register[float64]()
	register[bool]()
	register[string]()
	register[torch.Dtype]()
	register[torch.Layout]()
	register[torch.MemoryFormat]()
	cases, err := torch.LoadValue(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var outcomes []any
	for _, fields := range cases.ToList() {
		outcomes = append(outcomes, outcomeOf(fields.ToList()))
	}
	if err := torch.NewIValue(outcomes).Save(os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
