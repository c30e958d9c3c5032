/* The shortest embedding: a softmax over host memory, which the interpreter runs. With device
 * pointers and TILE_CUDA(0) the same calls run it on a GPU. */
#include <stdio.h>
#include <tile/tile.h>

int main(void) {
  const float x[2][3] = {{1, 2, 3}, {0, 0, 0}};
  float y[2][3];
  const int64_t shape[] = {2, 3};
  const tile_arg args[] = {tile_arg_tensor(x, TILE_F32, TILE_CPU, 2, shape, NULL),
                           tile_arg_tensor(y, TILE_F32, TILE_CPU, 2, shape, NULL)};

  tile_context *context = NULL;
  tile_module *module = NULL;
  tile_kernel *kernel = NULL;
  int failed = tile_context_create(NULL, &context) ||
               tile_module_load(context, "softmax.tile", &module) ||
               tile_module_kernel(module, "softmax", &kernel) || tile_launch(kernel, args, 2, NULL);
  if (failed)
    fprintf(stderr, "%s\n", tile_last_error());
  else
    printf("softmax([1, 2, 3]) = [%.3f, %.3f, %.3f]\n", y[0][0], y[0][1], y[0][2]);

  tile_kernel_destroy(kernel);
  tile_module_destroy(module);
  tile_context_destroy(context);
  return failed;
}
