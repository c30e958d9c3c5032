/* Times a small matmul from C, for latency.py: launch start | launch warm. Prints one JSON object.
 *
 *   start   from making a context to the end of the first launch, CUDA's own start-up aside
 *   warm    tile_launch against cuLaunchKernelEx with the same parameters, and what each allocates
 */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <tile/tile.h>
#include <time.h>

/* A batch is shorter than the driver's queue, so that no launch waits for the GPU. */
enum { SIZE = 256, BATCH = 200, ROUNDS = 201 };
/* 1 and SIZE, as bf16. */
enum { ONE = 0x3F80, SUM = 0x4380 };

/* These take the place of the C library's, for every library in the process. */
static __thread long allocations;
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *malloc(size_t size) { return ++allocations, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return ++allocations, __libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return ++allocations, __libc_realloc(memory, size); }
void *aligned_alloc(size_t to, size_t size) { return ++allocations, __libc_memalign(to, size); }

#define CHECK(call) check((int)(call), #call)
static void check(int status, const char *call) {
  if (status != 0) {
    fprintf(stderr, "%s gives %d. %s\n", call, status, tile_last_error());
    exit(1);
  }
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int compilerIsLoaded(void) {
  char line[4096];
  int found = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  CHECK(!maps);
  while (fgets(line, sizeof line, maps))
    found |= strstr(line, "libtile-compiler") != NULL;
  fclose(maps);
  return found;
}

static CUstream stream;
static CUdeviceptr ones, product;
static tile_kernel *matmul;
static tile_arg args[3];

static void checkAndClearProduct(void) {
  static uint16_t values[SIZE * SIZE];
  CHECK(cuStreamSynchronize(stream));
  CHECK(cuMemcpyDtoH(values, product, sizeof values));
  for (int i = 0; i < SIZE * SIZE; ++i)
    CHECK(values[i] != SUM);
  CHECK(cuMemsetD16(product, 0, sizeof values / 2));
  CHECK(cuCtxSynchronize());
}

static void timeWarmLaunch(void) {
  /* A captured launch shows all that the runtime hands to the driver. */
  CUgraph graph;
  CUgraphNode node;
  size_t count = 1;
  CUDA_KERNEL_NODE_PARAMS seen;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CHECK(tile_launch(matmul, args, 3, stream));
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphGetNodes(graph, &node, &count));
  CHECK(cuGraphKernelNodeGetParams(node, &seen));
  CUlaunchAttribute attributes[] = {{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION},
                                    {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}};
  attributes[0].value.programmaticStreamSerializationAllowed = 1;
  CHECK(cuGraphKernelNodeGetAttribute(node, attributes[1].id, &attributes[1].value));
  const CUlaunchConfig config = {seen.gridDimX,
                                 1,
                                 1,
                                 seen.blockDimX,
                                 1,
                                 1,
                                 seen.sharedMemBytes,
                                 stream,
                                 attributes,
                                 attributes[1].value.clusterDim.x > 1 ? 2 : 1};

  double times[2][ROUNDS];
  long allocated[2] = {0, 0};
  for (int turn = 0; turn < 2 * ROUNDS; ++turn) {
    const int isOurs = turn % 2;
    const long before = allocations;
    const double start = microseconds();
    for (int i = 0; i < BATCH; ++i)
      CHECK(isOurs ? tile_launch(matmul, args, 3, stream)
                   : (int)cuLaunchKernelEx(&config, seen.func, seen.kernelParams, NULL));
    times[isOurs][turn / 2] = (microseconds() - start) / BATCH;
    /* The driver grows its own tables in the first batches. */
    allocated[isOurs] += turn >= ROUNDS ? allocations - before : 0;
    checkAndClearProduct();
  }
  for (int side = 0; side < 2; ++side)
    qsort(times[side], ROUNDS, sizeof(double), compare);
  printf("{\"tilec\": %.4f, \"driver\": %.4f, \"allocations\": %ld, \"driver_allocations\": %ld}\n",
         times[1][ROUNDS / 2], times[0][ROUNDS / 2], allocated[1], allocated[0]);
}

int main(int argc, char **argv) {
  CUdevice device;
  CUcontext cudaContext;
  const size_t elements = (size_t)SIZE * SIZE;
  CHECK(argc != 2);
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&cudaContext, device));
  CHECK(cuCtxSetCurrent(cudaContext));
  CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuMemAlloc(&ones, 2 * elements));
  CHECK(cuMemAlloc(&product, 2 * elements));
  CHECK(cuMemsetD16(ones, ONE, elements));
  CHECK(cuCtxSynchronize());
  static const int64_t shape[] = {SIZE, SIZE};
  for (int i = 0; i < 3; ++i)
    args[i] =
        tile_arg_tensor((void *)(i < 2 ? ones : product), TILE_BF16, TILE_CUDA(0), 2, shape, NULL);

  tile_context *context;
  tile_module *module;
  const double start = microseconds();
  CHECK(tile_context_create(NULL, &context));
  CHECK(tile_module_load(context, "matmul.tile", &module));
  CHECK(tile_module_kernel(module, "matmul", &matmul));
  const double loaded = microseconds();
  CHECK(tile_launch(matmul, args, 3, stream));
  CHECK(cuStreamSynchronize(stream));
  const double end = microseconds();
  checkAndClearProduct();

  if (strcmp(argv[1], "warm") == 0)
    timeWarmLaunch();
  else
    printf("{\"total\": %.1f, \"load\": %.1f, \"compiler_loaded\": %d}\n", end - start,
           loaded - start, compilerIsLoaded());
  return 0;
}
