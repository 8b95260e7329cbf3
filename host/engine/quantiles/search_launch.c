// Sizes and launches the kernels of a search.
#include "host/base/rounding.h"
#include "host/engine/quantiles/search_steps.h"
#include "host/engine/workspace.h"
#include "kernels/common/sample.h"

enum {
  VECTOR_BYTES = 16,
  MOST_CACHE_BYTES = 160 << 10,
  HASH_BYTES = 34 << 10, // of quantile_count's other shared memory
  MOST_QUEUE_BYTES = 192 << 10,
  LIST_ITEMS_A_THREAD = 8,
  SMALL_THREADS = 256,
  MOST_BINS_FOR_A_WARP = 128,
  LEAST_STRIDE = 16,
  DENSE_STRIDE = 96,              // such a sample takes 4% of the bytes of 16-bit elements
  LEAST_SAMPLED_BYTES = 48 << 20, // a smaller array stays in L2 for all its rounds
  LEAST_SAMPLED_BITS = 13,        // narrower keys take a round or two anyway
};

// The list has room for so many times what the brackets are expected to hold.
#define LIST_SPARE 1.25

enum { COUNT, KEEP, NARROW_BY_WARP, NARROW_BY_BLOCK, FINISH, SAMPLE, BRACKET_PASS, CHECK };

static unsigned loads_for(const Job *job, unsigned most_items) {
  unsigned width = VECTOR_BYTES / (unsigned)type_size(job->type);
  return tuned_or(job->tuning.items_per_thread,
                  (unsigned)job_loads(job, (int)MAX(MIN(most_items / width, 4), 1)));
}

static bool is_of_plain_bytes(const Job *job) {
  return type_size(job->type) == 1 && !job_has_operands(job) && !job_has_groups(job);
}

static Variant count_variant(const Job *job, const Device *device, const OrderedValue *value,
                             bool keeps) {
  unsigned bytes = (unsigned)MIN(device->shared_per_block - HASH_BYTES, MOST_CACHE_BYTES),
           words = keeps ? 2 : bytes / (unsigned)sizeof(uint32_t);
  Variant variant =
      ordering_variant("quantile_count", tuned_or(job->tuning.block_threads, MOST_BLOCK_THREADS),
                       value->value, value->wanted.format);
  bool counts_bytes = !keeps && is_of_plain_bytes(job) && bytes >= BYTE_COUNTER_BYTES;
  variant.items_per_thread = loads_for(job, counts_bytes ? 64 : 16);
  variant.shared_bytes = words * (unsigned)sizeof(uint32_t);
  variant_define(&variant, "ITEMS_PER_THREAD", (int)variant.items_per_thread);
  variant_define(&variant, "CACHE_WORDS", (int)words);
  variant_define(&variant, "CACHE_SLOTS", (int)power_of_two_up(words + 1) / 4);
  variant_define(&variant, "KEEPS", keeps);
  variant_define(&variant, "COUNTS_BYTES", counts_bytes);
  return variant;
}

// A thread's queue has room for a tile and a half. Loads are given up, and then threads, until the
// queues fit.
static Variant bracket_variant(const Job *job, const Device *device, const OrderedValue *value) {
  unsigned threads = tuned_or(job->tuning.block_threads, MOST_BLOCK_THREADS),
           loads = loads_for(job, 32);
  size_t width = VECTOR_BYTES / type_size(job->type), size = key_bytes(value->wanted.format),
         room = (size_t)MIN(device->shared_per_block - 1024, MOST_QUEUE_BYTES);
  while (threads * (loads * width * 3 / 2) * size > room)
    if (loads > 2)
      loads--;
    else
      threads -= WARP_THREADS;
  unsigned length = (unsigned)MIN(loads * width * 2, room / size / threads);
  Variant variant =
      ordering_variant("quantile_bracket", threads, value->value, value->wanted.format);
  variant.items_per_thread = loads;
  variant.shared_bytes = threads * length * (unsigned)size;
  variant_define(&variant, "ITEMS_PER_THREAD", (int)loads);
  variant_define(&variant, "QUEUE_LENGTH", (int)length);
  variant_define(&variant, "BRACKETS", (int)value->wanted.count);
  return variant;
}

static Variant variant_of(const QuantileSearch *search, const OrderedValue *value, int which) {
  const Job *job = search_job(search);
  const Device *device = search_launcher(search)->device;
  switch (which) {
  case COUNT:
  case KEEP:
    return count_variant(job, device, value, which == KEEP);
  case NARROW_BY_WARP:
  case NARROW_BY_BLOCK:
    return (Variant){"quantile_narrow", which == NARROW_BY_WARP ? WARP_THREADS : SMALL_THREADS,
                     .items_per_thread = 1};
  case FINISH:
    return (Variant){"quantile_finish", SMALL_THREADS, .items_per_thread = 1};
  case SAMPLE:
    return ordering_variant("quantile_sample", SMALL_THREADS, value->value, value->wanted.format);
  case BRACKET_PASS:
    return bracket_variant(job, device, value);
  default:
    return (Variant){"quantile_check", WARP_THREADS, .items_per_thread = 1};
  }
}

// The kernel that reads the input comes first, so that it is the one that a plan reports.
Status search_build(QuantileSearch *search, const OrderedValue *value, bool keeps, bool samples) {
  const int order[] = {BRACKET_PASS, COUNT, KEEP, NARROW_BY_BLOCK, NARROW_BY_WARP, SAMPLE, CHECK};
  Variant wanted[LENGTH(order)] = {0};
  Kernel *kernels[LENGTH(order)];
  for (size_t i = 0; i < LENGTH(order); i++)
    if (order[i] >= SAMPLE ? samples
        : order[i] == KEEP ? keeps
                           : order[i] != NARROW_BY_WARP || job_has_groups(search_job(search)))
      wanted[i] = variant_of(search, value, order[i]);
  return launcher_variants(search_launcher(search), search_job(search), wanted, LENGTH(order),
                           kernels);
}

static Status find_kernel(QuantileSearch *search, const ValueSearch *value, int which,
                          CUstream stream, Kernel **kernel) {
  Variant variant = variant_of(search, value->value, which);
  TRY(workspace_update_table(search_launcher(search), search_job(search), stream));
  return launcher_variants(search_launcher(search), search_job(search), &variant, 1, kernel);
}

static Quantiles wanted_of(const QuantileSearch *search, const ValueSearch *value) {
  return quantiles_on_device(search_job(search), search_launcher(search), value->value->wanted);
}

static void *numbers_of(const QuantileSearch *search) {
  return launcher_numbers(search_launcher(search), search_job(search));
}

Status search_launch_read(QuantileSearch *search, ValueSearch *value, Batch batch,
                          CUstream stream) {
  Kernel *kernel;
  TRY(find_kernel(search, value, value->stage == COUNTS_DIGIT ? COUNT : KEEP, stream, &kernel));
  uint64_t blocks = value->from == FROM_LIST
                        ? value->list.capacity / LIST_ITEMS_A_THREAD / kernel->block_threads + 1
                        : launcher_blocks(kernel, search_job(search), batch.count, 2);
  batch.sync = search_launcher(search)->sync;
  return kernel_launch(kernel, blocks, stream,
                       (void *[]){&batch, &value->radix, &value->list, &value->from,
                                  &search->keyed->source, numbers_of(search)});
}

Status search_launch_narrow(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  const RadixSearch *radix = &value->radix;
  bool is_small = radix->groups > 1 && 1U << radix->digit <= MOST_BINS_FOR_A_WARP;
  Kernel *kernel;
  TRY(find_kernel(search, value, is_small ? NARROW_BY_WARP : NARROW_BY_BLOCK, stream, &kernel));
  Quantiles wanted = wanted_of(search, value);
  return kernel_launch(kernel, (uint64_t)radix->groups * search_histograms_each(radix), stream,
                       (void *[]){&value->radix, &wanted, &value->ranks});
}

Status search_launch_finish(QuantileSearch *search, ValueSearch *value, const Outputs *outputs,
                            CUstream stream) {
  Kernel *kernel;
  TRY(find_kernel(search, value, FINISH, stream, &kernel));
  Quantiles wanted = wanted_of(search, value);
  return kernel_launch(kernel, (uint64_t)value->radix.groups * wanted.count / SMALL_THREADS + 1,
                       stream, (void *[]){&value->radix, &wanted, (void *)outputs});
}

bool search_samples(const QuantileSearch *search, const OrderedValue *value, uint64_t count) {
  const Job *job = search_job(search);
  bool is_worth_it = count >= LEAST_SAMPLED_BYTES / job_element_bytes(job) &&
                     value->wanted.format.bits >= LEAST_SAMPLED_BITS;
  return search_launcher(search) && !job_has_cells(job) && search->grouped->groups == 1 &&
         value->wanted.count <= MOST_BRACKETS && count >= LEAST_STRIDE &&
         (job->tuning.algorithm == AUTO ? is_worth_it : job->tuning.algorithm == SINGLE_PASS);
}

// The keys of narrow values take twice their bytes, so many brackets must be half as wide.
static unsigned sample_stride(const Quantiles *wanted, uint64_t count) {
  unsigned stride = MAX(quotient_up(count, USUAL_SAMPLE), LEAST_STRIDE);
  return wanted->format.bits < 32 && wanted->count > 2 ? MAX(stride / 4, MIN(stride, DENSE_STRIDE))
                                                       : stride;
}

size_t search_place_sampling(const OrderedValue *value, uint64_t count, char *memory,
                             Sampling *sampling) {
  size_t size = key_bytes(value->wanted.format);
  unsigned stride = sample_stride(&value->wanted, count);
  uint64_t samples = count / stride;
  // A bracket is widest around the median.
  double inside = LIST_SPARE * SAMPLE_MARGIN * (sqrt((double)samples) + 8) * stride;
  uint64_t capacity = MIN((uint64_t)inside * value->wanted.count, count);
  // The list takes the place of the sample.
  *sampling =
      (Sampling){stride,
                 {memory, memory ? (unsigned *)(memory + samples * size) : NULL, samples, NULL},
                 {memory, NULL, capacity, NULL}};
  return MAX(samples * (size + sizeof(unsigned)), capacity * size);
}

Status search_launch_sample(QuantileSearch *search, ValueSearch *value, const void *data,
                            Sampling sampling, CUstream stream) {
  Kernel *kernel;
  TRY(search_build(search, value->value, false, true));
  TRY(find_kernel(search, value, SAMPLE, stream, &kernel));
  return kernel_launch(
      kernel, quotient_up(sampling.sample.capacity, SMALL_THREADS), stream,
      (void *[]){(void *)&data, &sampling.stride, &sampling.sample, numbers_of(search)});
}

Status search_launch_bracket(QuantileSearch *search, ValueSearch *value, Batch batch,
                             CUstream stream) {
  Kernel *kernel;
  TRY(find_kernel(search, value, BRACKET_PASS, stream, &kernel));
  batch.sync = search_launcher(search)->sync;
  return kernel_launch(kernel, launcher_blocks(kernel, search_job(search), batch.count, 4), stream,
                       (void *[]){&batch, &value->radix, &value->list, numbers_of(search)});
}

Status search_launch_check(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  Kernel *kernel;
  TRY(find_kernel(search, value, CHECK, stream, &kernel));
  Quantiles wanted = wanted_of(search, value);
  return kernel_launch(kernel, 1, stream,
                       (void *[]){&value->radix, &wanted, &value->list.capacity});
}
