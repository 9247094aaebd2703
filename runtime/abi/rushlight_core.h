/* Rushlight's C interface.
 *
 * Ownership. Handles are opaque and reference-counted. A function borrows the handles that it is
 * given. The caller owns each handle that comes back through a pointer argument, and gives it up
 * with the matching release function. A release function accepts NULL and works from any thread.
 *
 * Errors. A function that can fail returns a rush_error, or NULL for success. After a failure its
 * results are untouched. Nothing throws, aborts or exits.
 *
 * Threads. Any number of threads may read a tensor at once. A write needs the tensor to itself.
 * There is no thread-local state: grad mode travels in the rush_context of each call.
 */
#ifndef RUSHLIGHT_CORE_H
#define RUSHLIGHT_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RUSH_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Handles ---- */

typedef struct rush_error rush_error;
typedef struct rush_tensor rush_tensor;
typedef struct rush_generator rush_generator;
typedef struct rush_node rush_node;
typedef struct rush_value rush_value;
typedef struct rush_op rush_op;

/* Frees what a callback's `user_data` points to. It may run on any thread. */
typedef void (*rush_destructor)(void* user_data);

/* ---- Version ---- */

enum { RUSH_ABI_VERSION = 1, RUSH_MAX_RANK = 64 };

/* The RUSH_ABI_VERSION of the loaded library. */
RUSH_API int32_t rush_abi_version(void);
/* The library's release, such as "0.1.0". */
RUSH_API const char* rush_version(void);

/* ---- Errors ---- */

/* Each kind matches the exception that PyTorch raises for such a cause. */
typedef int32_t rush_error_kind;
enum {
  RUSH_RUNTIME_ERROR = 1,
  RUSH_VALUE_ERROR = 2,
  RUSH_TYPE_ERROR = 3,
  RUSH_INDEX_ERROR = 4,
  RUSH_NOT_IMPLEMENTED_ERROR = 5,
  RUSH_OUT_OF_MEMORY_ERROR = 6,
  RUSH_LINALG_ERROR = 7,
  RUSH_IO_ERROR = 8,
  RUSH_OVERFLOW_ERROR = 9,
  RUSH_CHECKPOINT_ERROR = 10 /* A file is damaged, or holds what cannot be loaded. */
};

/* Makes an error for a callback to return. The call that ran the callback returns this same
 * object, so `user_data` can carry the host's own exception. `destroy` may be NULL. */
RUSH_API rush_error* rush_error_new(rush_error_kind kind, const char* message, void* user_data,
                                    rush_destructor destroy);
RUSH_API rush_error_kind rush_error_get_kind(const rush_error* error);
/* UTF-8, "op: cause". Valid until the error is released. */
RUSH_API const char* rush_error_message(const rush_error* error);
RUSH_API void* rush_error_user_data(const rush_error* error);
RUSH_API void rush_error_release(rush_error* error);

/* ---- Argument types ---- */

/* The codes are PyTorch's. */
typedef int8_t rush_dtype;
enum {
  RUSH_DTYPE_NONE = -1,
  RUSH_UINT8 = 0,
  RUSH_INT8 = 1,
  RUSH_INT16 = 2,
  RUSH_INT32 = 3,
  RUSH_INT64 = 4,
  RUSH_FLOAT16 = 5,
  RUSH_FLOAT32 = 6,
  RUSH_FLOAT64 = 7,
  RUSH_COMPLEX64 = 9,
  RUSH_COMPLEX128 = 10,
  RUSH_BOOL = 11,
  RUSH_BFLOAT16 = 15
};

/* "float32", or NULL if `dtype` is not one of the twelve. */
RUSH_API const char* rush_dtype_name(rush_dtype dtype);
/* Bytes per element, or 0 if `dtype` is not one of the twelve. */
RUSH_API int64_t rush_dtype_size(rush_dtype dtype);
/* The dtype of an op on both, or RUSH_DTYPE_NONE if either is not one of the twelve. */
RUSH_API rush_dtype rush_dtype_promote(rush_dtype first, rush_dtype second);

typedef int8_t rush_layout;
enum { RUSH_LAYOUT_NONE = -1, RUSH_STRIDED = 0 };

typedef int8_t rush_memory_format;
enum {
  RUSH_MEMORY_FORMAT_NONE = -1,
  RUSH_CONTIGUOUS_FORMAT = 0,
  RUSH_PRESERVE_FORMAT = 1,
  RUSH_CHANNELS_LAST = 2,
  RUSH_CHANNELS_LAST_3D = 3
};

enum { RUSH_DEVICE_NONE = -1, RUSH_CPU = 0, RUSH_CUDA = 1 };
typedef struct rush_device {
  int8_t type;
  int8_t index; /* -1 when the device has none. */
} rush_device;

/* Reads "cpu", "cuda" or "cuda:1". */
RUSH_API rush_error* rush_device_parse(const char* text, rush_device* device);
/* "cpu" or "cuda", or NULL for an unknown type. */
RUSH_API const char* rush_device_type_name(int8_t type);
RUSH_API int32_t rush_device_count(int8_t type);

/* A number that remembers its kind. All zeros is "none", for an optional argument. */
enum {
  RUSH_SCALAR_NONE = 0,
  RUSH_SCALAR_BOOL = 1,   /* In `integer`. */
  RUSH_SCALAR_INT = 2,    /* In `integer`. */
  RUSH_SCALAR_FLOAT = 3,  /* In `real`. */
  RUSH_SCALAR_COMPLEX = 4 /* In `real` and `imag`. */
};
typedef struct rush_scalar {
  int32_t kind;
  int64_t integer;
  double real;
  double imag;
} rush_scalar;

RUSH_API rush_scalar rush_scalar_bool(bool value);
RUSH_API rush_scalar rush_scalar_int(int64_t value);
RUSH_API rush_scalar rush_scalar_float(double value);
RUSH_API rush_scalar rush_scalar_complex(double real, double imag);

typedef struct rush_optional_int {
  bool present;
  int64_t value;
} rush_optional_int;
typedef struct rush_optional_float {
  bool present;
  double value;
} rush_optional_float;
typedef struct rush_optional_bool {
  bool present;
  bool value;
} rush_optional_bool;

/* Borrowed lists. An optional list that is absent has the size RUSH_ABSENT. */
enum { RUSH_ABSENT = -1 };
typedef struct rush_ints {
  const int64_t* data;
  int64_t size;
} rush_ints;
typedef struct rush_tensors {
  rush_tensor* const* data;
  int64_t size;
} rush_tensors;

/* A list that a call returns. The caller owns each tensor, and the array, which rush_free frees. */
typedef struct rush_tensor_list {
  rush_tensor** data;
  int64_t size;
} rush_tensor_list;

/* Frees a returned array or string. */
RUSH_API void rush_free(void* memory);

/* ---- Context ---- */

/* Sees each outermost op of a call, those of a backward pass included. `arguments` and `results`
 * are borrowed tuples; `results` is NULL if the op failed. Either callback may be NULL. */
typedef struct rush_observer {
  rush_error* (*before)(void* user_data, const rush_op* op, const rush_value* arguments);
  rush_error* (*after)(void* user_data, const rush_op* op, const rush_value* arguments,
                       const rush_value* results);
  void* user_data;
  /* If set, each step of a backward pass or of a model runs as it would unobserved, between a call
   * with its name and a call with NULL. The other two callbacks then do not see its ops. */
  void (*step)(void* user_data, const char* name);
} rush_observer;

/* What a call needs to know of its caller. A NULL context, or all zeros, gives the defaults. */
typedef struct rush_context {
  bool no_grad;                  /* Record nothing for backward. */
  bool inference;                /* Make inference tensors, which autograd refuses to save. */
  rush_generator* generator;     /* Replaces the default generator. */
  void* stream;                  /* A rush_cuda_stream, or NULL for the default. */
  const rush_observer* observer; /* For tracing and profiling. */
} rush_context;

/* ---- Process-wide settings ---- */

RUSH_API rush_dtype rush_get_default_dtype(void);
RUSH_API rush_error* rush_set_default_dtype(rush_dtype dtype);
RUSH_API int32_t rush_get_num_threads(void);
RUSH_API rush_error* rush_set_num_threads(int32_t count);
/* The instruction set of the kernels in use: "baseline", "avx2" or "avx512". Fails, as every op
 * then does, if the variable RUSHLIGHT_ISA names one that this processor cannot run. */
RUSH_API rush_error* rush_instruction_set(const char** name);

typedef struct rush_memory_stats {
  int64_t live_bytes;   /* In tensors on any device, leaving out small ones on the CPU. */
  int64_t cached_bytes; /* Freed, and kept for reuse. */
} rush_memory_stats;
RUSH_API rush_memory_stats rush_get_memory_stats(void);
/* Returns the cached memory to the system. */
RUSH_API void rush_empty_cache(void);

/* ---- Tensors ---- */

RUSH_API void rush_tensor_retain(rush_tensor* tensor);
RUSH_API void rush_tensor_release(rush_tensor* tensor);

/* Copies row-major elements from `data`, which must hold exactly `byte_count` bytes. */
RUSH_API rush_error* rush_tensor_from_data(const void* data, int64_t byte_count, rush_dtype dtype,
                                           rush_ints sizes, rush_tensor** result);
/* Shares the caller's memory. `strides` counts elements, and is absent for row-major order. After
 * success, `destroy` (which may be NULL) runs once when no tensor uses the memory any more. */
RUSH_API rush_error* rush_tensor_from_blob(void* data, rush_dtype dtype, rush_ints sizes,
                                           rush_ints strides, void* user_data,
                                           rush_destructor destroy, rush_tensor** result);
/* A plain number as an operand: a 0-dimensional tensor that promotes as a Python number does. */
RUSH_API rush_error* rush_tensor_from_number(rush_scalar value, rush_tensor** result);
/* Copies the elements out in row-major order, converted to `dtype`. */
RUSH_API rush_error* rush_tensor_copy_to(rush_tensor* tensor, rush_dtype dtype, void* data,
                                         int64_t byte_count);

typedef struct rush_tensor_info {
  void* data;             /* The first element, with no conjugation or negation applied. */
  const int64_t* sizes;   /* Valid until the tensor is reshaped in place or released. */
  const int64_t* strides; /* In elements. */
  int64_t rank;
  int64_t numel;
  int64_t storage_offset;
  int64_t version; /* Counts in-place writes. */
  rush_dtype dtype;
  rush_device device;
  bool is_contiguous;
  bool is_conj;
  bool is_neg;
  bool is_inference;
  bool requires_grad;
  bool is_leaf;
  bool retains_grad;
  bool is_resizable; /* False if its storage is shared with another library. */
} rush_tensor_info;
RUSH_API rush_error* rush_tensor_get_info(rush_tensor* tensor, rush_tensor_info* info);

/* The whole storage as a 1-dimensional uint8 tensor that shares it. */
RUSH_API rush_error* rush_tensor_storage(rush_tensor* tensor, rush_tensor** result);
/* Refuses all later resizing of the storage. Call it before keeping `data` for long. */
RUSH_API rush_error* rush_tensor_fix_storage(rush_tensor* tensor);

/* The text that PyTorch prints for the tensor. Free it with rush_free. */
RUSH_API rush_error* rush_tensor_format(rush_tensor* tensor, char** text);
typedef struct rush_print_options {
  int32_t precision;
  int32_t edge_items;
  int32_t line_width;
  int64_t threshold;
  rush_optional_bool scientific;
} rush_print_options;
RUSH_API rush_print_options rush_get_print_options(void);
RUSH_API rush_error* rush_set_print_options(rush_print_options options);

/* One slot, in which a binding keeps its own object for the tensor. If `destroy` is not NULL it
 * runs when the tensor dies. Setting the slot again does not run the earlier destructor. */
RUSH_API void rush_tensor_set_host(rush_tensor* tensor, void* host, rush_destructor destroy);
RUSH_API void* rush_tensor_get_host(const rush_tensor* tensor);
RUSH_API int64_t rush_tensor_use_count(const rush_tensor* tensor);

/* For a cycle collector. Calls `visit` with each hook's or custom function's `user_data`, and each
 * other tensor's host object, that only `tensor` keeps alive. `destroy` is the destructor that came
 * with the object. Returns the first nonzero result of `visit`, or 0. No other thread may use the
 * tensor's autograd graph during the call. */
typedef int (*rush_host_visitor)(void* object, rush_destructor destroy, void* state);
RUSH_API int rush_tensor_traverse(const rush_tensor* tensor, rush_host_visitor visit, void* state);

/* DLPack. `managed` is a DLManagedTensorVersioned if `versioned`, else a DLManagedTensor. A
 * successful import takes it over; an export is the caller's, to end with its deleter.
 * Memory that is flagged read-only is copied, and its deleter runs before the import returns. */
RUSH_API rush_error* rush_tensor_from_dlpack(void* managed, bool versioned, rush_tensor** result);
RUSH_API rush_error* rush_tensor_to_dlpack(rush_tensor* tensor, bool versioned, void** managed);

/* ---- CUDA. `device` is a device's index. ----
 *
 * An op on a card returns once its work is on a stream: the context's if that is on the same card,
 * and otherwise the card's default one. The device "cuda" means that of the context's stream, or 0.
 * A function that reads elements and takes no context waits for all streams. */

typedef struct rush_cuda_stream rush_cuda_stream;
typedef struct rush_cuda_event rush_cuda_event;

/* Names a folder that may hold NVIDIA's packages from PyPI, such as Python's site-packages. */
RUSH_API rush_error* rush_cuda_add_package_folder(const char* folder);

typedef struct rush_cuda_info {
  const char* name; /* Never freed. */
  int32_t major;    /* Of the compute capability. */
  int32_t minor;
  int32_t processors;
  int64_t total_bytes;
  int64_t free_bytes;
} rush_cuda_info;
RUSH_API rush_error* rush_cuda_get_info(int32_t device, rush_cuda_info* info);
/* Waits for all of its streams. */
RUSH_API rush_error* rush_cuda_synchronize(int32_t device);

typedef struct rush_cuda_memory {
  int64_t allocated; /* Bytes in tensors. */
  int64_t peak_allocated;
  int64_t reserved; /* Those, and the bytes that are kept for reuse. */
  int64_t peak_reserved;
} rush_cuda_memory;
RUSH_API rush_error* rush_cuda_get_memory(int32_t device, rush_cuda_memory* memory);
RUSH_API rush_error* rush_cuda_reset_peaks(int32_t device);
/* Returns the cached memory of every card, and cached pinned memory, to the driver. */
RUSH_API rush_error* rush_cuda_empty_cache(void);

/* Streams are never released. A card has a default one, and 32 others that are given in turn. */
RUSH_API rush_error* rush_cuda_get_stream(int32_t device, bool is_default,
                                          rush_cuda_stream** stream);
/* Its CUstream. */
RUSH_API void* rush_cuda_stream_handle(const rush_cuda_stream* stream);
RUSH_API rush_error* rush_cuda_stream_query(rush_cuda_stream* stream, bool* is_idle);

/* A new event, which passes when the stream has done the work that it has now. */
RUSH_API rush_error* rush_cuda_event_record(rush_cuda_stream* stream, bool keeps_time,
                                            rush_cuda_event** event);
RUSH_API void rush_cuda_event_release(rush_cuda_event* event);
RUSH_API rush_error* rush_cuda_event_query(const rush_cuda_event* event, bool* has_passed);
RUSH_API rush_error* rush_cuda_event_synchronize(const rush_cuda_event* event);
/* Makes the later work of a CUstream on `device`, which may be another library's, wait for it. */
RUSH_API rush_error* rush_cuda_event_hold_back(const rush_cuda_event* event, int32_t device,
                                               void* stream_handle);
/* Both must keep time, and have passed. */
RUSH_API rush_error* rush_cuda_event_elapsed(const rush_cuda_event* start,
                                             const rush_cuda_event* end, double* milliseconds);

/* Says that a stream other than the one that made the tensor uses it. Its memory is then not
 * reused until that stream has done the work that it has when the tensor dies. */
RUSH_API rush_error* rush_cuda_record_stream(rush_tensor* tensor, rush_cuda_stream* stream);
RUSH_API bool rush_cuda_is_pinned(const rush_tensor* tensor);

/* ---- Subscripts, as in Python's x[1, 2:5, None, ..., mask] ---- */

enum {
  RUSH_SUBSCRIPT_INTEGER = 0, /* In `integer`. */
  RUSH_SUBSCRIPT_SLICE = 1,   /* In `start`, `stop` and `step`. */
  RUSH_SUBSCRIPT_NEW_AXIS = 2,
  RUSH_SUBSCRIPT_ELLIPSIS = 3,
  RUSH_SUBSCRIPT_BOOL = 4,  /* In `integer`. */
  RUSH_SUBSCRIPT_TENSOR = 5 /* In `tensor`. */
};
typedef struct rush_subscript {
  int32_t kind;
  int64_t integer;
  rush_optional_int start;
  rush_optional_int stop;
  rush_optional_int step;
  rush_tensor* tensor;
} rush_subscript;

RUSH_API rush_error* rush_tensor_get_item(const rush_context* context, rush_tensor* tensor,
                                          const rush_subscript* subscripts, int64_t count,
                                          rush_tensor** result);
RUSH_API rush_error* rush_tensor_set_item(const rush_context* context, rush_tensor* tensor,
                                          const rush_subscript* subscripts, int64_t count,
                                          rush_tensor* value);

/* ---- Autograd ---- */

RUSH_API rush_error* rush_tensor_set_requires_grad(rush_tensor* tensor, bool requires_grad);
/* `*grad` is NULL if there is none. */
RUSH_API rush_error* rush_tensor_get_grad(rush_tensor* tensor, rush_tensor** grad);
/* A NULL `grad` clears it. */
RUSH_API rush_error* rush_tensor_set_grad(rush_tensor* tensor, rush_tensor* grad);
/* Keeps the gradient of a tensor that is not a leaf. */
RUSH_API rush_error* rush_tensor_retain_grad(rush_tensor* tensor);
/* The tensor that this is a view of, or NULL. */
RUSH_API rush_error* rush_tensor_get_base(rush_tensor* tensor, rush_tensor** base);
/* PyTorch's `.data`: the same elements, with no history and a version counter of their own. */
RUSH_API rush_error* rush_tensor_get_data(rush_tensor* tensor, rush_tensor** result);
/* Makes `tensor` use the storage, shape and dtype of `data`, and keep its place in autograd. */
RUSH_API rush_error* rush_tensor_set_data(rush_tensor* tensor, rush_tensor* data);
/* Cuts the tensor from its history, in place. */
RUSH_API rush_error* rush_tensor_detach_in_place(rush_tensor* tensor);

typedef struct rush_backward_options {
  bool retain_graph;
  bool create_graph;
  bool allow_unused; /* For rush_grad: an input that no output depends on gets NULL. */
} rush_backward_options;

/* Adds to the gradient of each leaf, or only of `inputs` if that is not empty. `output_grads` is
 * empty, or has an entry per output; a NULL entry seeds a one-element output with 1. */
RUSH_API rush_error* rush_backward(const rush_context* context, rush_tensors outputs,
                                   rush_tensors output_grads, rush_tensors inputs,
                                   rush_backward_options options);
/* Fills `input_grads`, an array of `inputs.size` handles, and changes no tensor's gradient. */
RUSH_API rush_error* rush_grad(const rush_context* context, rush_tensors outputs,
                               rush_tensors output_grads, rush_tensors inputs,
                               rush_backward_options options, rush_tensor** input_grads);

/* As rush_backward for one output. If the pass frees saved tensors, so that it cannot be repeated,
 * `output` also releases its graph. It keeps requiring gradients, and a later pass fails if it
 * would continue from `output` to an older tensor. */
RUSH_API rush_error* rush_backward_and_release(const rush_context* context, rush_tensor* output,
                                               rush_tensor* output_grad,
                                               rush_backward_options options);

/* Runs when the tensor's gradient is known. It may set `*replacement` to an owned handle. */
typedef rush_error* (*rush_hook)(void* user_data, const rush_context* context, rush_tensor* grad,
                                 rush_tensor** replacement);
/* After success, `destroy` runs once when the hook is removed or its tensor's history dies. */
RUSH_API rush_error* rush_tensor_add_hook(rush_tensor* tensor, rush_hook hook, void* user_data,
                                          rush_destructor destroy, int64_t* hook_id);
/* A hook can outlive its tensor, so the id alone finds it. */
RUSH_API rush_error* rush_remove_hook(int64_t hook_id);

/* The backward step of a custom function. `output_grads` has an entry per output, NULL where no
 * gradient arrived. It sets `input_grads[i]` to an owned handle, or leaves it NULL. */
typedef rush_error* (*rush_custom_backward)(void* user_data, const rush_context* context,
                                            rush_tensors saved, rush_tensors output_grads,
                                            const bool* needs_input_grad,
                                            rush_tensor** input_grads);
typedef struct rush_custom_function {
  const char* name;
  rush_tensors inputs;  /* NULL entries stand for arguments that are not tensors. */
  rush_tensors outputs; /* Computed with no_grad. NULL entries are passed over. */
  rush_tensors saved;   /* Given back to `backward`, if not changed in place before then. */
  rush_tensors dirty;   /* The inputs that the forward step changed in place. */
  rush_tensors non_differentiable;
  rush_custom_backward backward;
  void* user_data;
  rush_destructor destroy; /* Runs exactly once, even if recording fails. */
} rush_custom_function;
/* Joins a forward step that has run to the graph. Fills `results`, an array of `outputs.size`
 * handles, with the tensors to use from here on. */
RUSH_API rush_error* rush_record_function(const rush_context* context,
                                          const rush_custom_function* function,
                                          rush_tensor** results);

/* `*node` is NULL for a leaf. */
RUSH_API rush_error* rush_tensor_get_grad_fn(rush_tensor* tensor, rush_node** node);
RUSH_API const char* rush_node_name(const rush_node* node);
RUSH_API int64_t rush_node_input_count(const rush_node* node);
/* Where the gradient of input `index` goes. `*next` is NULL if it needs none. */
RUSH_API rush_error* rush_node_next(const rush_node* node, int64_t index, rush_node** next,
                                    int64_t* output_index);
RUSH_API void rush_node_release(rush_node* node);
/* How many autograd nodes exist. rush_get_memory_stats leaves them out. */
RUSH_API int64_t rush_get_live_node_count(void);

/* ---- Random generators. NULL stands for the default generator. ---- */

RUSH_API rush_error* rush_generator_new(rush_generator** result);
RUSH_API void rush_generator_release(rush_generator* generator);
RUSH_API void rush_generator_manual_seed(rush_generator* generator, uint64_t seed);
/* Seeds from the system's entropy. */
RUSH_API rush_error* rush_generator_seed(rush_generator* generator, uint64_t* seed);
RUSH_API uint64_t rush_generator_initial_seed(rush_generator* generator);
/* The state is a uint8 tensor, in PyTorch's layout. */
RUSH_API rush_error* rush_generator_get_state(rush_generator* generator, rush_tensor** state);
RUSH_API rush_error* rush_generator_set_state(rush_generator* generator, rush_tensor* state);

/* ---- Tagged values ---- */

typedef int32_t rush_value_kind;
enum {
  RUSH_VALUE_NONE = 0,
  RUSH_VALUE_BOOL = 1,
  RUSH_VALUE_INT = 2,
  RUSH_VALUE_FLOAT = 3,
  RUSH_VALUE_COMPLEX = 4,
  RUSH_VALUE_TENSOR = 5,
  RUSH_VALUE_STRING = 6,
  RUSH_VALUE_BYTES = 7,
  RUSH_VALUE_DTYPE = 8,
  RUSH_VALUE_DEVICE = 9,
  RUSH_VALUE_GENERATOR = 10,
  RUSH_VALUE_LIST = 11,
  RUSH_VALUE_TUPLE = 12,
  RUSH_VALUE_DICT = 13 /* Its items alternate: key, value, key, value. */
};

/* What a value holds: the field that its kind names. All of it is borrowed. */
typedef struct rush_value_info {
  rush_value_kind kind;
  rush_scalar scalar;
  rush_tensor* tensor;
  rush_generator* generator;
  rush_dtype dtype;
  rush_device device;
  const char* bytes;        /* A string or bytes, of length `size`. */
  rush_value* const* items; /* A list, tuple or dict, of `size` items. */
  int64_t size;
} rush_value_info;

/* Values never change. A new one copies the bytes and retains the handles in `info`. */
RUSH_API rush_error* rush_value_new(const rush_value_info* info, rush_value** result);
RUSH_API rush_error* rush_value_get_info(const rush_value* value, rush_value_info* info);
RUSH_API void rush_value_retain(rush_value* value);
RUSH_API void rush_value_release(rush_value* value);

/* Python's classes that refine a kind. A program that ignores them sees the kind alone. */
typedef int32_t rush_value_class;
enum {
  RUSH_CLASS_PLAIN = 0,
  RUSH_CLASS_ORDERED_DICT = 1, /* A dict. */
  RUSH_CLASS_COUNTER = 2,      /* A dict. */
  RUSH_CLASS_SIZE = 3,         /* A tuple of ints. */
  RUSH_CLASS_SET = 4,          /* A list. */
  RUSH_CLASS_FROZEN_SET = 5,   /* A list. */
  RUSH_CLASS_BYTE_ARRAY = 6,   /* Bytes. */
  RUSH_CLASS_BIG_INT = 7,      /* Bytes: an int beyond int64, in little-endian two's complement. */
  RUSH_CLASS_LAYOUT = 8,       /* An int. */
  RUSH_CLASS_PARAMETER = 9,    /* A tensor. */
  RUSH_CLASS_STORAGE = 10,     /* A tensor that stands for its whole storage. */
  RUSH_CLASS_MODULE = 11,      /* A dict: the members of a module from libtorch's torch::save. */
  /* Any kind: the data of a NumPy or standard-library object, such as an array or a path. Its
   * attributes name the Python class as "class", and hold what saving it again needs. */
  RUSH_CLASS_OBJECT = 12
};
/* `*attributes` is a borrowed dict with strings for keys, or NULL. It holds a state dict's
 * `_metadata`, a tensor's Python attributes, or the metadata of a safetensors file. */
RUSH_API rush_error* rush_value_get_class(const rush_value* value, rush_value_class* value_class,
                                          rush_value** attributes);
/* A copy of `value` with that class. Only dicts and tensors take `attributes`, which may be NULL.
 */
RUSH_API rush_error* rush_value_with_class(const rush_value* value, rush_value_class value_class,
                                           rush_value* attributes, rush_value** result);

/* ---- Checkpoints. The message of a RUSH_IO_ERROR from the system ends in "(errno N)". ---- */

/* How deeply a checkpoint's values may nest, and how many there may be, counting a shared one each
 * time that it appears. No value contains itself. */
enum { RUSH_MAX_CHECKPOINT_DEPTH = 256, RUSH_MAX_CHECKPOINT_VALUES = 100000000 };

typedef int32_t rush_checkpoint_format;
enum {
  RUSH_FORMAT_TORCH = 0,        /* The zip archive of torch.save. */
  RUSH_FORMAT_TORCH_LEGACY = 1, /* What torch.save wrote before PyTorch 1.6. */
  RUSH_FORMAT_SAFETENSORS = 2   /* Of a dict from strings to tensors. */
};

/* Replaces the file in one step, so that a save that fails leaves the earlier file whole. */
RUSH_API rush_error* rush_save(const rush_value* value, rush_checkpoint_format format,
                               const char* path);
/* Free `*data` with rush_free. */
RUSH_API rush_error* rush_save_bytes(const rush_value* value, rush_checkpoint_format format,
                                     void** data, int64_t* size);
/* Appends all `size` bytes. */
typedef rush_error* (*rush_write)(void* user_data, const void* data, int64_t size);
RUSH_API rush_error* rush_save_stream(const rush_value* value, rush_checkpoint_format format,
                                      rush_write write, void* user_data);

/* NULL, or all zeros, puts each tensor on the device that it was saved from. */
typedef struct rush_load_options {
  const char* map_location; /* A device for every tensor, such as "cpu". */
  /* Sees each storage, as a uint8 tensor on the CPU, and the device that it was saved from. It may
   * set `*replacement` to an owned tensor, whose storage of the same size is then used. */
  rush_error* (*relocate)(void* user_data, rush_tensor* storage, const char* location,
                          rush_tensor** replacement);
  void* user_data;
  /* For rush_load: map the file copy-on-write, and check no tensor's CRC. The file must not be
   * changed in place while its tensors live. */
  bool mmap;
  bool only_safetensors; /* Refuse the other formats. */
} rush_load_options;

/* These tell the format from the contents, and never run code from them. An archive of one tensor
 * from libtorch's torch::save gives that tensor. */
RUSH_API rush_error* rush_load(const char* path, const rush_load_options* options,
                               rush_value** result);
/* `*end`, if `end` is not NULL, is where the checkpoint stops. Only the legacy format can stop
 * before `size`. */
RUSH_API rush_error* rush_load_bytes(const void* data, int64_t size,
                                     const rush_load_options* options, int64_t* end,
                                     rush_value** result);
/* Fills `data` with all `size` bytes at `offset`. It runs on the calling thread. */
typedef rush_error* (*rush_read)(void* user_data, int64_t offset, void* data, int64_t size);
RUSH_API rush_error* rush_load_stream(rush_read read, void* user_data, int64_t size,
                                      const rush_load_options* options, int64_t* end,
                                      rush_value** result);

/* ---- Calling by name ---- */

/* Finds an op by its ATen name, such as "add.Tensor" or "add_.Tensor". Ops are never released. */
RUSH_API rush_error* rush_op_find(const char* name, const rush_op** op);
RUSH_API int64_t rush_op_count(void);
/* NULL if `index` is out of range. */
RUSH_API const rush_op* rush_op_at(int64_t index);
RUSH_API const char* rush_op_name(const rush_op* op);
RUSH_API const char* rush_op_schema(const rush_op* op);
/* `arguments` follows the schema's order. A NULL or missing entry takes its default. A layout or
 * memory format is an int. Several results come back as a tuple. */
RUSH_API rush_error* rush_op_call(const rush_context* context, const rush_op* op,
                                  rush_value* const* arguments, int64_t count, rush_value** result);

/* ---- Models from torch.export.save ---- */

/* Any number of threads can run one model. What changes it waits for the runs under way. */
typedef struct rush_model rush_model;

/* Copies the weights into memory, so the file may change afterwards.
 * A `device` of type RUSH_DEVICE_NONE keeps the devices that the file names. Never runs code from
 * the file. If ops are missing, the error lists them all. */
RUSH_API rush_error* rush_model_load(const char* path, rush_device device, rush_model** result);
/* As rush_model_load, but maps the weights copy-on-write. Writing into the file while they live
 * changes the model, and truncating it ends the process. */
RUSH_API rush_error* rush_model_load_mapped(const char* path, rush_device device,
                                            rush_model** result);
RUSH_API rush_error* rush_model_load_bytes(const void* data, int64_t size, rush_device device,
                                           rush_model** result);
RUSH_API void rush_model_retain(rush_model* model);
RUSH_API void rush_model_release(rush_model* model);
/* `positional` is a tuple or list, and `named` a dict or NULL. Any input can be given either way. A
 * run that records no gradients is fused, and uses folded and packed weights. */
RUSH_API rush_error* rush_model_run(const rush_context* context, rush_model* model,
                                    const rush_value* positional, const rush_value* named,
                                    rush_value** result);
RUSH_API rush_error* rush_model_save(const rush_model* model, const char* path);
/* Free `*data` with rush_free. */
RUSH_API rush_error* rush_model_save_bytes(const rush_model* model, void** data, int64_t* size);
/* Its inputs, outputs and sizes. Free `*text` with rush_free. */
RUSH_API rush_error* rush_model_describe(const rush_model* model, char** text);
/* The same for a file, with whatever keeps it from loading. */
RUSH_API rush_error* rush_model_inspect(const char* path, char** text);
/* A dict of the model's own parameters, of class RUSH_CLASS_PARAMETER, and buffers. */
RUSH_API rush_error* rush_model_get_state(const rush_model* model, rush_value** result);
/* Makes the model use `tensor` for that parameter or buffer. */
RUSH_API rush_error* rush_model_set_tensor(rush_model* model, const char* name,
                                           rush_tensor* tensor);
RUSH_API rush_error* rush_model_is_training(const rush_model* model, bool* mode);
/* Sets the flags of dropout and batch norm. Fails if the export lost them. */
RUSH_API rush_error* rush_model_set_training(rush_model* model, bool mode);
/* Converts its tensors, and the devices and floating-point dtypes in its graph. Either may be none.
 */
RUSH_API rush_error* rush_model_to(rush_model* model, rush_device device, rush_dtype dtype);

/* Makes a model of the ops that run, on one thread, with its observer in their context. `state` is
 * as from rush_model_get_state, and `inputs` is a dict of the example inputs by name. */
typedef struct rush_tracer rush_tracer;
RUSH_API rush_error* rush_tracer_new(const rush_value* state, rush_value* inputs,
                                     rush_tracer** result);
RUSH_API const rush_observer* rush_tracer_observer(const rush_tracer* tracer);
RUSH_API rush_error* rush_tracer_finish(rush_tracer* tracer, rush_value* outputs,
                                        rush_model** result);
RUSH_API void rush_tracer_release(rush_tracer* tracer);

/* The traced module's training mode, or an absent value if no op depends on a mode. Without this
 * call, the model infers its mode from its ops. */
RUSH_API rush_error* rush_tracer_set_training(rush_tracer* tracer, rush_optional_bool mode);
/* `other` is a trace of the same module in the other training mode, or NULL if there is none. The
 * result is `model`, except that rush_model_set_training keeps the flags that are equal in both,
 * and fails if they differ in more than flags. */
RUSH_API rush_error* rush_model_compare_modes(rush_model* model, rush_model* other,
                                              rush_model** result);
/* The caller has read the sizes of `tensor`. The model fails for inputs that give it others. */
RUSH_API rush_error* rush_tracer_record_sizes(rush_tracer* tracer, rush_tensor* tensor);
/* `result` came from rush_tensor_get_data, or is `tensor` after rush_tensor_detach_in_place. */
RUSH_API rush_error* rush_tracer_record_detach(rush_tracer* tracer, rush_tensor* tensor,
                                               rush_tensor* result);
/* Whether `tensor` is an input, part of the state, or an argument or result of a recorded op. */
RUSH_API bool rush_tracer_has_tensor(const rush_tracer* tracer, const rush_tensor* tensor);

#ifdef __cplusplus
}
#endif

#endif
