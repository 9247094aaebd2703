package nn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	torch "rushlight"
	"rushlight/internal/check"
)

// StateDict returns the parameters and buffers under PyTorch's names. They share the module's
// elements. [torch.NewIValue] makes a dict of them, for a checkpoint.
func StateDict(module any) (state []torch.NamedTensor) {
	for _, entry := range search("StateDict", module).entries {
		state = append(state, torch.NamedTensor{Name: entry.Name, Tensor: entry.Tensor.Detach()})
	}
	return state
}

// LoadStateDict copies the state into the module. If any name or shape differs, it lists them all
// and changes nothing.
func LoadStateDict(module any, state []torch.NamedTensor) error {
	return torch.Try(func() {
		entries, given := search("LoadStateDict", module).entries, map[string]*torch.Tensor{}
		for _, each := range state {
			given[each.Name] = each.Tensor
		}
		var faults []string
		unused := maps.Clone(given)
		for _, entry := range entries {
			delete(unused, entry.Name)
			if source := given[entry.Name]; source == nil {
				// Batch norms in old checkpoints have no batch count.
				if !entry.isBuffer || !strings.HasSuffix("."+entry.Name, ".num_batches_tracked") {
					faults = append(faults, fmt.Sprintf("%q is missing", entry.Name))
				}
			} else if shape := entry.Tensor.Shape(); len(shape) == 0 && slices.Equal(source.Shape(), []int64{1}) {
				// Old checkpoints store a scalar as a vector of one element.
				given[entry.Name] = source.Squeeze()
			} else if !slices.Equal(source.Shape(), shape) {
				faults = append(faults, fmt.Sprintf("%q must have shape %v, not %v", entry.Name, shape, source.Shape()))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(unused)) {
			faults = append(faults, fmt.Sprintf("%q is unexpected", name))
		}
		if faults != nil {
			panic(check.Errorf(torch.RuntimeError, "LoadStateDict", "%s", strings.Join(faults, "; ")))
		}
		for _, entry := range entries {
			if source := given[entry.Name]; source != nil {
				entry.Tensor.NoGrad().Copy_(source)
			}
		}
	})
}

// Save writes the module's state as torch.save does, or as safetensors if the path ends in that.
func Save(module any, path string) error {
	var state *torch.IValue
	if err := torch.Try(func() { state = torch.NewIValue(StateDict(module)) }); err != nil {
		return err
	}
	if strings.HasSuffix(path, ".safetensors") {
		return state.SaveSafetensors(path)
	}
	return state.Save(path)
}

// Load is [LoadStateDict] from a file that any language or PyTorch saved, on any device.
func Load(module any, path string) error {
	file, err := torch.LoadValueOn(path, torch.NewDevice("cpu"))
	var state []torch.NamedTensor
	if err == nil {
		err = torch.Try(func() { state = file.ToNamedTensors() })
	}
	if err != nil {
		return err
	}
	return LoadStateDict(module, state)
}
