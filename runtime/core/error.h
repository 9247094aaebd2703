// The one exception type of the runtime. The ABI turns it into an error object.
#pragma once

#include <exception>
#include <string>

#include "abi/rushlight_core.h"

namespace rush {

class Error : public std::exception {
 public:
  Error(rush_error_kind kind, std::string message) : kind_(kind), message_(std::move(message)) {}
  rush_error_kind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  rush_error_kind kind_;
  std::string message_;
};

// An error that a host's callback returned. It crosses the runtime and goes back out unchanged.
struct CallbackError {
  rush_error* error;
};

// One piece of a message. Types print themselves through an overload of describe().
class MessagePart {
 public:
  template <class T>
  MessagePart(const T& value);
  void append_to(std::string& text) const { append_(text, value_); }

 private:
  const void* value_;
  void (*append_)(std::string&, const void*);
};

std::string describe(const char* text);
std::string describe(std::string_view text);
std::string describe(const std::string& text);
std::string describe(bool value);
std::string describe(double value);
std::string describe_integer(int64_t value);
template <class T>
  requires std::is_integral_v<T>
std::string describe(T value) {
  return describe_integer(static_cast<int64_t>(value));
}

template <class T>
MessagePart::MessagePart(const T& value)
    : value_(&value), append_([](std::string& text, const void* p) {
        text += describe(*static_cast<const T*>(p));
      }) {}

[[noreturn, gnu::cold]] void fail_with(rush_error_kind kind,
                                       std::initializer_list<MessagePart> parts);

// Throws an Error. The ABI puts the name of the op that the user called before the message.
template <class... Parts>
[[noreturn, gnu::cold]] void fail(rush_error_kind kind, const Parts&... parts) {
  fail_with(kind, {MessagePart(parts)...});
}

}  // namespace rush
