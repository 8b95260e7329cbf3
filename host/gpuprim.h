/* gpuprim: GPU primitives compiled at run time. docs/api.md has a worked example.
 *
 * Errors. The library never prints or exits. A call that can fail returns a status, and
 * gpuprim_error_message() says why. A failed call leaves NULL in the handle it would have made.
 *
 * Ownership. What a call creates or opens is the caller's to destroy or close; NULL is accepted.
 * Strings and arrays that a handle gives out live as long as the handle. A device must outlive its
 * plans; no other handle refers to another.
 *
 * Threads. A handle is for one thread at a time, except that threads may share a device, and a
 * config that none of them changes. Every call leaves the current CUDA context as it found it.
 *
 * Structs start with `size`, which the caller sets to their sizeof, so that they can grow. */
#ifndef GPUPRIM_H
#define GPUPRIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define GPUPRIM_VERSION "0.1.0"

typedef int gpuprim_status;
enum {
  GPUPRIM_OK,
  GPUPRIM_MISMATCH,   /* verification failed */
  GPUPRIM_INVALID,    /* bad arguments, config or input */
  GPUPRIM_FAILED,     /* the machine failed: driver, compiler, memory, disk */
  GPUPRIM_NO_GPU,     /* no driver, or no device; or CUDA was started before this process forked */
  GPUPRIM_INTERRUPTED /* only after gpuprim_interrupt_when */
};

/* The version of the library in use. */
const char *gpuprim_version(void);
/* The cause of this thread's last failure. */
const char *gpuprim_error_message(void);

/* Looks for NVRTC first in these folders, between colons, unless $GPUPRIM_NVRTC names it. */
gpuprim_status gpuprim_nvrtc_prefer(const char *folders);

/* From now on, long calls on this thread ask `is_wanted` about 20 times a second, and end with
 * GPUPRIM_INTERRUPTED once it has given other than 0. So do later ones, until this is called again.
 * NULL ends the asking. Reset a plan that was interrupted. */
void gpuprim_interrupt_when(int (*is_wanted)(void *context), void *context);

/* ---- Config: options by their INI names ---- */

typedef struct gpuprim_config gpuprim_config;

gpuprim_status gpuprim_config_create(gpuprim_config **config);
/* A `path` that is no file, such as "stats", is looked up among the configs that come with gpuprim.
 */
gpuprim_status gpuprim_config_read(gpuprim_config **config, const char *path);
/* From the text of such a file. Its paths start from the current folder. */
gpuprim_status gpuprim_config_parse(gpuprim_config **config, const char *text);
/* `name` is "section.key"; a NULL value removes the key. "section" alone, with NULL, adds an empty
 * section. A failure changes nothing. */
gpuprim_status gpuprim_config_set(gpuprim_config *config, const char *name, const char *value);
/* The value of "section.key" as it was written, until the config is changed; NULL if it has none.
 */
const char *gpuprim_config_get(const gpuprim_config *config, const char *name);
/* The files and folders that the config says to read; NULL past the last. */
const char *gpuprim_config_file(const gpuprim_config *config, size_t index);
void gpuprim_config_destroy(gpuprim_config *config);

typedef struct gpuprim_config_info {
  size_t size;
  const char *primitive; /* NULL if it names none */
  char inputs[2048];  /* the names of the arrays that it reads, between blanks; offsets are last */
  size_t check_count; /* the conditions of [check], which only a gpuprim_result has judged */
  const char *path;   /* of its file; NULL if it has none */
} gpuprim_config_info;

gpuprim_status gpuprim_config_get_info(const gpuprim_config *config, gpuprim_config_info *info);

typedef struct gpuprim_option_info {
  size_t size;
  const char *section, *key, *help;
} gpuprim_option_info;

size_t gpuprim_option_count(void);
gpuprim_status gpuprim_option_get(size_t index, gpuprim_option_info *info);

/* ---- Device. Where a call takes one, NULL is the CPU. ---- */

typedef struct gpuprim_device gpuprim_device;

/* GPUPRIM_NO_GPU if there is none. */
gpuprim_status gpuprim_device_count(int *count);
/* Retains the primary context of GPU number `index`. Close it before any cudaDeviceReset. */
gpuprim_status gpuprim_device_open(gpuprim_device **device, int index);
/* An architecture such as "sm_90". Its plans compile but cannot run, and need no GPU. */
gpuprim_status gpuprim_device_describe(gpuprim_device **device, const char *architecture);
const char *gpuprim_device_name(const gpuprim_device *device);
/* Makes later work on one stream follow what is queued on another, unless either is being captured.
 */
gpuprim_status gpuprim_device_order_streams(gpuprim_device *device, void *earlier, void *later);
gpuprim_status gpuprim_device_close(gpuprim_device *device);

/* Plain data, so that a process with a GPU can describe it to one without. */
typedef struct gpuprim_device_info {
  size_t size;
  char name[256];
  int architecture;    /* 90 for sm_90 */
  int multiprocessors; /* 0 unless it is a real GPU */
} gpuprim_device_info;

gpuprim_status gpuprim_device_get_info(const gpuprim_device *device, gpuprim_device_info *info);

/* ---- Input: files, or generated data ---- */

typedef struct gpuprim_input gpuprim_input;

/* Opens what [input] describes, and the other inputs that the config uses. Any `paths` ("-" is
 * stdin) replace its file or generated data; one that is written NAME=FILE does so for the input
 * NAME. FILE:TENSOR is one tensor or column, unless a file has that name. */
gpuprim_status gpuprim_input_open(gpuprim_input **input, const gpuprim_config *config,
                                  const char *const *paths, size_t path_count);
void gpuprim_input_close(gpuprim_input *input);

/* A part is a file, a tensor in one, or the generated data. */
typedef struct gpuprim_part_info {
  size_t size;
  const char *name;   /* FILE or FILE:TENSOR, as valid UTF-8 */
  const char *type;   /* NULL if it cannot be read */
  const char *unread; /* why not, or NULL */
  unsigned channels;  /* 0 unless the file states them */
  uint64_t elements;  /* UINT64_MAX if only reading it can tell */
  const char *types;  /* `type`, then those of the inputs that are read beside it, as "f32, bf16" */
  unsigned rank;
  const uint64_t *shape; /* a length is UINT64_MAX as for `elements` */
  const char *member;    /* the end of `name` that is the tensor or the column; else NULL */
  const char *cells;     /* "text" or "time" for such a column; else NULL */
  const char *column;    /* the header of a table's column; else NULL */
} gpuprim_part_info;

#define GPUPRIM_ALL_PARTS SIZE_MAX
size_t gpuprim_input_part_count(const gpuprim_input *input);
gpuprim_status gpuprim_input_get_part(const gpuprim_input *input, size_t index,
                                      gpuprim_part_info *info);
/* From now on, plans are made for this part and run on it. A new input has all selected. A plan
 * suits every part with the same types and channels. */
gpuprim_status gpuprim_input_select(gpuprim_input *input, size_t index);

#define GPUPRIM_PLACE_BYTES 256
/* Says where the elements at so many positions of the selected parts stand, as "line 17", "[3, 17]"
 * or "b.csv, line 2". A text is "" if the position says all. A table is read again for this. */
gpuprim_status gpuprim_input_describe_places(const gpuprim_input *input,
                                             const gpuprim_config *config,
                                             const uint64_t *positions, size_t count,
                                             char (*texts)[GPUPRIM_PLACE_BYTES]);

/* ---- Output: a file that appears whole or not at all ---- */

typedef struct gpuprim_output gpuprim_output;

/* `path` ends in .npy, .npz, .safetensors, .csv, .bin or .svg. It may not be a file of `input`,
 * which may be NULL. */
gpuprim_status gpuprim_output_open(gpuprim_output **output, const char *path,
                                   const gpuprim_config *config, const gpuprim_input *input);
/* Adds a file, as gpuprim_output_open takes it, that gets the same results. Do so before any run.
 */
gpuprim_status gpuprim_output_add_file(gpuprim_output *output, const char *path,
                                       const gpuprim_config *config, const gpuprim_input *input);
/* Gives the file its name, once runs have written to it. Closing without this leaves no trace. */
gpuprim_status gpuprim_output_commit(gpuprim_output *output);
/* Removes the unfinished file. Safe in a signal handler. */
void gpuprim_output_abandon(gpuprim_output *output);
void gpuprim_output_close(gpuprim_output *output);

/* ---- Team: processes that share a run, as under MPI ---- */

typedef void gpuprim_merge(const void *job, void *state, const void *other);

/* Every rank makes the same runs, and each gets the whole result. The functions give 0 on success.
 * If a rank's run fails, the others wait for it: the caller ends them. */
typedef struct gpuprim_team {
  size_t size;
  unsigned rank, ranks;
  void *context;
  /* Leaves in every rank's `state` the merge of all. `bytes` is a multiple of 8. */
  int (*combine)(void *context, void *state, size_t bytes, gpuprim_merge *merge, const void *job);
  /* Puts every rank's `bytes`, at most 64 MiB, in rank 0's `all`, in order. */
  int (*gather)(void *context, const void *mine, size_t bytes, void *all);
} gpuprim_team;

/* ---- Result: named fields ---- */

typedef struct gpuprim_result gpuprim_result;

typedef struct gpuprim_result_info {
  size_t size;
  const char *primitive;
  const char *type; /* of the input's elements */
  uint64_t elements, bytes;
  double kernel_us; /* the primitive's work in one run; 0 unless from gpuprim_plan_run */
  size_t field_count;
  const char *warning;      /* what the user should know about this result, a line each; or "" */
  const char *const *files; /* the names of those that were read */
  size_t file_count;
  const char *generated; /* "random", "sequential" or "constant" if the input was; else NULL */
  uint64_t left_out;     /* the elements that `where` left out; UINT64_MAX without a `where` */
  size_t check_count;    /* the conditions of [check] */
} gpuprim_result_info;

enum {
  GPUPRIM_FIELD_NULL, /* undefined, as the minimum of nothing */
  GPUPRIM_FIELD_U64,
  GPUPRIM_FIELD_I128, /* two's complement: a uint64_t low half, then an int64_t high half */
  GPUPRIM_FIELD_F64,
  GPUPRIM_FIELD_I64,      /* only with groups, and for lists */
  GPUPRIM_FIELD_ELEMENTS, /* of `element_type`; never in a result, which has them in 8 bytes */
  GPUPRIM_FIELD_TEXT      /* `keys` of a column of text: a const char * for each, to UTF-8 */
};

enum {
  GPUPRIM_MEANS_NUMBER,
  GPUPRIM_MEANS_COUNT,   /* of elements, so those of several results add up */
  GPUPRIM_MEANS_TIME,    /* nanoseconds since 1970 in UTC */
  GPUPRIM_MEANS_POSITION /* of an element in the whole input, for gpuprim_input_describe_places */
};

typedef struct gpuprim_field {
  size_t size;
  const char *name;
  int type;
  uint64_t length;    /* values in all */
  unsigned rank;      /* 0 for a scalar */
  uint64_t shape[2];  /* the first two of `axes` */
  const void *values; /* in C order */
  double tolerance;   /* from the CPU or a verified run: how far a value may differ */
  /* NULL, unless these are edges with whole numbers among them that no f64 holds. Then `values` has
   * the nearest f64s, and this has the edges as I128s; the least I128 for one that is not whole. */
  const void *exact;
  const uint64_t *axes; /* the lengths of all `rank` axes */
  unsigned group_rank;  /* how many of them, from the first, are those of the groups */
  /* NULL, or a byte for each value, which is 1 if its group is empty. The value is then NaN, -1 for
   * a position, or the identity for an integer extreme. */
  const uint8_t *nulls;
  /* NULL, or what each place on the last axis stands for: the fractions of `quantiles`. */
  const double *labels;
  const char *element_type; /* as in input.type, for GPUPRIM_FIELD_ELEMENTS; else NULL */
  int meaning;              /* a GPUPRIM_MEANS_ value */
} gpuprim_field;

gpuprim_status gpuprim_result_get_info(const gpuprim_result *result, gpuprim_result_info *info);
gpuprim_status gpuprim_result_get_field(const gpuprim_result *result, size_t index,
                                        gpuprim_field *field);
gpuprim_status gpuprim_result_find_field(const gpuprim_result *result, const char *name,
                                         gpuprim_field *field);

/* A condition of [check]. One that fails is no error of the call that made the result. */
typedef struct gpuprim_check {
  size_t size;
  const char *name, *condition;
  int holds;
  const char *failure; /* why not, with the first groups that fail it; else "" */
} gpuprim_check;

gpuprim_status gpuprim_result_get_check(const gpuprim_result *result, size_t index,
                                        gpuprim_check *check);
/* GPUPRIM_MISMATCH, naming the first difference, unless all values agree within the tolerances. */
gpuprim_status gpuprim_result_compare(const gpuprim_result *result,
                                      const gpuprim_result *reference);
void gpuprim_result_destroy(gpuprim_result *result);

#define GPUPRIM_NUMBER_BYTES 48
/* Writes value `index` so that it reads back exactly, in any locale; else nan, inf, -inf, null. A
 * field of text is refused. */
gpuprim_status gpuprim_field_format(const gpuprim_field *field, uint64_t index,
                                    char text[GPUPRIM_NUMBER_BYTES]);

/* Writes a time in ISO 8601, as 2026-03-01T14:00:00Z. */
gpuprim_status gpuprim_time_format(int64_t nanoseconds, char text[GPUPRIM_NUMBER_BYTES]);

/* ---- Array: elements in memory, with a shape ---- */

#define GPUPRIM_HOST (-1)

typedef struct gpuprim_array {
  size_t size;
  const void *data; /* the element whose indices are all 0 */
  const char *type; /* as in input.type, such as "f32" */
  int device;       /* the number of the GPU that holds it, or GPUPRIM_HOST */
  int rank;         /* 0 for one element */
  const int64_t *shape;
  const int64_t *strides; /* in elements, of any sign; NULL for C order without gaps */
} gpuprim_array;

/* `tensor` is a DLPack DLTensor. The array points to its elements, shape and strides. */
gpuprim_status gpuprim_array_from_dlpack(gpuprim_array *array, const void *tensor);

/* ---- Plan: a checked config with its kernels and running state ---- */

typedef struct gpuprim_plan gpuprim_plan;

/* The element type is that of the selected parts of `input`, or input.type if `input` is NULL. */
gpuprim_status gpuprim_plan_create(gpuprim_plan **plan, const gpuprim_config *config,
                                   gpuprim_device *device, const gpuprim_input *input);
/* Waits for the work that is queued on its device. If a captured graph uses the plan, its kernels
 * and memory stay until the graph is gone. */
gpuprim_status gpuprim_plan_destroy(gpuprim_plan *plan);

/* Changes a number, as in ("define.LIMIT", "3.5") or ("histogram.range", "0, 2"). It compiles
 * nothing and waits for nothing: work that is queued or captured keeps the old number, and later
 * work has the new one. After a new range, edges or seed, reset the plan. A name that the plan does
 * not use is an error, and so is a value that needs other kernels. A failure changes nothing. */
gpuprim_status gpuprim_plan_set(gpuprim_plan *plan, const char *name, const char *value);
/* The same for several numbers, all or none. */
gpuprim_status gpuprim_plan_set_many(gpuprim_plan *plan, const char *const *names,
                                     const char *const *values, size_t count);

/* Empties the state. A new plan is empty. */
gpuprim_status gpuprim_plan_reset(gpuprim_plan *plan);
/* The same as work on `stream`. Under kernel.replays = yes, use this one: an update that a CUDA
 * graph has without this reset then adds its array at every launch. Configs for which that cannot
 * work refuse such an update. */
gpuprim_status gpuprim_plan_reset_on(gpuprim_plan *plan, void *stream);
/* Adds `count` elements, aligned to their size, in the memory of the plan's device. On a GPU it
 * queues work on `stream` (a CUstream or cudaStream_t; NULL is the legacy default stream) and
 * does not wait; the caller keeps one plan's work in order, as by using one stream. After a
 * failure, reset the plan. For [integrate], `data` is NULL, and each replicate takes its next
 * `count` points. */
gpuprim_status gpuprim_plan_update(gpuprim_plan *plan, const void *data, uint64_t count,
                                   void *stream);
/* A histogram with range = auto must see all its data here, as in gpuprim_plan_update, before the
 * first update. For other plans this does nothing. */
gpuprim_status gpuprim_plan_survey(gpuprim_plan *plan, const void *data, uint64_t count,
                                   void *stream);
/* Quantiles keep the values of their updates, up to input.chunk or else 1 GiB. For more, or with
 * less memory, call this after the last update, and give all the same updates again for as long as
 * it sets `*needs_another`. It may wait for `stream`. A plan with an aggregate inside another
 * always needs this. Other plans never need another pass. */
gpuprim_status gpuprim_plan_end_pass(gpuprim_plan *plan, void *stream, int *needs_another);
/* Waits for `stream` and gives the result so far. More updates may follow. */
gpuprim_status gpuprim_plan_finish(gpuprim_plan *plan, void *stream, gpuprim_result **result);

/* For [histogram], [reduce], [count], [topk] and the count of [select]: puts fields of the result
 * so far in the memory of the plan's device, each where `outs` says, aligned to 8 bytes. Like an
 * update it is queued, and it loads no kernel if the plan was made without an input. A null value
 * is NaN, or UINT64_MAX, or the least I128. Where edges may have a member `exact`, the name
 * "exact_edges" gives that. */
gpuprim_status gpuprim_plan_write_fields(gpuprim_plan *plan, const char *const *names,
                                         void *const *outs, size_t field_count, void *stream);
/* The type and shape in which a field is written. */
gpuprim_status gpuprim_plan_describe_field(const gpuprim_plan *plan, const char *name,
                                           gpuprim_field *field);
/* The same with the groups that the updates so far have made. Its `axes` live until the next such
 * call. */
gpuprim_status gpuprim_plan_describe_field_so_far(gpuprim_plan *plan, const char *name,
                                                  gpuprim_field *field);
/* The fields that a compute call can write; NULL past the last. A name lives until the plan is
 * changed. */
const char *gpuprim_plan_field_name(const gpuprim_plan *plan, size_t index);
/* Reset, survey, update and gpuprim_plan_write_fields in one call. It can be captured in a CUDA
 * graph, as each of those can. */
gpuprim_status gpuprim_plan_compute(gpuprim_plan *plan, const void *data, uint64_t count,
                                    const char *const *names, void *const *outs, size_t field_count,
                                    void *stream);

/* Update, survey and compute for an array of the plan's type, on the plan's device. Positions count
 * in C order. A descriptor that is refused changes nothing. */
gpuprim_status gpuprim_plan_update_array(gpuprim_plan *plan, const gpuprim_array *array,
                                         void *stream);
gpuprim_status gpuprim_plan_survey_array(gpuprim_plan *plan, const gpuprim_array *array,
                                         void *stream);
gpuprim_status gpuprim_plan_compute_array(gpuprim_plan *plan, const gpuprim_array *array,
                                          const char *const *names, void *const *outs,
                                          size_t field_count, void *stream);

typedef struct gpuprim_plan_info {
  size_t size;
  int is_flat; /* its fields have one shape for any input, and updates can follow a compute call */
  int needs_survey;  /* as for range = auto */
  int has_quantiles; /* updates keep their values; a compute call does not */
  int finds_groups;  /* it has `by` without `groups` */
  uint64_t limit;    /* of [select]; else UINT64_MAX */
  unsigned stages;   /* more than 1 if an aggregate stands inside another */
} gpuprim_plan_info;

gpuprim_status gpuprim_plan_get_info(const gpuprim_plan *plan, gpuprim_plan_info *info);

/* Whether its config has `axis`, `block`, `by` or `offsets`. */
int gpuprim_plan_has_groups(const gpuprim_plan *plan);
/* With those, every field but `edges` has the shape of the groups in front of its own.
 * A compute call then writes straight to `outs`, and leaves nothing for gpuprim_plan_finish. Arrays
 * that are given to updates are joined along their first axis, which must be a reduced one if there
 * are several. Flat data takes its shape from input.shape. The first call with a new kind of shape
 * compiles a kernel.
 *
 * This is gpuprim_plan_describe_field for such an array, whose data is not looked at. The field's
 * `axes` live until the next such call. */
gpuprim_status gpuprim_plan_describe_field_of(gpuprim_plan *plan, const char *name,
                                              const gpuprim_array *array, gpuprim_field *field);
/* gpuprim_plan_compute_array for many arrays in one launch. Each of `outs` gets that field of the
 * first array, then that of the second, and so on. `edges` is written once. */
gpuprim_status gpuprim_plan_compute_each(gpuprim_plan *plan, const gpuprim_array *arrays,
                                         size_t array_count, const char *const *names,
                                         void *const *outs, size_t field_count, void *stream);

/* Several arrays by the names that the config uses, in any order. Their shapes broadcast as in
 * NumPy. Each has the type of input.NAME.type, or else of input.type; x is [input]. Offsets are one
 * of them: a flat array without gaps, of i64 unless its section says otherwise. */
typedef struct gpuprim_inputs {
  size_t size;
  const char *const *names;
  const gpuprim_array *arrays;
  size_t count;
} gpuprim_inputs;

/* The calls for one array, for several. Offsets count through all updates, and only those of the
 * first are used; gpuprim_plan_finish refuses any that are wrong. So does a compute call on the
 * CPU. On a GPU it cannot without waiting: wrong offsets then give wrong results, but read and
 * write nothing outside the arrays. With `by`, a compute call needs `groups`, and an update waits
 * without it. */
gpuprim_status gpuprim_plan_update_inputs(gpuprim_plan *plan, const gpuprim_inputs *inputs,
                                          void *stream);
gpuprim_status gpuprim_plan_survey_inputs(gpuprim_plan *plan, const gpuprim_inputs *inputs,
                                          void *stream);
gpuprim_status gpuprim_plan_compute_inputs(gpuprim_plan *plan, const gpuprim_inputs *inputs,
                                           const char *const *names, void *const *outs,
                                           size_t field_count, void *stream);
gpuprim_status gpuprim_plan_describe_field_of_inputs(gpuprim_plan *plan, const char *name,
                                                     const gpuprim_inputs *inputs,
                                                     gpuprim_field *field);

/* The arrays of [select] and [scan] are fields too: a compute call writes them, aligned to their
 * elements, and a describe call tells their type and length. [select] writes no more than `limit`
 * of each, so that is the caller's capacity; gpuprim_plan_set can change it. `count` has all
 * matches.
 *
 * This makes later updates write those arrays, each after the one before, from `outs` on. A reset
 * or a compute call ends that. Other updates only add to the state. */
gpuprim_status gpuprim_plan_place_arrays(gpuprim_plan *plan, const char *const *names,
                                         void *const *outs, size_t array_count, void *stream);

/* For [custom]: queues its kernel on the caller's arrays, by the names of [arg.NAME]. Every buffer
 * needs one, dense and on the plan's device, with the `type` and the `count` that its section
 * states. One element on the host replaces a scalar's value. No file is read or saved. */
gpuprim_status gpuprim_plan_launch(gpuprim_plan *plan, const gpuprim_inputs *inputs, void *stream);

/* For [sobol], which has no state: writes `count` of its points, from number `first` after its
 * skip, as an array of their own in the plan's layout. Like an update, it is queued. */
gpuprim_status gpuprim_plan_generate(gpuprim_plan *plan, uint64_t first, uint64_t count, void *out,
                                     void *stream);

typedef struct gpuprim_run_options {
  size_t size;
  int verify;             /* also run the CPU reference, and compare */
  unsigned repeat;        /* keep the input on the device, and time this many runs with L2 cold */
  gpuprim_output *output; /* receives the result, or the arrays of [sobol], [select] and [scan] */
  const gpuprim_team *team;
  /* Called on this thread after each chunk, or more often. Where the elements are not counted
   * ahead, as in text, the bytes are those of the files. `total` is 0 if it is not known. If a job
   * must count them first, `bytes` starts again after that. */
  void (*progress)(void *context, uint64_t bytes, uint64_t total);
  void *progress_context;
  /* Without an output, the result has the arrays of [select] and [scan], and over 2^24 values are
   * refused. If this is not 0, it has only so many of them, flat. In a team only rank 0 has any. */
  uint64_t preview;
} gpuprim_run_options;

/* Resets, updates with the selected parts of `input`, and finishes. `options` may be NULL. So may
 * `input`, for [sobol], [integrate] and [custom]. GPUPRIM_MISMATCH comes with a result. */
gpuprim_status gpuprim_plan_run(gpuprim_plan *plan, gpuprim_input *input,
                                const gpuprim_run_options *options, gpuprim_result **result);

/* Is given the result of a part, which lives until it returns, and GPUPRIM_OK or GPUPRIM_MISMATCH.
 * If the part lacks the config's axes, it is given NULL and GPUPRIM_INVALID.
 * gpuprim_error_message() has the cause of either. Any status that it returns but GPUPRIM_OK ends
 * the run. */
typedef gpuprim_status gpuprim_receiver(void *context, size_t part, gpuprim_status status,
                                        const gpuprim_result *result);
/* Runs `count` parts from number `first` on, each to a result of its own, and many of them in one
 * launch. The plan must suit them all. Afterwards the last of them is selected. */
gpuprim_status gpuprim_plan_run_each(gpuprim_plan *plan, gpuprim_input *input, size_t first,
                                     size_t count, const gpuprim_run_options *options,
                                     gpuprim_receiver *receiver, void *context);

typedef struct gpuprim_kernel_info {
  size_t size;
  const char *name;
  int helper;          /* it only makes input, empties L2 or writes fields */
  const char *cache;   /* "hit", "miss" or "off" */
  const char *warning; /* what is amiss with the cache, or NULL */
  double compile_ms;
  int architecture; /* 90 for sm_90 */
  int cooperative;
  unsigned grid; /* the largest launched; 0 if none was */
  unsigned block;
  unsigned registers, stack_bytes, spill_store_bytes, spill_load_bytes;
  unsigned static_shared_bytes, dynamic_shared_bytes;
  const char *macros, *source, *ptx;
  const void *cubin;
  size_t cubin_bytes;                              /* 0 if the GPU is newer than NVRTC */
  const char *source_path, *ptx_path, *cubin_path; /* NULL if the cache is off */
  const char *const *headers;                      /* the files that a user's source included */
  size_t header_count;
} gpuprim_kernel_info;

size_t gpuprim_plan_kernel_count(const gpuprim_plan *plan);
gpuprim_status gpuprim_plan_get_kernel(const gpuprim_plan *plan, size_t index,
                                       gpuprim_kernel_info *info);
/* What the user should know about the config, such as a name that nothing uses: a line each, or "".
 * The plan's results repeat it. */
const char *gpuprim_plan_warning(const gpuprim_plan *plan);
/* The most device memory that the plan uses beside its state, for partial results. Nearly all of it
 * is borrowed from the device while a kernel runs, and shared with other plans. It is 0 for groups,
 * where it depends on the shape. */
uint64_t gpuprim_plan_workspace_bytes(const gpuprim_plan *plan);

/* A key of [kernel], as the plan's first kernel has it. A plan for the CPU has none. */
typedef struct gpuprim_setting_info {
  size_t size;
  const char *key;
  char value[GPUPRIM_NUMBER_BYTES];
  const char *origin; /* "config" (its file), "set", "tuned" or "default" */
} gpuprim_setting_info;

size_t gpuprim_plan_setting_count(const gpuprim_plan *plan);
gpuprim_status gpuprim_plan_get_setting(const gpuprim_plan *plan, size_t index,
                                        gpuprim_setting_info *info);

/* ---- Search: candidate settings for a config, and trying them ----
 *
 * A candidate may fault, which spoils CUDA for its process, or never end. So gpuprim-tune tries
 * them in a process that it can replace. */

typedef struct gpuprim_search gpuprim_search;

/* The candidates of [search], or else the primitive's own. Candidate 0 is the config as it stands.
 * `paths` are as for gpuprim_input_open. This does not start CUDA. */
gpuprim_status gpuprim_search_create(gpuprim_search **search, const gpuprim_config *config,
                                     const char *const *paths, size_t path_count,
                                     const gpuprim_device_info *device);
gpuprim_status gpuprim_search_destroy(gpuprim_search *search);

/* As the same members of gpuprim_result_info. */
typedef struct gpuprim_search_info {
  size_t size;
  const char *warning;
  const char *const *files;
  size_t file_count;
  const char *generated;
} gpuprim_search_info;

gpuprim_status gpuprim_search_get_info(const gpuprim_search *search, gpuprim_search_info *info);

typedef struct gpuprim_candidate_info {
  size_t size;
  size_t key_count;
  const char *const *keys, *const *values; /* the keys are "section.key", and alike for all */
  const unsigned *ranks;                   /* of each value among those of its key */
  size_t same_code_as;                     /* the first candidate that compiles alike */
} gpuprim_candidate_info;

size_t gpuprim_search_count(const gpuprim_search *search);
gpuprim_status gpuprim_search_get(const gpuprim_search *search, size_t candidate,
                                  gpuprim_candidate_info *info);
/* Fills the cache for a candidate, without a GPU. */
gpuprim_status gpuprim_search_compile(const gpuprim_search *search, size_t candidate);
/* Puts the input on the device, which must outlive the search, and finds the right answer. */
gpuprim_status gpuprim_search_prepare(gpuprim_search *search, gpuprim_device *device);

typedef struct gpuprim_trial {
  size_t size;
  double kernel_us;  /* a median, with L2 cold */
  double ceiling_us; /* of only reading or only writing as many bytes; 0 if there are none */
  unsigned registers, spill_bytes;
  const char *judge; /* what it was checked against: "cpu", "expect", "start" or "default" */
} gpuprim_trial;

/* Checks and times a candidate. GPUPRIM_MISMATCH: it is wrong. GPUPRIM_INVALID: it does not compile
 * or fit. GPUPRIM_FAILED: it faulted, or the machine did. */
gpuprim_status gpuprim_search_try(gpuprim_search *search, size_t candidate, gpuprim_trial *trial);
/* Changes the searched values in the config's file, all at once, and nothing else. */
gpuprim_status gpuprim_search_write(const gpuprim_search *search, size_t candidate);
/* Makes the candidate what `auto` means for such work on this device. Does nothing for [custom],
 * and then sets `*path` to NULL; otherwise that is the record's file. */
gpuprim_status gpuprim_search_remember(gpuprim_search *search, size_t candidate, const char **path);

/* ---- Cache: the entries as they were when it was opened, the most recently used first ---- */

typedef struct gpuprim_cache gpuprim_cache;

gpuprim_status gpuprim_cache_open(gpuprim_cache **cache);
void gpuprim_cache_close(gpuprim_cache *cache);

typedef struct gpuprim_cache_info {
  size_t size;
  const char *path;
  size_t entry_count;
  uint64_t bytes, limit_bytes;
  const char *const *records; /* the files of tuning records */
  size_t record_count;
} gpuprim_cache_info;

/* Its strings live until the next call on the cache. */
typedef struct gpuprim_entry_info {
  size_t size;
  const char *key, *kernel;
  int architecture;
  uint64_t bytes;
  int64_t last_use; /* in seconds since 1970 */
  int is_whole;     /* every file is there, and matches its checksum */
  const char *macros, *manifest;
  const char *source_path, *ptx_path, *cubin_path;
} gpuprim_entry_info;

gpuprim_status gpuprim_cache_get_info(const gpuprim_cache *cache, gpuprim_cache_info *info);
gpuprim_status gpuprim_cache_get_entry(gpuprim_cache *cache, size_t index,
                                       gpuprim_entry_info *info);
gpuprim_status gpuprim_cache_remove_entry(gpuprim_cache *cache, size_t index);
gpuprim_status gpuprim_cache_remove_records(gpuprim_cache *cache);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
