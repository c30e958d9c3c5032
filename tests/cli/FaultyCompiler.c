/* The real compiler, but a compile crashes or hangs where its source says so, and always hangs in
 * a process that has FAULTY_COMPILER_HANGS set. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void (*Reply)(void *user, const char *reply, size_t size);
typedef void (*Call)(const char *request, size_t size, Reply reply, void *user);

static int says(const char *request, size_t size, const char *word) {
  return memmem(request, size, word, strlen(word)) != NULL;
}

__attribute__((visibility("default"))) void tile_compiler_call(const char *request, size_t size,
                                                               Reply reply, void *user) {
  if (says(request, size, "{\"compile\":")) {
    if (says(request, size, "# crash"))
      abort();
    if (says(request, size, "# hang") || getenv("FAULTY_COMPILER_HANGS"))
      sleep(600);
  }
  void *real = dlopen(REAL_COMPILER, RTLD_NOW | RTLD_LOCAL);
  ((Call)dlsym(real, "tile_compiler_call"))(request, size, reply, user);
}
