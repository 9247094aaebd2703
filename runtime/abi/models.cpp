#include "abi/boundary.h"
#include "abi/files.h"
#include "graph/model.h"
#include "graph/passes.h"
#include "graph/trace.h"

using namespace rush;
using namespace rush::graph;

namespace {

Archive read_file(const char* path, bool is_mapped, std::optional<Device> device) {
  Archive archive;
  abi::read_file(path, is_mapped,
                 [&](const io::Input& input) { archive = read_archive(input, device); });
  return archive;
}

rush_model* new_model(Archive archive, std::optional<Device> device) {
  if (device) archive.program = set_device(archive.program, available_device(*device));
  return new rush_model(std::move(archive));
}

rush_error* load_model(const char* path, bool is_mapped, rush_device device, rush_model** result) {
  return abi::guarded("load", [&] {
    rush_model*& slot = abi::given(result, "result");
    const auto location = abi::optional_device(device, "device");
    slot = new_model(read_file(path, is_mapped, location), location);
  });
}

const rush_value& expect(const rush_value* value, rush_value_kind kind, const char* name) {
  const rush_value_kind found = abi::given(value, name).kind;
  if (found != kind && !(kind == RUSH_VALUE_TUPLE && found == RUSH_VALUE_LIST)) {
    fail(RUSH_TYPE_ERROR, name, " must be a ", value_kind_name(kind), ", not a ",
         value_kind_name(found));
  }
  return *value;
}

}  // namespace

rush_error* rush_model_load(const char* path, rush_device device, rush_model** result) {
  return load_model(path, false, device, result);
}

rush_error* rush_model_load_mapped(const char* path, rush_device device, rush_model** result) {
  return load_model(path, true, device, result);
}

rush_error* rush_model_load_bytes(const void* data, int64_t size, rush_device device,
                                  rush_model** result) {
  return abi::guarded("load", [&] {
    rush_model*& slot = abi::given(result, "result");
    const auto place = abi::optional_device(device, "device");
    slot = new_model(read_archive(abi::input_in(data, size), place), place);
  });
}

void rush_model_retain(rush_model* model) {
  if (model) retain(model);
}

void rush_model_release(rush_model* model) {
  if (model) release(model);
}

rush_error* rush_model_run(const rush_context* context, rush_model* model,
                           const rush_value* positional, const rush_value* named,
                           rush_value** result) {
  return abi::guarded("forward", [&] {
    rush_value*& slot = abi::given(result, "result");
    if (named) expect(named, RUSH_VALUE_DICT, "named");
    const std::vector<Value>& items = expect(positional, RUSH_VALUE_TUPLE, "positional").items;
    slot = abi::given(model, "model").run(Context(context), items, named).leak();
  });
}

rush_error* rush_model_save(const rush_model* model, const char* path) {
  return abi::guarded(
      "save", [&] { abi::write_file(write_archive(abi::given(model, "model").snapshot()), path); });
}

rush_error* rush_model_save_bytes(const rush_model* model, void** data, int64_t* size) {
  return abi::guarded("save", [&] {
    abi::give_bytes(write_archive(abi::given(model, "model").snapshot()), data, size);
  });
}

rush_error* rush_model_describe(const rush_model* model, char** text) {
  return abi::guarded("describe", [&] {
    char*& slot = abi::given(text, "text");
    slot = abi::give(abi::given(model, "model").describe());
  });
}

rush_error* rush_model_inspect(const char* path, char** text) {
  return abi::guarded("inspect", [&] {
    char*& slot = abi::given(text, "text");
    const Archive archive = read_file(path, true, Device());
    slot = abi::give(summarise(archive, Compiled(archive)));
  });
}

rush_error* rush_model_get_state(const rush_model* model, rush_value** result) {
  return abi::guarded("state", [&] {
    rush_value*& slot = abi::given(result, "result");
    Value state = new_value(RUSH_VALUE_DICT);
    for (const auto& [name, kind, tensor] : abi::given(model, "model").snapshot().state) {
      if (kind == NamedTensor::kConstant) continue;
      state->items.insert(state->items.end(), {to_value(std::string_view(name)), to_value(tensor)});
      if (kind == NamedTensor::kParameter) state->items.back()->value_class = RUSH_CLASS_PARAMETER;
    }
    slot = state.leak();
  });
}

rush_error* rush_model_set_tensor(rush_model* model, const char* name, rush_tensor* tensor) {
  return abi::guarded("set_tensor", [&] {
    abi::given(model, "model").set_tensor(abi::str(name, "name"), abi::tensor(tensor, "tensor"));
  });
}

rush_error* rush_model_is_training(const rush_model* model, bool* mode) {
  return abi::guarded("is_training",
                      [&] { abi::given(mode, "mode") = abi::given(model, "model").is_training(); });
}

rush_error* rush_model_set_training(rush_model* model, bool mode) {
  return abi::guarded("train", [&] { abi::given(model, "model").set_training(mode); });
}

rush_error* rush_model_to(rush_model* model, rush_device device, rush_dtype dtype) {
  return abi::guarded("to", [&] {
    abi::given(model, "model")
        .convert(abi::optional_device(device, "device"), abi::optional_dtype(dtype, "dtype"));
  });
}

rush_error* rush_tracer_new(const rush_value* state, rush_value* inputs, rush_tracer** result) {
  return abi::guarded("trace", [&] {
    rush_tracer*& slot = abi::given(result, "result");
    std::vector<NamedTensor> tensors;
    const std::vector<Value>& items = expect(state, RUSH_VALUE_DICT, "state").items;
    for (size_t i = 0; i < items.size(); i += 2) {
      const rush_value& item = expect(items[i + 1].get(), RUSH_VALUE_TENSOR, "each item of state");
      const bool is_parameter = item.value_class == RUSH_CLASS_PARAMETER;
      tensors.push_back({items[i]->bytes,
                         is_parameter ? NamedTensor::kParameter : NamedTensor::kBuffer,
                         item.tensor});
    }
    io::check_contents(expect(inputs, RUSH_VALUE_DICT, "inputs"), RUSH_VALUE_ERROR);
    slot = new rush_tracer(std::move(tensors), Value::share(inputs));
  });
}

const rush_observer* rush_tracer_observer(const rush_tracer* tracer) {
  return tracer ? tracer->get_observer() : nullptr;
}

rush_error* rush_tracer_set_training(rush_tracer* tracer, rush_optional_bool mode) {
  return abi::guarded("trace", [&] {
    abi::given(tracer, "tracer").set_training(abi::optional_number(mode, "mode"));
  });
}

rush_error* rush_model_compare_modes(rush_model* model, rush_model* other, rush_model** result) {
  return abi::guarded("save", [&] {
    rush_model*& slot = abi::given(result, "result");
    graph::Archive archive = abi::given(model, "model").snapshot();
    archive.program =
        graph::compare_modes(archive.program, other ? other->snapshot().program : Value());
    slot = new rush_model(std::move(archive));
  });
}

rush_error* rush_tracer_record_sizes(rush_tracer* tracer, rush_tensor* tensor) {
  return abi::guarded(
      "trace", [&] { abi::given(tracer, "tracer").record_sizes(abi::tensor(tensor, "tensor")); });
}

rush_error* rush_tracer_record_detach(rush_tracer* tracer, rush_tensor* tensor,
                                      rush_tensor* result) {
  return abi::guarded("trace", [&] {
    abi::given(tracer, "tracer")
        .record_detach(abi::tensor(tensor, "tensor"), abi::tensor(result, "result"));
  });
}

bool rush_tracer_has_tensor(const rush_tracer* tracer, const rush_tensor* tensor) {
  return tracer && tracer->has_tensor(tensor);
}

rush_error* rush_tracer_finish(rush_tracer* tracer, rush_value* outputs, rush_model** result) {
  return abi::guarded("trace", [&] {
    rush_model*& slot = abi::given(result, "result");
    io::check_contents(abi::given(outputs, "outputs"), RUSH_VALUE_ERROR);
    slot = new rush_model(abi::given(tracer, "tracer").finish(Value::share(outputs)));
  });
}

void rush_tracer_release(rush_tracer* tracer) { delete tracer; }
