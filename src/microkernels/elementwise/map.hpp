#pragma once

#include <array>

#include "core/scalar_functions.hpp"
#include "microkernels/table.hpp"
#include "muntin/activation.hpp"
#include "muntin/arithmetic_operation.hpp"

/// @file
/// Functions of up to three lists, element by element. They know nothing of broadcasting, which
/// keeps them few and small. A family has too many variants to list, so a row of its table is a
/// function that chooses one, or gives null for a type that has none.

namespace muntin::micro {

using MapSources = std::array<const void*, 3>;

/// dst[i] = f(src[0][i], src[1][i], ...) for i < count. dst overlaps no source. As a source, a Bool
/// is any byte; as a result it is 0 or 1.
using Map = void (*)(const MapSources& src, void* dst, Index count);

/// As `convert` does, and to Bool, whether it is not zero. 16-bit floats go only to and from F32.
using ChooseCast = Map (*)(DataType from, DataType to);
Table<ChooseCast> cast_table();

/// The sources are the values, F32 scales, and zero points as F32. `type` is the quantized one.
using ChooseByType = Map (*)(DataType type);
/// round(x / scale) + zero_point, half to even and saturated. NaN gives the zero point.
Table<ChooseByType> broadcast_quantize_table();
/// (q − zero_point)·scale.
Table<ChooseByType> broadcast_dequantize_table();

enum class Order : std::uint8_t { Equal, Less, LessOrEqual };
/// Whether a and b are in this order, which a NaN never is.
using ChooseComparison = Map (*)(Order order, DataType type);
Table<ChooseComparison> comparison_table();

/// `through`, of truth values or of the bits of integers.
using ChooseGate = Map (*)(Gate gate, DataType type);
Table<ChooseGate> gate_table();

/// condition ? a : b, for any type.
Table<ChooseByType> where_table();

/// `apply`, for the types that `arithmetic_table` lacks, and for rows too short for it.
using ChooseArithmetic = Map (*)(ArithmeticOperation operation, DataType type);
Table<ChooseArithmetic> plain_arithmetic_table();

/// x·scale + shift, in F32 and rounded twice.
Table<Map> scale_shift_table();

/// `truncated_remainder`, or else `floored_remainder`.
using ChooseRemainder = Map (*)(bool has_sign_of_a, DataType type);
Table<ChooseRemainder> remainder_table();

/// Of F32, within 4 units in the last place. Sin and Cos are also within 2^-23 for any angle.
using ChooseFunction = Map (*)(MathFunction function);
Table<ChooseFunction> function_table();

/// Of F64: Abs, Neg, Reciprocal and Sqrt, which need no approximation.
using ChooseExactFunction = Map (*)(Activation::Function function);
Table<ChooseExactFunction> exact_function_table();

/// Of F32, with C's special cases and within 4 units in the last place, by multiplications and a
/// root. It takes the multiples of 1/2 from −2 to 4, but for 0.
using ChoosePower = Map (*)(float exponent);
Table<ChoosePower> small_power_table();

}  // namespace muntin::micro
