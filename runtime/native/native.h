// Natives are the C++ functions that the registry's expressions can call.
//
// The generator reads each declaration in this folder that starts with RUSH_NATIVE. Its types are
// those of codegen/language/functions.py. A first parameter of type `const Context&` is supplied
// for the caller, and a trailing underscore is dropped from a name.
#pragma once

#include "core/context.h"
#include "core/target.h"
#include "core/tensor.h"

#define RUSH_NATIVE
