// Python's operators on tensors.
#include "dispatch.h"

namespace rush::python {
namespace {

PyObject* apply(Overloads overloads, const char* name, PyObject* left, PyObject* right) {
  PyObject* operands[] = {left, right};
  PyObject* result = dispatch(overloads, {operands, 2, nullptr}, {nullptr, name});
  return result ? result : Py_NewRef(Py_NotImplemented);
}

// CPython calls this for the reflected form too, with the operands in their written order.
template <Operator Which>
PyObject* binary(PyObject* left, PyObject* right) {
  return apply(operators[Which].functional, operators[Which].name, left, right);
}

template <Operator Which>
PyObject* in_place(PyObject* left, PyObject* right) {
  return apply(operators[Which].in_place, operators[Which].in_place_name, left, right);
}

template <Operator Which>
PyObject* unary(PyObject* self) {
  const OperatorForms& forms = operators[Which];
  PyObject* result = dispatch(forms.functional, {&self, 1, nullptr}, {nullptr, forms.name});
  if (!result) fail(PyExc_TypeError, "Tensor does not support %s", forms.name);
  return result;
}

template <auto Form>
PyObject* without_modulus(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return modulus == Py_None ? Form(base, exponent) : Py_NewRef(Py_NotImplemented);
}

PyObject* compare(PyObject* left, PyObject* right, int which) {
  static_assert(kLess == Py_LT && kEqual == Py_EQ && kGreaterEqual == Py_GE);
  return apply(operators[which].functional, operators[which].name, left, right);
}

}  // namespace

std::span<const PyType_Slot> operator_slots() {
  static const PyType_Slot slots[] = {
      slot<compare>(Py_tp_richcompare),
      slot<binary<kAdd>>(Py_nb_add),
      slot<binary<kSubtract>>(Py_nb_subtract),
      slot<binary<kMultiply>>(Py_nb_multiply),
      slot<binary<kTrueDivide>>(Py_nb_true_divide),
      slot<binary<kFloorDivide>>(Py_nb_floor_divide),
      slot<binary<kRemainder>>(Py_nb_remainder),
      slot<without_modulus<binary<kPower>>>(Py_nb_power),
      slot<binary<kMatrixMultiply>>(Py_nb_matrix_multiply),
      slot<binary<kAnd>>(Py_nb_and),
      slot<binary<kOr>>(Py_nb_or),
      slot<binary<kXor>>(Py_nb_xor),
      slot<binary<kLeftShift>>(Py_nb_lshift),
      slot<binary<kRightShift>>(Py_nb_rshift),
      slot<in_place<kAdd>>(Py_nb_inplace_add),
      slot<in_place<kSubtract>>(Py_nb_inplace_subtract),
      slot<in_place<kMultiply>>(Py_nb_inplace_multiply),
      slot<in_place<kTrueDivide>>(Py_nb_inplace_true_divide),
      slot<in_place<kFloorDivide>>(Py_nb_inplace_floor_divide),
      slot<in_place<kRemainder>>(Py_nb_inplace_remainder),
      slot<without_modulus<in_place<kPower>>>(Py_nb_inplace_power),
      slot<in_place<kAnd>>(Py_nb_inplace_and),
      slot<in_place<kOr>>(Py_nb_inplace_or),
      slot<in_place<kXor>>(Py_nb_inplace_xor),
      slot<in_place<kLeftShift>>(Py_nb_inplace_lshift),
      slot<in_place<kRightShift>>(Py_nb_inplace_rshift),
      slot<unary<kNegative>>(Py_nb_negative),
      slot<unary<kPositive>>(Py_nb_positive),
      slot<unary<kInvert>>(Py_nb_invert),
  };
  return slots;
}

}  // namespace rush::python
