#include "core/error.h"

#include <charconv>

namespace rush {

std::string describe(const char* text) { return text; }
std::string describe(std::string_view text) { return std::string(text); }
std::string describe(const std::string& text) { return text; }
std::string describe(bool value) { return value ? "True" : "False"; }
std::string describe_integer(int64_t value) { return std::to_string(value); }

std::string describe(double value) {
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, value).ptr};
}

void fail_with(rush_error_kind kind, std::initializer_list<MessagePart> parts) {
  std::string message;
  for (const MessagePart& part : parts) part.append_to(message);
  throw Error(kind, std::move(message));
}

}  // namespace rush
