// The functions of single elements that kernels are built from. primitives.yaml lists them.
//
// The real ones have no branches, tables or calls, so a plain loop over them vectorises. They rely
// on IEEE arithmetic as written: compile with -ffp-contract=off, and never with -ffast-math.
#ifndef RUSH_KERNELS_PRIMITIVES_H
#define RUSH_KERNELS_PRIMITIVES_H

#include "kernels/maths/integer.h"
#include "kernels/maths/target.h"
#include "kernels/types.h"

// The order matters below: each part uses those before it.
// clang-format off
#define RUSH_TEMPLATE "kernels/maths/basic.h"
#include "kernels/maths/each_precision.h"

#ifndef __CUDACC_RTC__
#include "kernels/maths/polynomials.h"
#endif

#define RUSH_TEMPLATE "kernels/maths/functions.h"
#include "kernels/maths/each_precision.h"
// clang-format on

#endif
