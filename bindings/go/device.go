package torch

// #include "rushlight.h"
import "C"

import "fmt"

// Device is a place where tensors live.
type Device struct {
	place C.rush_device
}

// NewDevice reads a name such as "cpu", "cuda" or "cuda:1".
func NewDevice(deviceName string) *Device {
	c := begin("device", nil)
	defer c.end()
	device := new(Device)
	check(C.rush_device_parse(c.string(deviceName), &device.place))
	return device
}

// IsDevice reports whether [NewDevice] accepts the name.
func IsDevice(deviceName string) bool {
	return Try(func() { NewDevice(deviceName) }) == nil
}

// CUDADeviceCount returns how many CUDA devices can be used.
func CUDADeviceCount() int { return int(C.rush_device_count(C.RUSH_CUDA)) }

func (device *Device) card(op string) C.int32_t {
	if device == nil || device.place._type != C.RUSH_CUDA {
		fail(ValueError, op, "expected a CUDA device, but got %v", device)
	}
	return C.int32_t(max(device.place.index, 0))
}

// Synchronize waits for all the work on a CUDA device.
func (device *Device) Synchronize() { check(C.rush_cuda_synchronize(device.card("Synchronize"))) }

// DeviceMemory counts the bytes that tensors hold on a card, and those taken from its driver.
type DeviceMemory struct {
	Allocated, PeakAllocated, Reserved, PeakReserved int64
}

// Memory returns the use of a CUDA device's memory.
func (device *Device) Memory() DeviceMemory {
	var use C.rush_cuda_memory
	check(C.rush_cuda_get_memory(device.card("Memory"), &use))
	return DeviceMemory{
		int64(use.allocated), int64(use.peak_allocated), int64(use.reserved), int64(use.peak_reserved),
	}
}

// EmptyCUDACache returns to the driver the memory of all cards that no tensor holds.
func EmptyCUDACache() { check(C.rush_cuda_empty_cache()) }

func (device Device) String() string {
	name := C.GoString(C.rush_device_type_name(device.place._type))
	if device.place.index < 0 {
		return name
	}
	return fmt.Sprintf("%s:%d", name, device.place.index)
}
