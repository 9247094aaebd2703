package optim

import (
	"reflect"
	"slices"
	"strings"

	torch "rushlight"
	"rushlight/internal/check"
)

const loading = "LoadStateDict"

// StateDict returns the settings and the state, with each parameter replaced by its number. The
// tensors in it are the optimiser's own, which the next step changes.
func (optimizer *Grouped[Settings]) StateDict() *torch.IValue {
	states, groups, count := map[int]any{}, []any{}, 0
	for _, group := range optimizer.Groups {
		numbers := []int{}
		for _, state := range group.states {
			if saved := state.saved(); len(saved) > 0 {
				states[count] = saved
			}
			numbers, count = append(numbers, count), count+1
		}
		entries, settings := map[string]any{"params": numbers}, reflect.ValueOf(group.Settings)
		for i := range settings.NumField() {
			value := settings.Field(i).Interface()
			if pair, isPair := value.([2]float64); isPair {
				value = torch.Tuple{pair[0], pair[1]}
			}
			entries[settings.Type().Field(i).Tag.Get("key")] = value
		}
		groups = append(groups, entries)
	}
	return torch.NewIValue(map[string]any{"state": states, "param_groups": groups})
}

func (state *state) saved() []torch.NamedTensor {
	if state.steps == 0 {
		return state.tensors
	}
	steps := torch.FromSlice([]float32{float32(state.steps)}).Squeeze()
	return slices.Concat([]torch.NamedTensor{{Name: "step", Tensor: steps}}, state.tensors)
}

// LoadStateDict takes a copy of a state dict from any language, or from PyTorch. If it fails, the
// optimiser stays as it was.
func (optimizer *Grouped[Settings]) LoadStateDict(saved *torch.IValue) error {
	return torch.Try(func() {
		whole := saved.ToGenericDict()
		states, groups := entry(whole, "state").ToGenericDict(), entry(whole, "param_groups").ToList()
		check.That(len(groups) == len(optimizer.Groups), loading, "expected %d groups, but got %d", len(optimizer.Groups), len(groups))
		loaded := make([]Group[Settings], len(groups))
		for i, group := range optimizer.Groups {
			loaded[i] = group.restored(groups[i].ToGenericDict(), states)
		}
		for i, group := range optimizer.Groups {
			*group = loaded[i]
		}
	})
}

func (group Group[Settings]) restored(saved, states map[any]*torch.IValue) Group[Settings] {
	settings := reflect.ValueOf(&group.Settings).Elem()
	for i := range settings.NumField() {
		if tag := settings.Type().Field(i).Tag; tag.Get("load") != "-" {
			restore(settings.Field(i), entry(saved, tag.Get("key")))
		}
	}
	group.Settings.check()
	numbers := entry(saved, "params").ToList()
	check.That(len(numbers) == len(group.parameters), loading, "expected a group of %d parameters, but got %d", len(group.parameters), len(numbers))
	group.states = make([]state, len(numbers))
	for i, number := range numbers {
		if found := states[number.ToInt()]; found != nil {
			group.states[i] = restoredState(found.ToGenericDict(), group.parameters[i])
		}
	}
	return group
}

func restoredState(saved map[any]*torch.IValue, parameter *torch.Tensor) (state state) {
	for key, value := range saved {
		name, _ := key.(string)
		if name == "step" {
			state.steps = int64(number(value))
		} else if !value.IsNil() {
			tensor := value.ToTensor()
			check.That(slices.Equal(tensor.Shape(), parameter.Shape()), loading, "%s has shape %v, but its parameter %v", name, tensor.Shape(), parameter.Shape())
			state.tensor(name, parameter).NoGrad().Copy_(tensor)
		}
	}
	slices.SortFunc(state.tensors, func(a, b torch.NamedTensor) int { return strings.Compare(a.Name, b.Name) })
	return state
}

func restore(setting reflect.Value, saved *torch.IValue) {
	switch setting.Kind() {
	case reflect.Bool:
		setting.SetBool(saved.ToBool())
	case reflect.Array:
		read := saved.ToList
		if saved.IsTuple() {
			read = saved.ToTuple
		}
		items := read()
		check.That(len(items) == setting.Len(), loading, "expected %d numbers, but got %d", setting.Len(), len(items))
		for i, item := range items {
			restore(setting.Index(i), item)
		}
	default:
		setting.SetFloat(number(saved))
	}
}

func number(value *torch.IValue) float64 {
	if value.IsInt() {
		return float64(value.ToInt())
	}
	if value.IsTensor() {
		return torch.ItemAs[float64](value.ToTensor())
	}
	return value.ToDouble()
}

func entry(dict map[any]*torch.IValue, key string) *torch.IValue {
	check.That(dict[key] != nil, loading, "%q is missing", key)
	return dict[key]
}
