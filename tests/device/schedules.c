// Every way of sharing groups among threads. A group's right answer is that of its elements as a
// flat array on the CPU, and they are found here by counting through the indices.
#include "host/array/result.h"
#include "tests/support/backend.h"

enum { RANK = 4, REDUCE = -1 };

typedef struct {
  const char *work; // settings, without the grouping
  Type type;
  int rank;
  int64_t shape[RANK];
  int64_t tiles[RANK];   // all REDUCE or 1, or else all lengths of a block
  int64_t strides[RANK]; // all 0 for C order
  int64_t offset;        // of the memory from an aligned address, in elements
} Case;

typedef struct {
  Case given;
  int64_t first, memory_count, count, groups;
  char *memory;
} Sample;

static int64_t tiles_along(const Case *given, int axis) {
  return given->tiles[axis] == REDUCE
             ? 1
             : (given->shape[axis] + given->tiles[axis] - 1) / given->tiles[axis];
}

static const char *grouping_of(const Case *given, int *reduced) {
  const char *axes = "", *block = "";
  *reduced = 0;
  for (int axis = 0; axis < given->rank; axis++) {
    *reduced += given->tiles[axis] == REDUCE;
    axes = given->tiles[axis] == REDUCE ? format("%s %d", axes, axis) : axes;
    block = format("%s %d", block, (int)given->tiles[axis]);
  }
  return format("%s.%s=%s", strstr(given->work, "histogram") ? "histogram" : "reduce",
                *reduced ? "axis" : "block", (*reduced ? axes : block) + 1);
}

// Reals span 60 octaves where the type has them, so that a sum that rounds on the way shows.
static Sample sample_of(Case given) {
  Sample sample = {given, .memory_count = 1, .count = 1, .groups = 1};
  bool is_dense = !memcmp(given.strides, (int64_t[RANK]){0}, sizeof given.strides);
  for (int axis = given.rank; axis--; sample.count *= given.shape[axis]) {
    int64_t stride = sample.given.strides[axis] = is_dense ? sample.count : given.strides[axis];
    sample.memory_count += (given.shape[axis] - 1) * llabs(stride);
    sample.first -= (given.shape[axis] - 1) * MIN(stride, 0);
    sample.groups *= tiles_along(&given, axis);
  }
  sample.memory = random_elements(given.type, (size_t)sample.memory_count);
  for (size_t i = 0; type_traits[given.type].exponent_bits >= 8 && i < (size_t)sample.memory_count;
       i++) {
    double value = strstr(given.work, "nan=") && i % 97 == 5
                       ? NAN
                       : ldexp(random_share() - 0.5, (int)(random_bits() % 60) - 40);
    set_bits_at(given.type, sample.memory, i, real_to_bits(given.type, value));
  }
  return sample;
}

// The elements of each group in order, one group after another, with their positions.
typedef struct {
  char *elements;
  int64_t *positions, *ends;
} Sorted;

static int64_t locate(const Sample *sample, int64_t flat, int64_t *offset, int64_t *along) {
  const Case *given = &sample->given;
  int64_t group = 0, inner = 1;
  *offset = sample->first;
  for (int axis = given->rank; axis--;
       flat /= given->shape[axis], inner *= tiles_along(given, axis)) {
    int64_t index = flat % given->shape[axis];
    *offset += index * given->strides[axis];
    group += given->tiles[axis] == REDUCE ? 0 : index / given->tiles[axis] * inner;
    *along = given->tiles[axis] == REDUCE ? index : *along;
  }
  return group;
}

static Sorted sort_by_group(const Sample *sample, bool is_along_one) {
  size_t count = (size_t)sample->count;
  Sorted sorted = {allocate(count * 8), allocate(count * 8),
                   allocate(((size_t)sample->groups + 1) * 8)};
  int64_t offset, along = 0;
  for (int64_t i = 0; i < sample->count; i++)
    sorted.ends[locate(sample, i, &offset, &along) + 1]++;
  for (int64_t group = 0; group < sample->groups; group++)
    sorted.ends[group + 1] += sorted.ends[group];
  for (int64_t i = 0; i < sample->count; i++) {
    size_t at = (size_t)sorted.ends[locate(sample, i, &offset, &along)]++;
    set_bits_at(sample->given.type, sorted.elements, at,
                bits_at(sample->given.type, sample->memory, (size_t)offset));
    sorted.positions[at] = is_along_one ? along : i;
  }
  return sorted;
}

static bool is_right(const gpuprim_field *got, uint64_t at, const gpuprim_field *wanted,
                     uint64_t index, const int64_t *positions) {
  bool is_position = !strncmp(got->name, "arg", 3);
  if (wanted->type == GPUPRIM_FIELD_NULL)
    return is_position ? field_whole(got, at) == -1
                       : got->type != GPUPRIM_FIELD_F64 || isnan(field_real(got, at));
  if (wanted->type != GPUPRIM_FIELD_F64)
    return field_whole(got, at) ==
           (is_position ? positions[field_whole(wanted, 0)] : field_whole(wanted, index));
  double a = field_real(got, at), b = field_real(wanted, index);
  return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= wanted->tolerance;
}

static void release_plan(void *plan) { assert_ok(gpuprim_plan_destroy(plan)); }

static void check_groups(const Sample *sample, const char *settings, const gpuprim_field *fields,
                         size_t field_count, bool is_along_one) {
  Sorted sorted = sort_by_group(sample, is_along_one);
  gpuprim_plan *flat;
  assert_ok(gpuprim_plan_create(&flat, config_of(settings), NULL, NULL));
  keep(flat, release_plan);
  for (int64_t group = 0, begin = 0; group < sample->groups; begin = sorted.ends[group++]) {
    gpuprim_result *result;
    assert_ok(gpuprim_plan_reset(flat));
    assert_ok(gpuprim_plan_update(flat,
                                  sorted.elements + (size_t)begin * type_size(sample->given.type),
                                  (uint64_t)(sorted.ends[group] - begin), NULL));
    assert_ok(gpuprim_plan_finish(flat, NULL, &result));
    for (const gpuprim_field *got = fields; got < fields + field_count; got++) {
      gpuprim_field wanted = field_of(result, got->name);
      for (uint64_t i = 0, at = (uint64_t)group * wanted.length; i < wanted.length; i++, at++)
        if (!is_right(got, at, &wanted, i, sorted.positions + begin))
          FAIL_TEST("%s: %s of group %d is %s, not %s", settings, got->name, (int)group,
                    field_numeral(got, at).text, field_numeral(&wanted, i).text);
    }
    gpuprim_result_destroy(result);
  }
}

static void check(Case given) {
  Sample sample = sample_of(given);
  size_t size = type_size(given.type), count = 0;
  int reduced;
  const char *settings = format("input.type=%s;%s", type_name(given.type), given.work);
  gpuprim_plan *plan = plan_of(format("%s;%s", settings, grouping_of(&given, &reduced)));
  const char *memory =
      upload(sample.memory, (size_t)sample.memory_count * size, (size_t)given.offset * size);
  gpuprim_array array = {sizeof array,
                         memory + (size_t)sample.first * size,
                         type_name(given.type),
                         backend() ? 0 : GPUPRIM_HOST,
                         given.rank,
                         given.shape,
                         sample.given.strides};

  static const char *const all[] = {"sum",    "mean",      "std",   "min",    "max",  "argmin",
                                    "argmax", "nan_count", "count", "absmax", "norm", "combine",
                                    "counts", "below",     "above", "nan"};
  const char *names[LENGTH(all)];
  gpuprim_field fields[LENGTH(all)];
  void *outs[LENGTH(all)];
  EACH(name, all) {
    fields[count].size = sizeof *fields;
    if (gpuprim_plan_describe_field_of(plan, *name, &array, &fields[count]) != GPUPRIM_OK)
      continue;
    size_t bytes = field_bytes(&fields[count]);
    outs[count] = (void *)upload(memset(allocate(bytes), 0xa5, bytes), bytes, 0);
    names[count++] = *name;
  }
  assert_ok(gpuprim_plan_compute_array(plan, &array, names, outs, count, NULL));
  for (size_t i = 0; i < count; i++)
    fields[i].values = download(outs[i], field_bytes(&fields[i]));
  check_groups(&sample, settings, fields, count, reduced == 1);
}

#define SUM "reduce.ops=sum"
#define ABSMAX "reduce.ops=absmax"
#define ALL "reduce.ops=sum mean std min max argmin argmax nan_count count absmax norm"
#define BINS "histogram.bins=9;histogram.range=-1,100"

// clang-format off
static const Case rows[] = {
  {SUM, F32, .rank = 2, {1030, 3}, {1, REDUCE}},                      // several rows at once
  {ABSMAX, BF16, .rank = 2, {70, 32}, {1, REDUCE}},                   // packed pairs
  {"reduce.ops=sum std argmin", F16, .rank = 2, {130, 203}, {1, 99}, .offset = 5}, // through shared memory
  {"reduce.ops=sum argmax", F32, .rank = 2, {11, 301}, {1, REDUCE}, .offset = 1}, // loads that overhang
  {ALL ";reduce.nan=omit", F32, .rank = 2, {2, 70001}, {1, REDUCE}},   // rows in pieces, a block each
  {"reduce.ops=absmax argmin", F8E4M3, .rank = 2, {65, 129}, {32, 64}}, // tiles, the last of one element
  {"reduce.ops=sum argmin", I32, .rank = 3, {5, 4, 6}, {REDUCE, 1, REDUCE}, {-60, 2, 9}},
};
static const Case columns[] = {
  {"reduce.ops=sum min", F32, .rank = 2, {9000, 4}, {REDUCE, 1}},     // lanes, and pieces
  {"reduce.ops=sum max argmax", U8, .rank = 3, {2, 37, 45}, {1, REDUCE, 1}, .offset = 3}, // shifted words
  {"reduce.ops=std norm;reduce.where=x > 0", F64, .rank = 3, {9, 3, 8}, {REDUCE, REDUCE, 1}, {40, 10, 1}},
  {"reduce.ops=sum argmin", I16, .rank = 3, {2, 3001, 3}, {1, REDUCE, 1}, {9008, 3, 1}}, // folded rows
};
static const Case histograms[] = {
  {BINS, U8, .rank = 2, {2, 70001}, {1, REDUCE}},                     // a copy of the counters for each lane
  {BINS, F32, .rank = 2, {300, 37}, {REDUCE, 1}},
  {"histogram.bins=300;histogram.where=x > 3", U8, .rank = 2, {19, 21}, {2, 3}}, // straight into the fields
};
// clang-format on

TEST(schedules_for_rows) {
  EACH(each, rows) { check(*each); }
}

TEST(schedules_for_columns) {
  EACH(each, columns) { check(*each); }
}

TEST(schedules_for_histograms) {
  EACH(each, histograms) { check(*each); }
}

static int64_t random_below(int64_t end) { return (int64_t)(random_bits() % (uint64_t)end); }

static void draw_strides(Case *drawn) {
  int64_t stride = 1 + (random_below(4) == 0);
  for (int i = 0, start = (int)random_below(drawn->rank); i < drawn->rank; i++) {
    int axis = (start + drawn->rank - i) % drawn->rank;
    drawn->strides[axis] = random_below(5) ? stride : random_below(3) ? -stride : 0;
    stride *= drawn->shape[axis] + random_below(3) * random_below(2);
  }
}

static Case random_case(int64_t most) {
  static const char *const works[] = {
      SUM,
      ABSMAX,
      ALL,
      BINS,
      ALL ";reduce.nan=omit;reduce.where=x > 0",
      "reduce.ops=min max absmax;reduce.nan=propagate",
      "reduce.ops=sum mean;reduce.map=x * 3;reduce.precision=fast",
      "reduce.ops=count;reduce.combine=max(a, b);reduce.identity=-inf",
      "histogram.bins=3000;histogram.range=0,300",
      SUM ";kernel.block_threads=96;kernel.items_per_thread=3;kernel.max_blocks=5"};
  Case drawn = {works[random_below(LENGTH(works))], (Type)random_below(TYPE_COUNT),
                1 + (int)random_below(RANK), .offset = random_below(2) * random_below(9)};
  bool is_block = random_below(3) == 0;
  most /= strstr(drawn.work, "3000") ? 20 : 1;
  for (int i = 0, start = (int)random_below(drawn.rank); i < drawn.rank; i++) {
    int axis = (start + i) % drawn.rank;
    double length = pow((double)most, i + 1 == drawn.rank ? 1 : random_share());
    drawn.shape[axis] = random_below(2) ? (int64_t)length : (int64_t)exp2(floor(log2(length)));
    drawn.tiles[axis] = is_block ? (int64_t)pow((double)drawn.shape[axis] + 1, random_share())
                        : random_below(2) ? REDUCE
                                          : 1;
    most = MAX(most / drawn.shape[axis], 1);
  }
  if (random_below(3) == 0)
    draw_strides(&drawn);
  return drawn;
}

// Each case is a kernel to compile, which a stand-in does slowly.
TEST(random_shapes_strides_and_groupings) {
  bool is_quick = !backend() || !getenv("STANDIN_DEVICE");
  const char *seed = getenv("GPUPRIM_TEST_SEED");
  random_seed(seed ? strtoull(seed, NULL, 10) : 1);
  for (int round = 0; round < (!backend()        ? 120
                               : is_quick        ? 60
                               : is_exhaustive() ? 40
                                                 : 2);
       round++)
    check(random_case(backend() && is_quick && round % 2 ? 100000 : backend() ? 20000 : 1500));
}
