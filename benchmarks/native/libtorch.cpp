// Times libtorch's C++ API. benchmarks/c_and_go.py describes the requests.
#include <ATen/core/Tensor.h>
#include <ATen/ops/rand.h>

#include <chrono>
#include <iostream>
#include <map>
#include <string>

namespace {

at::Tensor a, b, leaf;

const std::map<std::string, void (*)()> works = {
    {"add", [] { a.add(b); }}, {"tanh", [] { a.tanh(); }},
    {"sum", [] { a.sum(); }},  {"transpose", [] { a.transpose(0, 1); }},
    {"mm", [] { a.mm(b); }},   {"backward", [] { leaf.mul(a).sum().backward(); }},
};

}  // namespace

int main() {
  std::string name;
  for (int64_t size, calls; std::cin >> name >> size >> calls;) {
    if (!a.defined() || a.size(0) != size) {
      for (at::Tensor* operand : {&a, &b, &leaf}) *operand = at::rand({size, size});
      leaf.set_requires_grad(true);
    }
    const auto work = works.at(name);
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < calls; ++i) work();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    std::cout << elapsed.count() << std::endl;
  }
}
