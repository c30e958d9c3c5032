/* A bf16 matrix product on a GPU, step by step: embed-explained [SIZE [SOURCE_OR_BUNDLE]]
 *
 * It uses the CUDA Driver API for its own memory and stream. A program on the CUDA runtime passes
 * what cudaMalloc and cudaStreamCreate give in just the same way. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <tile/tile.h>

/* Every call of tile.h gives a status, and leaves the reason for a failure with the thread. */
static void check(tile_status status) {
  if (status != TILE_OK) {
    fprintf(stderr, "%s: %s\n", tile_status_name(status), tile_last_error());
    exit(1);
  }
}

static void checkCuda(CUresult result) {
  if (result != CUDA_SUCCESS) {
    fprintf(stderr, "CUDA error %d\n", (int)result);
    exit(1);
  }
}

/* Says what is compiled and tuned, and why. Without a callback, warnings go to stderr. */
static void printLog(void *user, tile_log_level level, const char *message) {
  fprintf(user, "  %s: %s\n", level == TILE_LOG_WARNING ? "warning" : "info", message);
}

static unsigned long long counter(const tile_context *context, const char *name) {
  uint64_t value = 0;
  check(tile_context_counter(context, name, &value));
  return value;
}

/* Rounds to nearest even. */
static uint16_t toBf16(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

/* Small integers, so that the sums are exact and the check below can ask for equality. */
static int element(int64_t row, int64_t column) {
  return (int)((uint64_t)(row * 7919 + column) * 0x9E3779B97F4A7C15U >> 61) - 4;
}

int main(int argc, char **argv) {
  const int64_t n = argc > 1 ? strtoll(argv[1], NULL, 10) : 4096;
  const size_t bytes = n * n * sizeof(uint16_t);
  uint16_t *host = n > 0 && n <= 65536 ? malloc(bytes) : NULL;
  if (!host) {
    fprintf(stderr, "usage: %s [SIZE [SOURCE_OR_BUNDLE]]\n", argv[0]);
    return 2;
  }

  /* 1. The CUDA context, stream and memory are the program's own. */
  CUdevice device;
  CUcontext cudaContext;
  CUstream stream;
  CUdeviceptr a, c;
  checkCuda(cuInit(0));
  checkCuda(cuDeviceGet(&device, 0));
  checkCuda(cuDevicePrimaryCtxRetain(&cudaContext, device));
  checkCuda(cuCtxSetCurrent(cudaContext));
  checkCuda(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  checkCuda(cuMemAlloc(&a, bytes));
  checkCuda(cuMemAlloc(&c, bytes));
  for (int64_t i = 0; i < n * n; ++i)
    host[i] = toBf16((float)element(i / n, i % n));
  checkCuda(cuMemcpyHtoD(a, host, bytes));

  /* 2. A context holds settings and caches; most programs want one. Fields that stay zero come from
   * the environment, and `struct_size` lets later versions add more. */
  tile_context_options options = {sizeof options};
  options.log = printLog;
  options.log_user = stdout;
  tile_context *context;
  check(tile_context_create(&options, &context));

  /* 3. Loading checks the source, and compiles nothing. A path that names no file is looked up
   * among the installed kernels. The kernel keeps what it needs of its module. */
  tile_module *module;
  tile_kernel *matmul;
  check(tile_module_load(context, argc > 2 ? argv[2] : "matmul.tile", &module));
  check(tile_module_kernel(module, "matmul", &matmul));
  tile_module_destroy(module);

  /* 4. The tensors are all that a kernel needs: its types, sizes and grid follow from them. Strides
   * make `b` the transpose of `a`, with no copy. */
  const int64_t shape[] = {n, n};
  const int64_t transposed[] = {1, n};
  const tile_arg args[] = {
      tile_arg_tensor((void *)a, TILE_BF16, TILE_CUDA(0), 2, shape, NULL),
      tile_arg_tensor((void *)a, TILE_BF16, TILE_CUDA(0), 2, shape, transposed),
      tile_arg_named("c", tile_arg_tensor((void *)c, TILE_BF16, TILE_CUDA(0), 2, shape, NULL))};

  /* 5. The first launch would compile and tune, or read both results from the disk. A server does
   * that ahead, with tile_prepare or with this call, which also says what was chosen. */
  const char *config;
  check(tile_kernel_config(matmul, args, 3, stream, &config));
  printf("%s, after %llu compiles and %llu trials\n", config, counter(context, "compiles"),
         counter(context, "trials"));

  /* 6. From now on a launch only queues the kernel. */
  check(tile_launch(matmul, args, 3, stream));
  checkCuda(cuStreamSynchronize(stream));

  checkCuda(cuMemcpyDtoH(host, c, bytes));
  int wrong = 0;
  for (int64_t row = 0; row < n; ++row) {
    int64_t column = (row * 31 + 5) % n;
    int sum = 0;
    for (int64_t k = 0; k < n; ++k)
      sum += element(row, k) * element(column, k);
    wrong += host[row * n + column] != toBf16((float)sum);
  }
  printf("%d of %lld checked elements are wrong\n", wrong, (long long)n);

  tile_kernel_destroy(matmul);
  tile_context_destroy(context);
  checkCuda(cuMemFree(a));
  checkCuda(cuMemFree(c));
  free(host);
  return wrong != 0;
}
