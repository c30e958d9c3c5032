/* The C interface of tilec: load .tile source, and launch its kernels on tensors.
 *
 *   tile_context_create(NULL, &context);
 *   tile_module_load(context, "matmul.tile", &module);
 *   tile_module_kernel(module, "matmul", &kernel);
 *   if (tile_launch(kernel, args, 3, stream) != TILE_OK) puts(tile_last_error());
 *
 * Ownership. A call with a handle as its last parameter gives that handle to the caller, who ends
 * it with the matching destroy call. Handles may be destroyed in any order, and destroying NULL
 * does nothing. Strings that a call hands back are lent, for as long as the handle that was asked.
 * No call keeps a pointer that it was given, but for the log callback and its `user`.
 *
 * Threads. Any number of threads may use a handle at once, as long as none is destroying it.
 *
 * Growth. This interface only grows. A struct starts with its size: zero the struct, set
 * `struct_size` to its sizeof, then set what you need. Zero always means the default. Enumerations
 * may gain values. */
#ifndef TILE_TILE_H
#define TILE_TILE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define TILE_API __attribute__((visibility("default")))
#else
#define TILE_API
#endif

/* ---- Version ---- */

#define TILE_VERSION_MAJOR 0
#define TILE_VERSION_MINOR 1
#define TILE_VERSION_PATCH 0
#define TILE_VERSION (TILE_VERSION_MAJOR * 1000000 + TILE_VERSION_MINOR * 1000 + TILE_VERSION_PATCH)

/* The TILE_VERSION of the library that is loaded. */
TILE_API uint32_t tile_version(void);

/* ---- Errors ---- */

typedef int32_t tile_status;
enum {
  TILE_OK = 0,
  TILE_ERROR_ARGUMENT = 1,  /* A wrong argument, pin, setting or handle, or a failed `require`. */
  TILE_ERROR_SOURCE = 2,    /* The message starts FILE:LINE:COLUMN: error: */
  TILE_ERROR_NOT_FOUND = 3, /* No such file or entry point. */
  TILE_ERROR_DOES_NOT_FIT = 4, /* Every configuration needs more than the GPU has. */
  TILE_ERROR_DRIVER = 5,       /* No driver or GPU, one too old, or CUDA lost in a fork. */
  TILE_ERROR_DEVICE = 6,       /* A CUDA call failed. */
  TILE_ERROR_COMPILER = 7,     /* The compiler, assembler or NVRTC is missing, or failed. */
  TILE_ERROR_NOT_CACHED = 8,   /* Code is needed that the policy forbids compiling. */
  TILE_ERROR_RUN = 9,          /* An `assert` or a check failed on the CPU. */
  TILE_ERROR_MEMORY = 10,      /* Host or device memory ran out. */
  TILE_ERROR_FORMAT = 11,      /* A stored file is damaged, or of a newer format. */
  TILE_ERROR_INTERNAL = 12
};

/* "TILE_ERROR_SOURCE", and so on. */
TILE_API const char *tile_status_name(tile_status status);

/* Why this thread's last failed call failed. Never NULL; good until its next failure. */
TILE_API const char *tile_last_error(void);

/* ---- Contexts: settings, caches and counters ---- */

typedef struct tile_context tile_context;

/* What a launch does when it meets arguments of a new kind. */
typedef int32_t tile_policy;
enum {
  TILE_POLICY_DEFAULT = 0, /* A kernel follows its context, and a context $TILE_TUNE, else TUNE. */
  TILE_POLICY_TUNE = 1,    /* Compile, try the candidates on copies, and store the winner. */
  TILE_POLICY_NO_TUNE = 2, /* Compile the default configuration. */
  TILE_POLICY_CACHED = 3   /* Use a stored winner or default, else give TILE_ERROR_NOT_CACHED. */
};

typedef int32_t tile_log_level;
enum { TILE_LOG_WARNING = 1, TILE_LOG_INFO = 2 };

/* Called from any thread, also from several at once. It must not call into this library. */
typedef void (*tile_log_callback)(void *user, tile_log_level level, const char *message);

/* A field that is zero takes its value from the environment variable named beside it. */
typedef struct tile_context_options {
  size_t struct_size;
  const char *cache_dir;            /* TILE_CACHE_DIR. "" keeps everything in memory. */
  const char *read_only_cache_dirs; /* TILE_CACHE_READ_ONLY: folders, with ':' between them. */
  uint64_t cache_bytes;             /* TILE_CACHE_SIZE: the cap on `cache_dir`. */
  uint64_t tune_bytes;              /* TILE_TUNE_MEMORY: the most that a search may copy. */
  uint32_t tune_milliseconds;       /* TILE_TUNE_MS: after this, a search starts nothing new. */
  tile_policy policy;               /* TILE_TUNE */
  tile_log_callback log;            /* Gets every message. Without it, TILE_LOG picks for stderr. */
  void *log_user;
  const char *service_socket; /* TILE_SERVICE: where `tilec serve` listens. "" is none. */
  const char *redis_url;      /* TILE_REDIS: a cache that machines share. "" is none. */
} tile_context_options;

/* `options` may be NULL. No CUDA call is made before the first launch on a GPU. */
TILE_API tile_status tile_context_create(const tile_context_options *options,
                                         tile_context **context);
/* Code stays loaded on the GPU, so launches under way and captured graphs remain good. */
TILE_API void tile_context_destroy(tile_context *context);

/* The name of counter number `index`, or NULL past the last: "launches", "compiles", "trials"... */
TILE_API const char *tile_counter_name(size_t index);
TILE_API tile_status tile_context_counter(const tile_context *context, const char *name,
                                          uint64_t *value);

/* ---- Modules: a source file with its imports ---- */

typedef struct tile_module tile_module;

/* Reads the file and all that it imports, and checks its entry points with all that they use. Later
 * edits do not reach the module. A path that names no file, and does not start with a dot, is tried
 * among the installed kernels.
 *
 * The file may also be a bundle from `tilec build`. Where the context's policy is TUNE, that of a
 * bundle's kernels is CACHED. */
TILE_API tile_status tile_module_load(tile_context *context, const char *path,
                                      tile_module **module);
/* `path` names the text in messages, and imports are relative to it. It may be NULL. The text may
 * also be a bundle. */
TILE_API tile_status tile_module_from_source(tile_context *context, const char *text, size_t size,
                                             const char *path, tile_module **module);
TILE_API void tile_module_destroy(tile_module *module);

/* The name of entry point number `index`, or NULL past the last. */
TILE_API const char *tile_module_kernel_name(const tile_module *module, size_t index);

/* ---- Kernels: `kernel` and `host` entry points ---- */

typedef struct tile_kernel tile_kernel;

/* `name` may be NULL where the module has one entry point. */
TILE_API tile_status tile_module_kernel(tile_module *module, const char *name,
                                        tile_kernel **kernel);

typedef struct tile_kernel_options {
  size_t struct_size;
  /* Each binds a type, dimension, constant, tuned name or knob: "T=bf16", "BM=128", "warps=8". */
  const char *const *pins;
  size_t pin_count;
  tile_policy policy;
  /* Above zero: keep `assert` on the GPU, and look for conflicts between blocks on the CPU. Below
   * zero: do not. */
  int32_t check;
} tile_kernel_options;

/* A kernel like `base`, with what `options` sets added to or put in place of its own. */
TILE_API tile_status tile_kernel_with(const tile_kernel *base, const tile_kernel_options *options,
                                      tile_kernel **kernel);
TILE_API void tile_kernel_destroy(tile_kernel *kernel);

enum { TILE_PARAMETER_TENSOR = 1, TILE_PARAMETER_SCALAR = 2, TILE_PARAMETER_CONSTANT = 3 };
/* The bits of `tile_parameter.flags`. An `inout` tensor is both read and written. */
enum {
  TILE_PARAMETER_READ = 1,
  TILE_PARAMETER_WRITTEN = 2,
  TILE_PARAMETER_OPTIONAL = 4,
  TILE_PARAMETER_HAS_DEFAULT = 8
};

typedef struct tile_parameter {
  size_t struct_size;
  const char *name;
  const char *type; /* With the shape, for people: "T[M, K]", "f32". */
  int32_t kind;
  uint32_t flags;
  int32_t rank;
  int32_t reserved;
} tile_parameter;

TILE_API const char *tile_kernel_name(const tile_kernel *kernel);
TILE_API size_t tile_kernel_parameter_count(const tile_kernel *kernel);
/* Set `parameter->struct_size` first. */
TILE_API tile_status tile_kernel_parameter(const tile_kernel *kernel, size_t index,
                                           tile_parameter *parameter);

/* ---- Arguments ---- */

/* As DLPack's DLDataType, with its codes. `lanes` is 1, and a bool has 8 bits. An f32 tensor also
 * serves as tf32. */
typedef struct tile_dtype {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} tile_dtype;
enum {
  TILE_DTYPE_INT = 0,
  TILE_DTYPE_UINT = 1,
  TILE_DTYPE_FLOAT = 2,
  TILE_DTYPE_BFLOAT = 4,
  TILE_DTYPE_BOOL = 6,
  TILE_DTYPE_E4M3 = 10,
  TILE_DTYPE_E5M2 = 12
};

/* As DLPack's DLDevice. Its pinned memory counts as CPU, and its managed memory as CUDA. */
typedef struct tile_device {
  int32_t type;
  int32_t id;
} tile_device;
enum { TILE_DEVICE_CPU = 1, TILE_DEVICE_CUDA = 2 };

enum {
  TILE_ARG_ABSENT = 0, /* As if left out: for an optional parameter, or one with a default. */
  TILE_ARG_TENSOR = 1,
  TILE_ARG_INT = 2,
  TILE_ARG_UINT = 3,
  TILE_ARG_FLOAT = 4,
  TILE_ARG_BOOL = 5 /* In `scalar.i`. */
};

/* A scalar is converted to its parameter's type, and refused if it does not fit. */
typedef struct tile_arg {
  size_t struct_size; /* The same throughout an array. */
  const char *name;   /* NULL goes by position. Those come first. */
  int32_t kind;
  int32_t rank;
  void *data; /* The element whose indices are all zero. */
  const int64_t *shape;
  const int64_t *strides; /* In elements, of any sign. NULL is contiguous, last axis fastest. */
  tile_device device;
  tile_dtype dtype;
  int32_t reserved; /* Must be 0. */
  union {
    int64_t i;
    uint64_t u;
    double f;
  } scalar;
} tile_arg;

static inline tile_dtype tile_make_dtype(int code, int bits) {
  tile_dtype dtype = {(uint8_t)code, (uint8_t)bits, 1};
  return dtype;
}

static inline tile_device tile_make_device(int32_t type, int32_t id) {
  tile_device device = {type, id};
  return device;
}

#define TILE_BOOL tile_make_dtype(TILE_DTYPE_BOOL, 8)
#define TILE_I8 tile_make_dtype(TILE_DTYPE_INT, 8)
#define TILE_I16 tile_make_dtype(TILE_DTYPE_INT, 16)
#define TILE_I32 tile_make_dtype(TILE_DTYPE_INT, 32)
#define TILE_I64 tile_make_dtype(TILE_DTYPE_INT, 64)
#define TILE_U8 tile_make_dtype(TILE_DTYPE_UINT, 8)
#define TILE_U16 tile_make_dtype(TILE_DTYPE_UINT, 16)
#define TILE_U32 tile_make_dtype(TILE_DTYPE_UINT, 32)
#define TILE_U64 tile_make_dtype(TILE_DTYPE_UINT, 64)
#define TILE_F16 tile_make_dtype(TILE_DTYPE_FLOAT, 16)
#define TILE_BF16 tile_make_dtype(TILE_DTYPE_BFLOAT, 16)
#define TILE_F32 tile_make_dtype(TILE_DTYPE_FLOAT, 32)
#define TILE_F64 tile_make_dtype(TILE_DTYPE_FLOAT, 64)
#define TILE_E4M3 tile_make_dtype(TILE_DTYPE_E4M3, 8)
#define TILE_E5M2 tile_make_dtype(TILE_DTYPE_E5M2, 8)
#define TILE_CPU tile_make_device(TILE_DEVICE_CPU, 0)
#define TILE_CUDA(id) tile_make_device(TILE_DEVICE_CUDA, id)

static inline tile_arg tile_arg_absent(void) {
  tile_arg arg;
  memset(&arg, 0, sizeof arg);
  arg.struct_size = sizeof arg;
  return arg;
}

static inline tile_arg tile_arg_tensor(const void *data, tile_dtype dtype, tile_device device,
                                       int32_t rank, const int64_t *shape, const int64_t *strides) {
  tile_arg arg = tile_arg_absent();
  arg.kind = TILE_ARG_TENSOR;
  arg.data = (void *)(uintptr_t)data;
  arg.dtype = dtype;
  arg.device = device;
  arg.rank = rank;
  arg.shape = shape;
  arg.strides = strides;
  return arg;
}

static inline tile_arg tile_arg_int(int64_t value) {
  tile_arg arg = tile_arg_absent();
  arg.kind = TILE_ARG_INT;
  arg.scalar.i = value;
  return arg;
}

static inline tile_arg tile_arg_uint(uint64_t value) {
  tile_arg arg = tile_arg_absent();
  arg.kind = TILE_ARG_UINT;
  arg.scalar.u = value;
  return arg;
}

static inline tile_arg tile_arg_float(double value) {
  tile_arg arg = tile_arg_absent();
  arg.kind = TILE_ARG_FLOAT;
  arg.scalar.f = value;
  return arg;
}

static inline tile_arg tile_arg_bool(int value) {
  tile_arg arg = tile_arg_absent();
  arg.kind = TILE_ARG_BOOL;
  arg.scalar.i = value != 0;
  return arg;
}

static inline tile_arg tile_arg_named(const char *name, tile_arg arg) {
  arg.name = name;
  return arg;
}

/* ---- Launching ---- */

/* Runs the kernel where its tensors are; all must be on one device. On the CPU it returns when the
 * work is done, and `stream` is ignored. On a GPU it queues the work on `stream`, a CUstream or
 * cudaStream_t. NULL is the legacy default stream of the current CUDA context if that is on the
 * tensors' GPU, else of that GPU's primary context. The current context is left as it was.
 *
 * The first launch with arguments of a new kind may compile, and may tune, which waits for
 * `stream`. Later ones of that kind take no lock and allocate no host memory. */
TILE_API tile_status tile_launch(tile_kernel *kernel, const tile_arg *args, size_t count,
                                 void *stream);

/* Compiles and tunes as `tile_launch` would, and writes to none of the tensors. */
TILE_API tile_status tile_prepare(tile_kernel *kernel, const tile_arg *args, size_t count,
                                  void *stream);

/* Prepares, and lends the configuration that a launch would use, as pins with a space between
 * them: "BM=128 BN=256 stages=4". */
TILE_API tile_status tile_kernel_config(tile_kernel *kernel, const tile_arg *args, size_t count,
                                        void *stream, const char **config);

/* The type and shape that tensor parameter number `index` must have, going by the arguments, which
 * may leave out `out` tensors, and the pins. `shape` has room for the parameter's rank. */
TILE_API tile_status tile_kernel_infer(const tile_kernel *kernel, const tile_arg *args,
                                       size_t count, size_t index, tile_dtype *dtype,
                                       int64_t *shape);

#ifdef __cplusplus
}
#endif

#endif
