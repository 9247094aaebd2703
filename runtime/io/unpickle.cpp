// The pickle machine. Its time and memory are bounded by a multiple of the pickle's length, and of
// the file's if the pickle is compressed.
#include <algorithm>

#include "io/objects.h"
#include "io/pickle.h"
#include "io/rebuild.h"

namespace rush::io {
namespace {

class Cursor {
 public:
  Cursor(const Input& input, int64_t position) : input_(input), position_(position) {}

  int64_t position() const { return position_; }

  // Valid until the next call.
  std::string_view take(uint64_t size) {
    if (size > buffer_.size() - used_) [[unlikely]] {
      constexpr uint64_t kReadAhead = 32 << 10;
      const uint64_t left = input_.size() - position_;
      if (size > left) reject("the file is cut short or damaged: its pickle has no end");
      buffer_ = input_.read(position_, std::min(left, std::max(size, kReadAhead)));
      used_ = 0;
    }
    position_ += size;
    return {buffer_.data() + std::exchange(used_, used_ + size), static_cast<size_t>(size)};
  }
  template <class Number>
  Number take() {
    return read_number<Number>(take(sizeof(Number)).data());
  }
  template <class Size>
  std::string_view take_counted() {
    return take(take<Size>());
  }
  std::string take_line() {
    std::string line;
    for (char next = take<char>(); next != '\n'; next = take<char>()) line += next;
    return line;
  }

 private:
  const Input& input_;
  int64_t position_;
  std::string buffer_;
  size_t used_ = 0;
};

Value integer_from(std::string_view bytes) {
  if (bytes.size() > sizeof(int64_t)) {
    Value big = new_value(RUSH_VALUE_BYTES);
    big->value_class = RUSH_CLASS_BIG_INT;
    big->bytes = bytes;
    return big;
  }
  int64_t number = !bytes.empty() && (bytes.back() & 0x80) ? -1 : 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return to_value(number);
}

// The memory that was allocated for a new value's contents.
int64_t count_content_bytes(const rush_value& value) {
  int64_t size = value.items.size() * sizeof(Value) + value.bytes.size();
  if (value.value_class != RUSH_CLASS_OBJECT) return size;
  if (value.tensor) size += value.tensor->storage->bytes;
  for (const Value& attribute : value.attributes->items) {
    size += attribute->items.size() * sizeof(Value) + attribute->bytes.size();
  }
  // Such a list's items were decoded from the data, and are new too.
  const bool has_data = find_item(*value.attributes, "data");
  return size + (has_data ? value.items.size() * sizeof(rush_value) : 0);
}

class Unpickler {
 public:
  Unpickler(const Input& input, int64_t start, Rebuilder rebuilder, int64_t file_size)
      : cursor_(input, start),
        start_(start),
        max_opcode_count_((1 << 20) + 32 * file_size),
        rebuilder_(rebuilder) {}

  Value run() {
    int64_t opcode_count = 0;
    for (auto opcode = cursor_.take<Opcode>(); opcode != Opcode::stop;) {
      if (++opcode_count > max_opcode_count_) {
        reject("the pickle decompresses to more than ", max_opcode_count_,
               " opcodes, the limit for this file's size; zip it again without compression");
      }
      step(opcode);
      opcode = cursor_.take<Opcode>();
    }
    return pop();
  }
  int64_t position() const { return cursor_.position(); }

 private:
  // Python fills a container before it puts it in another, unless it contains itself. So refusing
  // to change a sealed value rules out cycles and nothing else.
  struct Slot {
    Value value;
    bool is_sealed = false;
  };

  [[noreturn]] void damaged(const char* cause) const {
    reject("the file is damaged: ", cause, " at byte ", position() - start_, " of its pickle");
  }

  void push(Value value) { stack_.push_back(&slots_.emplace_back(Slot{std::move(value)})); }
  void push_text(rush_value_kind kind, std::string_view bytes, rush_value_class value_class = {}) {
    Value value = new_value(kind);
    value->bytes = bytes;
    value->value_class = value_class;
    push(std::move(value));
  }
  void push_items(rush_value_kind kind, size_t count, rush_value_class value_class = {}) {
    Value value = new_value(kind);
    value->items = pop(count);
    value->value_class = value_class;
    push(std::move(value));
  }

  Slot& top() const {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) damaged("an operand is missing");
    return *stack_.back();
  }
  Value pop() {
    Slot& slot = top();
    stack_.pop_back();
    slot.is_sealed = true;
    return slot.value;
  }
  std::vector<Value> pop(size_t count) {
    std::vector<Value> items(count);
    while (count > 0) items[--count] = pop();
    return items;
  }
  // Removes the latest mark, and counts the values above it.
  size_t unmark() {
    if (marks_.empty()) damaged("a mark is missing");
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  rush_value& changeable() const {
    if (top().is_sealed) reject("the file is damaged, or holds a container that contains itself");
    return *top().value;
  }
  void extend(rush_value_kind kind, size_t count) {
    std::vector<Value> items = pop(count);
    rush_value& container = changeable();
    const bool is_extensible =
        container.value_class != RUSH_CLASS_OBJECT || has_form(container, ObjectForm::container);
    if (!is_extensible || container.kind != kind || (kind == RUSH_VALUE_DICT && count % 2 != 0)) {
      damaged("items do not fit their container");
    }
    std::ranges::move(items, std::back_inserter(container.items));
  }

  int64_t get_budget_units() const { return std::min(position() - start_, max_opcode_count_); }

  void remember(size_t index) {
    if (int64_t(index) > get_budget_units()) damaged("a memo index is out of range");
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = &top();
  }
  void recall(size_t index) {
    if (index >= memo_.size() || !memo_[index]) damaged("a memo entry is missing");
    stack_.push_back(memo_[index]);
  }

  // A call copies its argument, which the memo lets a file repeat at no cost to itself.
  void count_copy(const rush_value& copy) {
    constexpr int64_t kCopiedBytesPerUnit = 256, kCopiedBytesPerByte = 4;
    copied_ += count_content_bytes(copy);
    if (copied_ >
        kCopiedBytesPerUnit * get_budget_units() + kCopiedBytesPerByte * (position() - start_)) {
      damaged("one value is copied many times");
    }
  }
  void call() {
    const Value arguments = pop(), callee = pop();
    push(rebuilder_.call(*callee, *arguments));
    count_copy(*top().value);
  }
  void build() {
    const Value state = pop();
    rebuilder_.set_state(changeable(), state);
    count_copy(*state);
    count_copy(*top().value);
  }
  void global_from_stack() {
    const Value name = pop(), module = pop();
    count_copy(*module);
    push(Rebuilder::global(module->bytes, name->bytes));
  }

  void step(Opcode opcode);

  Cursor cursor_;
  int64_t start_, max_opcode_count_;
  Rebuilder rebuilder_;
  std::deque<Slot> slots_;
  std::vector<Slot*> stack_, memo_;
  std::vector<size_t> marks_;
  int64_t copied_ = 0;
};

void Unpickler::step(Opcode opcode) {
  switch (opcode) {
    case Opcode::proto:
      if (cursor_.take<uint8_t>() > 5) damaged("the protocol is unknown");
      return;
    case Opcode::frame:
      return void(cursor_.take<uint64_t>());
    case Opcode::mark:
      return marks_.push_back(stack_.size());
    case Opcode::pop:
      return void(pop());
    case Opcode::pop_mark:
      return void(pop(unmark()));

    case Opcode::none:
      return push(new_value(RUSH_VALUE_NONE));
    case Opcode::newtrue:
    case Opcode::newfalse:
      return push(to_value(opcode == Opcode::newtrue));
    case Opcode::binint:
      return push(to_value(int64_t{cursor_.take<int32_t>()}));
    case Opcode::binint1:
      return push(to_value(int64_t{cursor_.take<uint8_t>()}));
    case Opcode::binint2:
      return push(to_value(int64_t{cursor_.take<uint16_t>()}));
    case Opcode::long1:
      return push(integer_from(cursor_.take_counted<uint8_t>()));
    case Opcode::long4:
      return push(integer_from(cursor_.take_counted<uint32_t>()));
    case Opcode::binfloat:
      return push(to_value(std::bit_cast<double>(__builtin_bswap64(cursor_.take<uint64_t>()))));

    // Like PyTorch, these take Python 2's strings for UTF-8.
    case Opcode::short_binstring:
    case Opcode::short_binunicode:
      return push_text(RUSH_VALUE_STRING, cursor_.take_counted<uint8_t>());
    case Opcode::binstring:
    case Opcode::binunicode:
      return push_text(RUSH_VALUE_STRING, cursor_.take_counted<uint32_t>());
    case Opcode::binunicode8:
      return push_text(RUSH_VALUE_STRING, cursor_.take_counted<uint64_t>());
    case Opcode::short_binbytes:
      return push_text(RUSH_VALUE_BYTES, cursor_.take_counted<uint8_t>());
    case Opcode::binbytes:
      return push_text(RUSH_VALUE_BYTES, cursor_.take_counted<uint32_t>());
    case Opcode::binbytes8:
      return push_text(RUSH_VALUE_BYTES, cursor_.take_counted<uint64_t>());
    case Opcode::bytearray8:
      return push_text(RUSH_VALUE_BYTES, cursor_.take_counted<uint64_t>(), RUSH_CLASS_BYTE_ARRAY);

    case Opcode::empty_tuple:
      return push_items(RUSH_VALUE_TUPLE, 0);
    case Opcode::tuple1:
      return push_items(RUSH_VALUE_TUPLE, 1);
    case Opcode::tuple2:
      return push_items(RUSH_VALUE_TUPLE, 2);
    case Opcode::tuple3:
      return push_items(RUSH_VALUE_TUPLE, 3);
    case Opcode::tuple:
      return push_items(RUSH_VALUE_TUPLE, unmark());
    case Opcode::empty_list:
      return push_items(RUSH_VALUE_LIST, 0);
    case Opcode::empty_dict:
      return push_items(RUSH_VALUE_DICT, 0);
    case Opcode::empty_set:
      return push_items(RUSH_VALUE_LIST, 0, RUSH_CLASS_SET);
    case Opcode::frozenset:
      return push_items(RUSH_VALUE_LIST, unmark(), RUSH_CLASS_FROZEN_SET);
    case Opcode::append:
      return extend(RUSH_VALUE_LIST, 1);
    case Opcode::appends:
    case Opcode::additems:
      return extend(RUSH_VALUE_LIST, unmark());
    case Opcode::setitem:
      return extend(RUSH_VALUE_DICT, 2);
    case Opcode::setitems:
      return extend(RUSH_VALUE_DICT, unmark());

    case Opcode::binput:
      return remember(cursor_.take<uint8_t>());
    case Opcode::long_binput:
      return remember(cursor_.take<uint32_t>());
    case Opcode::memoize:
      return remember(memo_.size());
    case Opcode::binget:
      return recall(cursor_.take<uint8_t>());
    case Opcode::long_binget:
      return recall(cursor_.take<uint32_t>());

    case Opcode::global: {
      const std::string module = cursor_.take_line();
      return push(Rebuilder::global(module, cursor_.take_line()));
    }
    case Opcode::stack_global:
      return global_from_stack();
    case Opcode::reduce:
    case Opcode::newobj:
      return call();
    case Opcode::build:
      return build();
    case Opcode::binpersid:
      return push(rebuilder_.storage(*pop()));
    default:
      damaged("an instruction is unknown");
  }
}

}  // namespace

Value unpickle(const Input& input, int64_t& position, Storages& storages,
               const LocateStorage& locate) {
  Value value;
  {
    Unpickler unpickler(input, position, Rebuilder(storages, locate), storages.get_file_size());
    value = unpickler.run();
    position = unpickler.position();
  }
  check_contents(*value, RUSH_CHECKPOINT_ERROR);
  return value;
}

}  // namespace rush::io
