// Built with -fno-access-control, so that the other platforms' headers need not know of eviction.
#include "wasm/src/objects.h"

#include <algorithm>
#include <typeinfo>

#include "autograd/hooks.h"
#include "autograd/op_node.h"
#include "autograd/sink.h"
#include "core/generator.h"
#include "wasm/src/archive.h"

namespace rush::eviction {
namespace {

// A field that is added to one of these must be added to `transfer` or `for_each_reference` too.
static_assert(sizeof(rush_tensor) == 208 && sizeof(Storage) == 56 && sizeof(Generator) == 2560);
static_assert(sizeof(OpNode) == 352 && sizeof(Sink) == 272);

// The low bits of an Object.
enum class Type : uintptr_t {
  tensor,
  storage,
  op_node,
  sink,
  other_node,
  version_counter,
  generator
};
constexpr uintptr_t kTypeMask = 7;
// Up to this size a payload goes in the description, which saves the host a buffer.
constexpr size_t kMaxInlinePayload = 128;

Type get_type(Object object) { return Type(object & kTypeMask); }
Type get_type(const rush_tensor&) { return Type::tensor; }
Type get_type(const Storage&) { return Type::storage; }
Type get_type(const VersionCounter&) { return Type::version_counter; }
Type get_type(const Generator&) { return Type::generator; }
Type get_type(const Node& node) {
  if (node.kind == Node::Kind::sink) return Type::sink;
  return typeid(node) == typeid(OpNode) ? Type::op_node : Type::other_node;
}

template <class T>
Object to_object(const T* pointer) {
  return pointer ? reinterpret_cast<uintptr_t>(pointer) | uintptr_t(get_type(*pointer)) : 0;
}

template <class T>
T* to_pointer(Object object) {
  return reinterpret_cast<T*>(object & ~kTypeMask);
}

// Calls `function` with the object as its own type.
template <class Function>
auto visit_object(Object object, Function function) {
  switch (get_type(object)) {
    case Type::tensor:
      return function(*to_pointer<rush_tensor>(object));
    case Type::storage:
      return function(*to_pointer<Storage>(object));
    case Type::op_node:
      return function(*to_pointer<OpNode>(object));
    case Type::sink:
      return function(*to_pointer<Sink>(object));
    case Type::other_node:
      return function(*to_pointer<Node>(object));
    case Type::version_counter:
      return function(*to_pointer<VersionCounter>(object));
    case Type::generator:
      return function(*to_pointer<Generator>(object));
  }
}

bool is_known_node(Object object) {
  return get_type(object) == Type::op_node || get_type(object) == Type::sink;
}

// A saved TensorMeta never changes, so it is a part of its node's description.
bool is_meta(const Tensor& tensor) { return tensor && !tensor->storage; }

// ---- References ----

// Those that are usually null come last.
void for_each_reference(Object object, auto function) {
  if (get_type(object) == Type::tensor) {
    rush_tensor& tensor = *to_pointer<rush_tensor>(object);
    function(tensor.storage);
    function(tensor.edge.node);
    function(tensor.sink);
    function(tensor.base);
    function(tensor.own_version);
  }
  if (!is_known_node(object)) return;
  Node& node = *to_pointer<Node>(object);
  for (Edge& edge : node.inputs) function(edge.node);
  for (const auto& hook : node.hooks) function(hook->sink);
  if (node.kind == Node::Kind::sink) return function(static_cast<Sink&>(node).grad_);
  for (auto& entry : static_cast<OpNode&>(node).tensors_.entries_) {
    if (!is_meta(entry.tensor)) function(entry.tensor);
  }
}

// ---- Descriptions. Each `transfer` writes or reads, as its archive does. ----

void transfer(auto& archive, rush_tensor& tensor) {
  archive(tensor.dtype, tensor.is_contiguous, tensor.is_conj, tensor.is_neg, tensor.is_number,
          tensor.is_inference, tensor.numel, tensor.offset, tensor.sizes, tensor.strides,
          tensor.edge.output, tensor.edge_version, tensor.view_origin);
}

void transfer(auto& archive, Storage& storage) { archive(storage.version, storage.hidden_writes); }
void transfer(auto& archive, VersionCounter& counter) { archive(counter.count); }

void transfer(auto& archive, Generator& generator) {
  archive(generator.initial_seed);
  archive.transfer_bytes(&generator.spare_normal, sizeof generator.spare_normal);
}

void transfer_hooks(Writer& writer, Node& node) {
  writer(node.hooks.size());
  for (const auto& hook : node.hooks) writer(hook->output);
}

void transfer_hooks(Reader& reader, Node& node) {
  for (int64_t count = reader.read_integer(); count > 0; --count) {
    add_retaining_hook({Ref<Node>::share(&node), reader.read_integer()}, {}, 0);
  }
}

void transfer(auto& archive, Node& node) {
  archive(node.sequence);
  archive.transfer_list(node.inputs, [&](Edge& edge) { archive(edge.output); });
  archive.transfer_list(node.outputs, [&](OutputShape& out) { archive(out.sizes, out.dtype); });
  transfer_hooks(archive, node);
}

void transfer(auto& archive, Sink& sink) {
  transfer(archive, static_cast<Node&>(sink));
  archive(sink.retaining_hook, sink.strides_, sink.is_abandoned_);
}

void transfer(auto& archive, OpNode& node) {
  transfer(archive, static_cast<Node&>(node));
  SavedTensors& saved = node.tensors_;
  archive(node.derivative_.name, node.derivative_.apply, node.argument_ends_, node.words_,
          saved.holds_elements_, saved.is_freed_);
  archive.transfer_list(saved.entries_, [&](SavedTensors::Entry& entry) {
    bool has_meta = is_meta(entry.tensor);
    archive(entry.version, entry.output, has_meta);
    if (has_meta && !entry.tensor) entry.tensor = meta_of(rush_tensor());
    if (has_meta) transfer(archive, *entry.tensor);
  });
}

std::span<char> get_bytes(Object object) {
  if (get_type(object) == Type::generator) {
    auto& state = to_pointer<Generator>(object)->twister;
    return {reinterpret_cast<char*>(&state), sizeof state};
  }
  if (get_type(object) != Type::storage) return {};
  const Storage& storage = *to_pointer<Storage>(object);
  return {storage.data, size_t(storage.bytes)};
}

void transfer_object(auto& archive, Object object) {
  visit_object(object, [&](auto& typed) { transfer(archive, typed); });
  const std::span<char> bytes = get_bytes(object);
  if (bytes.size() <= kMaxInlinePayload) archive.transfer_bytes(bytes.data(), bytes.size());
}

Object create_blank_object(Reader& reader) {
  static const Context context;
  switch (Type(reader.read_integer())) {
    case Type::tensor:
      return to_object(meta_of(rush_tensor()).leak());
    case Type::storage:
      return to_object(Ref(empty({reader.read_integer()}, DType::uint8)->storage).leak());
    case Type::op_node: {
      OpNode* node = new OpNode(context, {}, nullptr);
      node->take_sequence_number();  // This counts it as live.
      return to_object(node);
    }
    case Type::sink:
      return to_object(new Sink(rush_tensor()));
    case Type::other_node:
      __builtin_unreachable();
    case Type::version_counter:
      return to_object(new VersionCounter);
    case Type::generator:
      return to_object(new Generator(0));
  }
}

}  // namespace

int64_t get_ref_count(Object object) {
  return visit_object(object, [](auto& typed) { return typed.refs.get(); });
}

void retain_object(Object object) {
  visit_object(object, [](auto& typed) { retain(&typed); });
}

void release_object(Object object) {
  visit_object(object, [](auto& typed) { release(&typed); });
}

bool is_evictable(Object object) {
  if (get_type(object) == Type::tensor) return !to_pointer<rush_tensor>(object)->host;
  if (get_type(object) == Type::storage) return !to_pointer<Storage>(object)->is_fixed;
  if (!is_known_node(object)) return get_type(object) != Type::other_node;
  return std::ranges::none_of(to_pointer<Node>(object)->hooks,
                              [](const auto& hook) { return bool(hook->function); });
}

void append_references(Object object, std::vector<Object>& references) {
  for_each_reference(object, [&](auto& ref) { references.push_back(to_object(ref.get())); });
}

void set_references(Object object, std::span<const Object> references) {
  size_t index = 0;
  for_each_reference(object, [&]<class T>(Ref<T>& ref) {
    ref = Ref<T>::share(index < references.size() ? to_pointer<T>(references[index++]) : nullptr);
  });
  if (!is_known_node(object)) return;
  // A restored hook has a new id.
  for (const auto& hook : to_pointer<Node>(object)->hooks) {
    if (hook->sink) static_cast<Sink&>(*hook->sink).retaining_hook = hook->id;
  }
}

void append_description(Object object, std::string& bytes) {
  Writer writer(bytes);
  writer(get_type(object));
  if (get_type(object) == Type::storage) writer(get_bytes(object).size());
  transfer_object(writer, object);
}

Object create_object(const char* description) {
  Reader reader(description);
  const Object object = create_blank_object(reader);
  try {
    transfer_object(reader, object);
  } catch (...) {
    release_object(object);
    throw;
  }
  return object;
}

std::span<char> get_payload(Object object) {
  const std::span<char> bytes = get_bytes(object);
  return bytes.size() > kMaxInlinePayload ? bytes : std::span<char>();
}

}  // namespace rush::eviction

rush_object rush_object_from_tensor(const rush_tensor* tensor) {
  return rush::eviction::to_object(tensor);
}

rush_object rush_object_from_generator(const rush_generator* generator) {
  return rush::eviction::to_object(generator);
}

rush_tensor* rush_object_as_tensor(rush_object object) {
  using namespace rush::eviction;
  return get_type(object) == Type::tensor ? to_pointer<rush_tensor>(object) : nullptr;
}

rush_generator* rush_object_as_generator(rush_object object) {
  using namespace rush::eviction;
  return get_type(object) == Type::generator ? to_pointer<rush_generator>(object) : nullptr;
}
