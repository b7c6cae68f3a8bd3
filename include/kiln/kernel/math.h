/* Math functions in the three compute types, such as kiln_exp_f32 and kiln_max_i64.
 * KILN_TYPED(kiln_exp, float) picks one by its C type. */
#ifndef KILN_KERNEL_MATH_H
#define KILN_KERNEL_MATH_H

#include "kiln/kernel/activation_f32.h"
#include "kiln/kernel/activation_f64.h"
#include "kiln/kernel/convert.h"
#include "kiln/kernel/math_f32.h"
#include "kiln/kernel/math_f64.h"
#include "kiln/kernel/math_i64.h"

#endif
