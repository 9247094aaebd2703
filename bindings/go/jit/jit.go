// Package jit runs the .pt2 files that PyTorch's torch.export.save and Rushlight's jit.trace write.
package jit

import torch "rushlight"

// JitModule is a loaded model. Package nn finds its parameters, for fine-tuning.
type JitModule = torch.Model

// Load is [torch.LoadModel].
func Load(path string, device *torch.Device) (*JitModule, error) {
	return torch.LoadModel(path, device)
}

// LoadMapped is [torch.LoadModelMapped].
func LoadMapped(path string, device *torch.Device) (*JitModule, error) {
	return torch.LoadModelMapped(path, device)
}

// Decode is [Load] from memory.
func Decode(buffer []byte, device *torch.Device) (*JitModule, error) {
	return torch.DecodeModel(buffer, device)
}
