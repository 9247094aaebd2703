package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	torch "rushlight"
	"rushlight/internal/check"
)

type entry struct {
	torch.NamedTensor
	isBuffer bool
}

// contents is what a module holds, at any depth.
type contents struct {
	entries []entry
	modes   []*Mode
	models  []*torch.Model

	op   string
	path []visit // What is being searched, so that a pointer to a parent leads nowhere.
}

type visit struct {
	address uintptr
	kind    reflect.Type
}

// A part is a field, or an item of a slice or map.
type part struct {
	name     string
	value    reflect.Value
	isBuffer bool
}

func search(op string, module any) *contents {
	found, value := &contents{op: op}, reflect.ValueOf(module)
	kinds := []reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}
	if !slices.Contains(kinds, value.Kind()) || value.Kind() == reflect.Pointer && value.IsNil() {
		panic(check.Errorf(torch.TypeError, op, "expected a pointer to a module, a slice or a map, but got %T", module))
	}
	found.add(part{value: value})
	return found
}

// pointerIn also reads unexported fields, which Value.Interface refuses.
func pointerIn[T any](value reflect.Value) *T {
	for value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if !value.IsValid() || value.Type() != reflect.TypeFor[*T]() {
		return nil
	}
	return (*T)(value.UnsafePointer())
}

func (found *contents) add(whole part) {
	value := whole.value
	if tensor := pointerIn[torch.Tensor](value); tensor != nil {
		found.entries = append(found.entries, entry{torch.NamedTensor{Name: whole.name, Tensor: tensor}, whole.isBuffer})
		return
	}
	if model := pointerIn[torch.Model](value); model != nil {
		found.models = append(found.models, model)
		for i, tensors := range [][]torch.NamedTensor{model.NamedParameters(), model.NamedBuffers()} {
			found.add(part{whole.name, reflect.ValueOf(Weights(tensors)), whole.isBuffer || i == 1})
		}
		return
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		here := visit{value.Pointer(), value.Type()}
		if value.IsNil() || slices.Contains(found.path, here) {
			return
		}
		found.path = append(found.path, here)
		defer func() { found.path = found.path[:len(found.path)-1] }()
	}
	if value.IsValid() && value.Type() == reflect.TypeFor[Mode]() {
		check.That(value.CanAddr(), found.op, "%q holds a module by value; use a pointer", whole.name)
		found.modes = append(found.modes, pointerIn[Mode](value.Addr()))
		return
	}
	parts := partsOf(value)
	slices.SortStableFunc(parts, func(a, b part) int { return a.rank() - b.rank() })
	for _, each := range parts {
		found.add(part{joined(whole.name, each.name), each.value, whole.isBuffer || each.isBuffer})
	}
}

func joined(prefix, name string) string {
	if prefix == "" || name == "" {
		return prefix + name
	}
	return prefix + "." + name
}

// rank gives PyTorch's order: parameters, buffers, and then modules.
func (each part) rank() int {
	switch {
	case pointerIn[torch.Tensor](each.value) == nil && each.name != "":
		return 2
	case each.isBuffer:
		return 1
	}
	return 0
}

func partsOf(value reflect.Value) (parts []part) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return []part{{value: value.Elem()}}
	case reflect.Struct:
		return fieldsOf(value)
	case reflect.Slice, reflect.Array:
		for i := 0; i < value.Len() && canHoldTensors(value.Type().Elem()); i++ {
			if item := value.Index(i); item.Type() == reflect.TypeFor[torch.NamedTensor]() {
				parts = append(parts, part{name: item.Field(0).String(), value: item.Field(1)})
			} else {
				parts = append(parts, part{name: strconv.Itoa(i), value: item})
			}
		}
	case reflect.Map:
		for item := value.MapRange(); canHoldTensors(value.Type().Elem()) && item.Next(); {
			parts = append(parts, part{name: fmt.Sprint(item.Key()), value: item.Value()})
		}
		slices.SortFunc(parts, func(a, b part) int { return cmp.Compare(a.name, b.name) })
	}
	return parts
}

func canHoldTensors(item reflect.Type) bool {
	return item.Kind() >= reflect.Array && item.Kind() != reflect.String
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

func fieldsOf(value reflect.Value) (parts []part) {
	if value.Type().PkgPath() == reflect.TypeFor[torch.Scope]().PkgPath() {
		return nil // Such as a Scope or an IValue, which other goroutines may be using.
	}
	for i := range value.NumField() {
		field := value.Type().Field(i)
		name, option, _ := strings.Cut(field.Tag.Get("nn"), ",")
		check.That(option == "" || option == "buffer", "nn", "%v.%s has the unknown option %q", value.Type(), field.Name, option)
		if name == "" && !field.Anonymous && field.Type != reflect.TypeFor[Weights]() {
			name = strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}${3}_${2}${4}"))
		}
		if name != "-" {
			parts = append(parts, part{name, value.Field(i), option == "buffer"})
		}
	}
	return parts
}
