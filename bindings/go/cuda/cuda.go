// Package cuda says whether tensors can live on CUDA devices. A [torch.Device] waits for its own
// work, and counts its own memory.
package cuda

import torch "rushlight"

// DeviceCount returns how many CUDA devices can be used.
func DeviceCount() int { return torch.CUDADeviceCount() }

// IsAvailable reports whether a CUDA device can be used.
func IsAvailable() bool { return DeviceCount() > 0 }

// IsCUDNNAvailable reports false: the layers have kernels of their own, and never use cuDNN.
func IsCUDNNAvailable() bool { return false }

// EmptyCache returns to the driver the memory of all cards that no tensor holds.
func EmptyCache() { torch.EmptyCUDACache() }
