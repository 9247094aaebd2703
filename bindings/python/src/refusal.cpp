// The message for a call that fits no overload.
#include <algorithm>
#include <cstring>

#include "arguments.h"

namespace rush::python {
namespace {

constexpr const char* kKindNames[] = {"Tensor",
                                      "Tensor or a number",
                                      "a sequence of Tensors",
                                      "a sequence of Tensors and Nones",
                                      "a number",
                                      "int",
                                      "a sequence of ints",
                                      "float",
                                      "bool",
                                      "str",
                                      "dtype",
                                      "layout",
                                      "device",
                                      "memory_format",
                                      "Generator"};
static_assert(std::size(kKindNames) == static_cast<size_t>(Kind::kGenerator) + 1);

std::string text_of(PyObject* text) {
  return PyBytes_AS_STRING(own(PyUnicode_AsEncodedString(text, "utf-8", "replace")).get());
}

std::string class_name(PyObject* object) {
  return text_of(own(PyType_GetName(Py_TYPE(object))).get());
}

// "str", or "list of int and str".
std::string type_of(PyObject* object) {
  std::string name = class_name(object);
  if (!is_list_or_tuple(object) || Py_SIZE(object) == 0) return name;
  std::span items = items_of(object);
  name += " of " + class_name(items[0]);
  auto other = std::ranges::find_if(
      items, [&](PyObject* item) { return Py_TYPE(item) != Py_TYPE(items[0]); });
  return other == items.end() ? name : name + " and " + class_name(*other);
}

std::string describe(const Arguments& arguments) {
  std::string text;
  for (Py_ssize_t i = 0; i < arguments.count + arguments.named_count(); ++i) {
    if (i > 0) text += ", ";
    if (i >= arguments.count) {
      text += text_of(PyTuple_GET_ITEM(arguments.names, i - arguments.count)) + "=";
    }
    text += type_of(arguments.items[i]);
  }
  return text;
}

std::string explain(const Overload& overload, const Arguments& arguments) {
  Bound bound;
  Mismatch mismatch = bound.bind(overload, arguments, Matching::kLoose);
  switch (mismatch.reason) {
    case Mismatch::kNone:
      return "an argument changed during the call";
    case Mismatch::kTooMany:
      return "takes at most " + std::to_string(overload.positional_count) +
             " positional arguments, but got " + std::to_string(arguments.count);
    case Mismatch::kUnknown:
      if (overload.is_factory && text_of(mismatch.culprit) == "requires_grad") {
        return "argument 'requires_grad' must be bool";
      }
      return "got an unexpected keyword argument '" + text_of(mismatch.culprit) + "'";
    case Mismatch::kBadOut:
      return overload.result_count == 1 ? "argument 'out' must be Tensor"
                                        : "argument 'out' must be a tuple of " +
                                              std::to_string(overload.result_count) + " Tensors";
    default:
      break;
  }
  const Parameter& parameter = overload.parameters[mismatch.parameter];
  std::string argument = std::string("argument '") + keywords[parameter.name].text + "'";
  if (mismatch.reason == Mismatch::kMissing) return "missing the required " + argument;
  if (mismatch.reason == Mismatch::kRepeated) return "got multiple values for " + argument;
  return argument + " must be " + (parameter.repeat ? "int or " : "") +
         kKindNames[static_cast<size_t>(parameter.kind)] + ", not " +
         (mismatch.culprit ? type_of(mismatch.culprit) : "(" + describe(arguments) + ")");
}

}  // namespace

void refuse(const Function& function, const Arguments& arguments) {
  if (function.overloads.size() == 1) {
    fail(PyExc_TypeError, "%s(): %s", function.name,
         explain(*function.overloads[0], arguments).c_str());
  }
  std::string choices;
  for (const Overload* overload : function.overloads) {
    choices +=
        std::string("\n * ") + overload->signature + "\n     " + explain(*overload, arguments);
  }
  fail(PyExc_TypeError,
       "%s() received an invalid combination of arguments - got (%s), but expected one of:%s",
       function.name, describe(arguments).c_str(), choices.c_str());
}

}  // namespace rush::python
