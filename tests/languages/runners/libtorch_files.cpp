// Saves one tensor in the two ways that GoTorch did: to a file for Save, and to bytes for Encode.
#include <torch/serialize.h>

#include <fstream>

int main(int, char** paths) {
  const torch::Tensor tensor = torch::arange(6.0).reshape({2, 3}).t();
  torch::save(tensor, paths[1]);
  const std::vector<char> bytes = torch::pickle_save(tensor);
  std::ofstream(paths[2], std::ios::binary).write(bytes.data(), bytes.size());
}
