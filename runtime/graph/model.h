// A loaded .pt2 file. Any number of threads can run it at once.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "graph/constant_cache.h"
#include "graph/signature.h"

namespace rush::graph {

// What follows from an archive's program.
struct Compiled {
  explicit Compiled(const Archive& archive);

  std::vector<std::string> unsupported;
  Signature signature;
  Plan plan;
};

std::string summarise(const Archive& archive, const Compiled& compiled);

}  // namespace rush::graph

struct rush_model {
 public:
  // Throws, with all of them named, if it needs ops that there are not.
  explicit rush_model(rush::graph::Archive archive);

  rush::Value run(const rush::Context& context, std::span<const rush::Value> positional,
                  const rush_value* named);
  rush::graph::Archive snapshot() const;
  std::string describe() const;
  bool is_training() const;

  // These wait for the runs that are under way.
  void set_training(bool mode);
  void convert(std::optional<rush::Device> device, std::optional<rush::DType> dtype);
  void set_tensor(std::string_view name, const rush::Tensor& tensor);

  rush::RefCount refs;

 private:
  std::shared_ptr<const rush::graph::ConstantCache> get_constants(const rush::Context& context);
  // What the caller has asked for since the model was loaded.
  struct Settings {
    bool is_training;
    rush::DType dtype;
    std::optional<rush::Device> device;
  };

  void compile_program(const Settings& settings);

  mutable std::shared_mutex in_use_;
  rush::graph::Archive archive_;
  std::unique_ptr<const rush::graph::Compiled> compiled_;
  // Passes lose information, so each change starts again from the loaded program.
  const rush::Value original_program_;
  Settings original_settings_, settings_;
  std::vector<bool> is_converted_constant_;  // By index in the state: it had the model's dtype.

  std::mutex constants_mutex_;
  std::shared_ptr<const rush::graph::ConstantCache> constants_;
};

inline void retain(rush_model* model) { model->refs.add(); }
inline void release(rush_model* model) {
  if (model->refs.drop()) delete model;
}
