// The operator of [scan], by the macros SCAN_OP, RESULT_TYPE, IDENTITY and EXCLUSIVE.
#ifndef GPUPRIM_KERNELS_OPS_RUNNING_CUH
#define GPUPRIM_KERNELS_OPS_RUNNING_CUH

#include "kernels/common/scan.h"
#include "kernels/load/loader.cuh"

#ifndef COMBINE
#define COMBINE return v0 + v1
#endif

// Values are of this type on their way in too, which loses nothing.
using Result = Either<is_same<RESULT_TYPE, bool8>, u8, RESULT_TYPE>;

// An f64, and what it has lost to rounding.
struct Compensated {
  f64 value, error;
};

template <class Value> struct RunningOf {
  static constexpr bool IS_COMPENSATED = SCAN_OP == SCAN_SUM && is_same<Value, f64>;
  using Lane = Either<is_real<Value>, f64, Either<is_signed<Value>, i64, u64>>;
  using Sum = Either<IS_COMPENSATED, Compensated, Either<is_real<Value>, f64, u64>>;
  using Total = Either<SCAN_OP == SCAN_SUM, Sum, decltype(widened(Value()))>;

  const Numbers &numbers;

  DEVICE Value identity_value() const { return SCAN_OP == SCAN_SUM ? Value(0) : Value(IDENTITY); }
  DEVICE Total identity() const { return total_of(identity_value()); }

  static DEVICE Total total_of(Value value) {
    if constexpr (IS_COMPENSATED)
      return {value, 0};
    else
      return Total(value);
  }

  static DEVICE Value result_of(Total total) {
    if constexpr (IS_COMPENSATED)
      return is_finite(total.error) ? total.value + total.error : total.value;
    else
      return Value(total);
  }

  // `v0` is the earlier.
  DEVICE Total operator()([[maybe_unused]] Total v0, [[maybe_unused]] Total v1) const {
    if constexpr (IS_COMPENSATED) {
      const f64 sum = v0.value + v1.value, from_later = sum - v0.value;
      const f64 lost = (v0.value - (sum - from_later)) + (v1.value - from_later);
      return {sum, v0.error + (v1.error + lost)};
    } else if constexpr (SCAN_OP == SCAN_SUM || SCAN_OP == SCAN_COMBINE) {
      COMBINE;
    } else {
      return (SCAN_OP == SCAN_MAX ? v1 > v0 : v1 < v0) || is_nan(v1) ? v1 : v0;
    }
  }

  // Takes one more value, and gives the result at its place.
  DEVICE Value step(Total &total, Value value, bool starts_afresh) const {
    const Total before = starts_afresh ? identity() : total;
    total = (*this)(before, total_of(value));
    return result_of(EXCLUSIVE ? before : total);
  }

  DEVICE Total carried(const ScanCarry &carry) const {
    const Lane value = bit_cast<Lane>(carry.value ^ bit_cast<u64>(Lane(identity_value())));
    if constexpr (IS_COMPENSATED)
      return {value, carry.error};
    else
      return Total(SCAN_OP == SCAN_SUM && is_real<Value> ? value + Lane(carry.error) : value);
  }

  DEVICE ScanCarry carry_of(Total total) const {
    if constexpr (IS_COMPENSATED)
      return {bit_cast<u64>(total.value), total.error, 0};
    else
      return {bit_cast<u64>(Lane(total)) ^ bit_cast<u64>(Lane(identity_value())), 0, 0};
  }
};

using Running = RunningOf<Result>;
using Total = Running::Total;

// How many rows before this one its total covers. Those may go back to an earlier launch.
DEVICE u32 rows_behind(const ScanMatrix &matrix, u32 row) {
  return SEGMENTED ? (row + matrix.phase) % matrix.length : row + matrix.phase;
}

// The first tile that the total at this row covers.
DEVICE u32 first_tile_of(const ScanMatrix &matrix, u32 row, u32 tile_rows) {
  return (row - min(rows_behind(matrix, row), row)) / tile_rows;
}

// Tells for one row after another whether the total starts afresh there.
struct Starts {
  u32 length, ahead;

  DEVICE Starts(const ScanMatrix &matrix, u32 behind)
      : length(matrix.length), ahead(behind ? length - behind : 0) {}
  DEVICE bool next() {
    const bool starts = SEGMENTED && !ahead;
    ahead = (starts ? length : ahead) - 1;
    return starts;
  }
};

#endif
