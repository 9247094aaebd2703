package torch

/*
#include "rushlight.h"

// With void*, cgo would refuse bytes that lie inside a Go struct that also holds pointers.
static rush_error* load_model(uint8_t* data, int64_t size, rush_device device, rush_model** result) {
  return rush_model_load_bytes(data, size, device, result);
}
*/
import "C"

import (
	"slices"
	"unsafe"
)

// Model is a .pt2 file from torch.export.save or jit.trace, ready to run. Any number of goroutines
// may run one at once. A method that changes it waits for the runs that are under way.
type Model struct {
	handle *C.rush_model
	owner  *Model // See Tensor.owner.
}

// LoadModel reads a .pt2 file, and runs no code from it. A nil device keeps the file's own.
func LoadModel(path string, device *Device) (*Model, error) {
	return newModel(func(c *call, handle **C.rush_model) *C.rush_error {
		return C.rush_model_load(c.string(path), c.optionalDevice(device), handle)
	})
}

// LoadModelMapped is [LoadModel], but maps the weights copy-on-write. The file must not be changed
// in place while they live.
func LoadModelMapped(path string, device *Device) (*Model, error) {
	return newModel(func(c *call, handle **C.rush_model) *C.rush_error {
		return C.rush_model_load_mapped(c.string(path), c.optionalDevice(device), handle)
	})
}

// DecodeModel is [LoadModel] from memory.
func DecodeModel(buffer []byte, device *Device) (*Model, error) {
	return newModel(func(c *call, handle **C.rush_model) *C.rush_error {
		data := (*C.uint8_t)(unsafe.SliceData(buffer))
		return C.load_model(data, C.int64_t(len(buffer)), c.optionalDevice(device), handle)
	})
}

func newModel(load func(*call, **C.rush_model) *C.rush_error) (*Model, error) {
	return returned(func() *Model {
		c := begin("load", nil)
		defer c.end()
		var handle *C.rush_model
		check(load(c, &handle))
		model := &Model{handle: handle}
		model.owner = model
		collectLater(model, releaseModel, handle)
		return model
	})
}

func releaseModel(handle *C.rush_model) {
	C.rush_model_release(handle)
	forgetHandle()
}

func (c *call) model(model *Model) *C.rush_model {
	if model == nil || model.handle == nil {
		fail(TypeError, c.op, "expected a model that has been loaded")
	}
	c.held = append(c.held, model)
	return model.handle
}

// Forward runs the model. The result takes the scope and grad mode of the inputs. A run that
// records no gradients is fused, and much faster: see [NewNoGradScope].
func (model *Model) Forward(inputs []*IValue) *IValue { return model.ForwardWith(inputs, nil) }

// ForwardWith is [Model.Forward] with keyword inputs. Any input can be given either way.
func (model *Model) ForwardWith(inputs []*IValue, named map[string]*IValue) *IValue {
	c := begin("forward", nil)
	defer c.end()
	positional, keywords := c.value(NewIValue(inputs)), c.value(NewIValue(named))
	var result *C.rush_value
	check(C.rush_model_run(&c.context, c.model(model), positional, keywords, &result))
	c.flags = c.computeModelFlags()
	return c.ownValue(result)
}

// Save writes a .pt2 file, which PyTorch reads too. If it fails, an earlier file stays whole.
func (model *Model) Save(path string) error {
	c := begin("save", nil)
	defer c.end()
	return Try(func() { check(C.rush_model_save(c.model(model), c.string(path))) })
}

// Encode is [Model.Save] to memory.
func (model *Model) Encode() ([]byte, error) {
	c := begin("save", nil)
	defer c.end()
	return returned(func() []byte {
		var data unsafe.Pointer
		var size C.int64_t
		check(C.rush_model_save_bytes(c.model(model), &data, &size))
		defer C.rush_free(data)
		return slices.Clone(unsafe.Slice((*byte)(data), size))
	})
}

// String lists the model's inputs, outputs and sizes.
func (model *Model) String() string {
	c := begin("String", nil)
	defer c.end()
	var text *C.char
	check(C.rush_model_describe(c.model(model), &text))
	defer C.rush_free(unsafe.Pointer(text))
	return C.GoString(text)
}

// IsTraining reports whether dropout and batch norm are in training mode.
func (model *Model) IsTraining() bool {
	c := begin("IsTraining", nil)
	defer c.end()
	var mode C.bool
	check(C.rush_model_is_training(c.model(model), &mode))
	return bool(mode)
}

// Train sets the mode of dropout and batch norm. It panics if the export lost their flags.
func (model *Model) Train(mode bool) *Model {
	c := begin("Train", nil)
	defer c.end()
	check(C.rush_model_set_training(c.model(model), c.bool(mode)))
	return model
}

// Eval is Train(false).
func (model *Model) Eval() *Model { return model.Train(false) }

// To converts, in place, the model's tensors and the devices and floating-point dtypes in its graph.
func (model *Model) To(device *Device, dtype Dtype) *Model {
	c := begin("To", nil)
	defer c.end()
	check(C.rush_model_to(c.model(model), c.device(device), c.dtype(dtype)))
	return model
}

// CastTo is [Model.To] for the dtype alone.
func (model *Model) CastTo(dtype Dtype) *Model {
	c := begin("CastTo", nil)
	defer c.end()
	check(C.rush_model_to(c.model(model), c.optionalDevice(nil), c.dtype(dtype)))
	return model
}

// CopyTo is [Model.To] for the device alone.
func (model *Model) CopyTo(device *Device) *Model {
	c := begin("CopyTo", nil)
	defer c.end()
	check(C.rush_model_to(c.model(model), c.device(device), C.RUSH_DTYPE_NONE))
	return model
}

// NamedParameters returns the tensors that training changes. The model sees each write to them. One
// that is tied appears under each of its names.
func (model *Model) NamedParameters() []NamedTensor { return model.state(C.RUSH_CLASS_PARAMETER) }

// NamedBuffers returns the model's other tensors, such as the running means of a batch norm.
func (model *Model) NamedBuffers() []NamedTensor { return model.state(C.RUSH_CLASS_PLAIN) }

func (model *Model) state(class C.rush_value_class) (entries []NamedTensor) {
	c := begin("state", nil)
	defer c.end()
	var state *C.rush_value
	check(C.rush_model_get_state(c.model(model), &state))
	for pair := range slices.Chunk(c.ownValue(state).items("state", C.RUSH_VALUE_DICT), 2) {
		if pair[1].class() == class {
			entries = append(entries, NamedTensor{pair[0].ToString(), pair[1].ToTensor()})
		}
	}
	return entries
}
