#include "abi/boundary.h"

namespace rush::abi {
namespace {

// Returned when there is no memory for an error. It is never freed.
rush_error no_memory{RUSH_OUT_OF_MEMORY_ERROR, "out of memory"};

rush_error* new_error(rush_error_kind kind, const char* name, const char* cause) noexcept {
  try {
    return new rush_error{kind, *name ? std::string(name) + ": " + cause : cause};
  } catch (const std::bad_alloc&) {
    return &no_memory;
  }
}

template <class List>
void check_list(List list, const char* name) {
  if (list.size < 0 || (list.size > 0 && !list.data)) fail_missing(name);
}

void* allocate(size_t bytes) {
  void* memory = std::malloc(std::max<size_t>(bytes, 1));
  if (!memory) throw std::bad_alloc();
  return memory;
}

}  // namespace

rush_error* caught(const char* name) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return new_error(error.kind(), name, error.what());
  } catch (const CallbackError& failure) {
    return failure.error;
  } catch (const std::bad_alloc&) {
    return new_error(RUSH_OUT_OF_MEMORY_ERROR, name, "out of memory");
  } catch (const std::exception& error) {
    return new_error(RUSH_RUNTIME_ERROR, name, error.what());
  }
}

void fail_missing(const char* name) {
  fail(RUSH_TYPE_ERROR, "the argument '", name, "' is missing or null");
}

Tensors optional_tensors(rush_tensors list, const char* name) {
  check_list(list, name);
  return {reinterpret_cast<const Tensor*>(list.data), list.size};
}

Tensors tensors(rush_tensors list, const char* name) {
  Tensors all = optional_tensors(list, name);
  for (int64_t i = 0; i < all.size(); ++i) {
    if (!all[i]) fail(RUSH_TYPE_ERROR, "item ", i, " of the argument '", name, "' is null");
  }
  return all;
}

Ints ints(rush_ints list, const char* name) {
  check_list(list, name);
  return {list.data, list.size};
}

Scalar other_scalar(const rush_scalar& value, const char* name) {
  if (value.kind == RUSH_SCALAR_FLOAT) return Scalar(value.real);
  if (value.kind == RUSH_SCALAR_BOOL) return Scalar(value.integer != 0);
  if (value.kind == RUSH_SCALAR_COMPLEX) return {value.real, value.imag};
  if (value.kind == RUSH_SCALAR_NONE) fail_missing(name);
  fail(RUSH_TYPE_ERROR, "the argument '", name, "' has the unknown scalar kind ", value.kind);
}

std::string_view str(const char* text, const char* name) { return &given(text, name); }

DType dtype(rush_dtype code, const char* name) {
  if (code == RUSH_DTYPE_NONE) fail_missing(name);
  return checked_dtype(code);
}

Layout layout(rush_layout code, const char* name) {
  if (code != RUSH_STRIDED) fail(RUSH_NOT_IMPLEMENTED_ERROR, "'", name, "' must be strided");
  return Layout::strided;
}

MemoryFormat memory_format(rush_memory_format code, const char* name) {
  if (code < RUSH_CONTIGUOUS_FORMAT || code > RUSH_CHANNELS_LAST_3D) {
    fail(RUSH_TYPE_ERROR, "the argument '", name, "' is not a memory format");
  }
  return static_cast<MemoryFormat>(code);
}

Device device(rush_device device, const char* name) {
  if (!device_type_name(device.type)) {
    fail(RUSH_TYPE_ERROR, "the argument '", name, "' is not a device");
  }
  return {device.type, device.index};
}

std::optional<Ints> optional_ints(rush_ints list, const char* name) {
  return list.size == RUSH_ABSENT ? std::nullopt : std::optional(ints(list, name));
}
std::optional<Scalar> optional_scalar(const rush_scalar& value, const char* name) {
  return value.kind == RUSH_SCALAR_NONE ? std::nullopt : std::optional(scalar(value, name));
}
std::optional<std::string_view> optional_str(const char* text, const char* name) {
  return text ? std::optional(str(text, name)) : std::nullopt;
}
std::optional<DType> optional_dtype(rush_dtype code, const char* name) {
  return code == RUSH_DTYPE_NONE ? std::nullopt : std::optional(dtype(code, name));
}
std::optional<Layout> optional_layout(rush_layout code, const char* name) {
  return code == RUSH_LAYOUT_NONE ? std::nullopt : std::optional(layout(code, name));
}
std::optional<MemoryFormat> optional_memory_format(rush_memory_format code, const char* name) {
  return code == RUSH_MEMORY_FORMAT_NONE ? std::nullopt : std::optional(memory_format(code, name));
}
std::optional<Device> optional_device(rush_device place, const char* name) {
  return place.type == RUSH_DEVICE_NONE ? std::nullopt : std::optional(device(place, name));
}

rush_tensor_list give(Tensors tensors) {
  auto** handles = static_cast<rush_tensor**>(allocate(tensors.size() * sizeof(rush_tensor*)));
  for (int64_t i = 0; i < tensors.size(); ++i) handles[i] = tensors[i].leak();
  return {handles, tensors.size()};
}

rush_scalar give(const Scalar& value) {
  const int32_t kind = RUSH_SCALAR_BOOL + static_cast<int>(value.category());
  if (value.is_inexact()) return {kind, 0, value.real(), value.imag()};
  return {kind, value.to_int(), 0, 0};
}

char* give(const std::string& text) {
  return static_cast<char*>(std::memcpy(allocate(text.size() + 1), text.c_str(), text.size() + 1));
}

}  // namespace rush::abi

rush_error* rush_error_new(rush_error_kind kind, const char* message, void* user_data,
                           rush_destructor destroy) {
  rush_error* error = rush::abi::new_error(kind, "", message ? message : "");
  if (error != &rush::abi::no_memory) {
    error->user_data = user_data;
    error->destroy = destroy;
  } else if (destroy) {
    destroy(user_data);
  }
  return error;
}

rush_error_kind rush_error_get_kind(const rush_error* error) { return error ? error->kind : 0; }
const char* rush_error_message(const rush_error* error) {
  return error ? error->message.c_str() : "";
}
void* rush_error_user_data(const rush_error* error) { return error ? error->user_data : nullptr; }

void rush_error_release(rush_error* error) {
  if (!error || error == &rush::abi::no_memory) return;
  if (error->destroy) error->destroy(error->user_data);
  delete error;
}

void rush_free(void* memory) { std::free(memory); }
