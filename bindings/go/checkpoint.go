package torch

/*
#include "rushlight.h"

static rush_error* load_file(const char* path, const char* device, rush_value** result) {
  return rush_load(path, &(rush_load_options){.map_location = device}, result);
}

// With void*, cgo would refuse bytes that lie inside a Go struct that also holds pointers.
static rush_error* load_bytes(uint8_t* data, int64_t size, rush_value** result) {
  return rush_load_bytes(data, size, NULL, NULL, result);
}
*/
import "C"

import (
	"slices"
	"unsafe"
)

// returned runs work, and gives the [*Error] that it panics with as a result.
func returned[T any](work func() T) (result T, err error) {
	err = Try(func() { result = work() })
	return result, err
}

// Load reads a file that holds one tensor, from Python's torch.save or libtorch's torch::save.
func Load(path string) (*Tensor, error) {
	return returned(func() *Tensor { return load(path, nil).onlyTensor("Load", "LoadValue") })
}

// LoadValue reads any checkpoint, such as a state dict, or a safetensors file. It tells the format
// from the contents, and runs no code from them.
func LoadValue(path string) (*IValue, error) {
	return returned(func() *IValue { return load(path, nil) })
}

// LoadValueOn is [LoadValue] with every tensor on one device, wherever it was saved from.
func LoadValueOn(path string, device *Device) (*IValue, error) {
	return returned(func() *IValue { return load(path, device) })
}

// Decode is [Load] from memory.
func Decode(buffer []byte) (*Tensor, error) {
	return returned(func() *Tensor { return decode(buffer).onlyTensor("Decode", "DecodeValue") })
}

// DecodeValue is [LoadValue] from memory.
func DecodeValue(buffer []byte) (*IValue, error) {
	return returned(func() *IValue { return decode(buffer) })
}

// Save writes what Python's torch.save writes. If it fails, an earlier file stays whole.
func (tensor *Tensor) Save(path string) error {
	return Try(func() { NewIValue(tensor).save(path, C.RUSH_FORMAT_TORCH) })
}

// Save is [Tensor.Save] for any value, such as a map of tensors.
func (ivalue *IValue) Save(path string) error {
	return Try(func() { ivalue.save(path, C.RUSH_FORMAT_TORCH) })
}

// SaveSafetensors writes a dict from strings to tensors as a safetensors file.
func (ivalue *IValue) SaveSafetensors(path string) error {
	return Try(func() { ivalue.save(path, C.RUSH_FORMAT_SAFETENSORS) })
}

// Encode is [Tensor.Save] to memory. It copies the tensor to the CPU first.
func (tensor *Tensor) Encode() ([]byte, error) {
	return returned(func() []byte { return NewIValue(tensor.CopyTo(NewDevice("cpu"))).encode() })
}

// Encode is [IValue.Save] to memory.
func (ivalue *IValue) Encode() ([]byte, error) { return returned(ivalue.encode) }

func (ivalue *IValue) onlyTensor(op, instead string) *Tensor {
	if !ivalue.IsTensor() {
		fail(TypeError, op, "expected a tensor, but found %s; use %s", kindNames[ivalue.kind()], instead)
	}
	return ivalue.ToTensor()
}

func load(path string, device *Device) *IValue {
	c := begin("load", nil)
	defer c.end()
	var handle *C.rush_value
	var location Optional[string]
	if device != nil {
		location = Some(device.String())
	}
	check(C.load_file(c.string(path), c.optionalString(location), &handle))
	return c.ownValue(handle)
}

func decode(buffer []byte) *IValue {
	c := begin("load", nil)
	defer c.end()
	var handle *C.rush_value
	check(C.load_bytes((*C.uint8_t)(unsafe.SliceData(buffer)), C.int64_t(len(buffer)), &handle))
	return c.ownValue(handle)
}

func (ivalue *IValue) save(path string, format C.rush_checkpoint_format) {
	c := begin("save", nil)
	defer c.end()
	check(C.rush_save(c.value(ivalue), format, c.string(path)))
}

func (ivalue *IValue) encode() []byte {
	c := begin("save", nil)
	defer c.end()
	var data unsafe.Pointer
	var size C.int64_t
	check(C.rush_save_bytes(c.value(ivalue), C.RUSH_FORMAT_TORCH, &data, &size))
	defer C.rush_free(data)
	return slices.Clone(unsafe.Slice((*byte)(data), size))
}
