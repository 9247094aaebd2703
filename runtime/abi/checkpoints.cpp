#include <algorithm>
#include <filesystem>

#include "abi/boundary.h"
#include "abi/files.h"
#include "io/formats.h"
#include "io/shards.h"

using namespace rush;

namespace {

constexpr rush_value_kind kKindOfClass[] = {RUSH_VALUE_NONE,   RUSH_VALUE_DICT,   RUSH_VALUE_DICT,
                                            RUSH_VALUE_TUPLE,  RUSH_VALUE_LIST,   RUSH_VALUE_LIST,
                                            RUSH_VALUE_BYTES,  RUSH_VALUE_BYTES,  RUSH_VALUE_INT,
                                            RUSH_VALUE_TENSOR, RUSH_VALUE_TENSOR, RUSH_VALUE_DICT};
static_assert(std::size(kKindOfClass) == RUSH_CLASS_MODULE + 1);
static_assert(std::size(kKindOfClass) == RUSH_CLASS_OBJECT);

bool can_have_class(const rush_value& value, rush_value_class value_class) {
  if (value_class <= RUSH_CLASS_PLAIN || value_class >= std::ssize(kKindOfClass)) {
    return value_class == RUSH_CLASS_PLAIN || value_class == RUSH_CLASS_OBJECT;
  }
  const auto is_int = [](const Value& item) { return item->kind == RUSH_VALUE_INT; };
  return value.kind == kKindOfClass[value_class] &&
         (value_class != RUSH_CLASS_SIZE || std::ranges::all_of(value.items, is_int));
}

void pass_on(rush_error* error) {
  if (error) throw CallbackError{error};
}

void load_unmapped(const io::Input& input, const rush_load_options* options, int64_t* end,
                   rush_value** result) {
  rush_value*& slot = abi::given(result, "result");
  if (input.size() < 0) fail(RUSH_VALUE_ERROR, "the size ", input.size(), " is negative");
  if (options && options->mmap) fail(RUSH_VALUE_ERROR, "mmap needs a path");
  io::Loaded loaded = io::load(input, options ? *options : rush_load_options{});
  if (end) *end = loaded.end;
  slot = loaded.value.leak();
}

Value load_shard(const std::string& path, const rush_load_options& options) {
  Value shard;
  try {
    abi::read_file(path.c_str(), options.mmap,
                   [&](const io::Input& input) { shard = io::load(input, options).value; });
  } catch (const Error& error) {
    if (error.kind() != RUSH_CHECKPOINT_ERROR) throw;
    io::reject("in the shard ", io::quote(path), ": ", error.what());
  }
  return shard;
}

Value load_file(const char* path, const rush_load_options& options) {
  Value value;
  abi::read_file(path, options.mmap, [&](const io::Input& input) {
    const auto load_sibling = [&](const std::string& relative_path) {
      return load_shard(std::filesystem::path(path).parent_path() / relative_path, options);
    };
    value = io::is_shard_index(input) ? io::load_shards(input, load_sibling)
                                      : io::load(input, options).value;
  });
  return value;
}

}  // namespace

rush_error* rush_value_get_class(const rush_value* value, rush_value_class* value_class,
                                 rush_value** attributes) {
  return abi::guarded("value_get_class", [&] {
    const rush_value& source = abi::given(value, "value");
    rush_value*& slot = abi::given(attributes, "attributes");
    abi::given(value_class, "value_class") = source.value_class;
    slot = source.attributes.get();
  });
}

rush_error* rush_value_with_class(const rush_value* value, rush_value_class value_class,
                                  rush_value* attributes, rush_value** result) {
  return abi::guarded("value_with_class", [&] {
    rush_value*& slot = abi::given(result, "result");
    Value copy = shallow_copy(abi::given(value, "value"));
    if (!can_have_class(*copy, value_class)) {
      fail(RUSH_TYPE_ERROR, "this ", value_kind_name(copy->kind), " cannot have the class ",
           value_class);
    }
    const bool takes_attributes = copy->kind == RUSH_VALUE_DICT ||
                                  copy->kind == RUSH_VALUE_TENSOR ||
                                  value_class == RUSH_CLASS_OBJECT;
    if (attributes && (!takes_attributes || attributes->kind != RUSH_VALUE_DICT)) {
      fail(RUSH_TYPE_ERROR, "attributes are a dict, and belong to a dict, a tensor or an object");
    }
    copy->value_class = value_class;
    copy->attributes = Value::share(attributes);
    slot = copy.leak();
  });
}

rush_error* rush_save(const rush_value* value, rush_checkpoint_format format, const char* path) {
  return abi::guarded(
      "save", [&] { abi::write_file(io::lay_out(abi::given(value, "value"), format), path); });
}

rush_error* rush_save_bytes(const rush_value* value, rush_checkpoint_format format, void** data,
                            int64_t* size) {
  return abi::guarded("save", [&] {
    abi::give_bytes(io::lay_out(abi::given(value, "value"), format), data, size);
  });
}

rush_error* rush_save_stream(const rush_value* value, rush_checkpoint_format format,
                             rush_write write, void* user_data) {
  return abi::guarded("save", [&] {
    if (!write) abi::fail_missing("write");
    io::lay_out(abi::given(value, "value"), format).write_to([&](std::string_view bytes) {
      pass_on(write(user_data, bytes.data(), bytes.size()));
    });
  });
}

rush_error* rush_load(const char* path, const rush_load_options* options, rush_value** result) {
  return abi::guarded("load", [&] {
    rush_value*& slot = abi::given(result, "result");
    slot = load_file(path, options ? *options : rush_load_options{}).leak();
  });
}

rush_error* rush_load_bytes(const void* data, int64_t size, const rush_load_options* options,
                            int64_t* end, rush_value** result) {
  return abi::guarded("load",
                      [&] { load_unmapped(abi::input_in(data, size), options, end, result); });
}

rush_error* rush_load_stream(rush_read read, void* user_data, int64_t size,
                             const rush_load_options* options, int64_t* end, rush_value** result) {
  return abi::guarded("load", [&] {
    if (!read) abi::fail_missing("read");
    const auto checked_read = [&](int64_t offset, char* to, int64_t count) {
      pass_on(read(user_data, offset, to, count));
    };
    load_unmapped({size, checked_read, io::Input::Threads::one}, options, end, result);
  });
}
