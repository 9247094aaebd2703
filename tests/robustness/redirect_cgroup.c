/* Preloaded, this makes `fopen` look for the cgroup files under $CGROUP_FIXTURE. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

FILE* fopen(const char* path, const char* mode) {
  FILE* (*real_fopen)(const char*, const char*) = dlsym(RTLD_NEXT, "fopen");
  if (!strstr(path, "/cgroup")) return real_fopen(path, mode);
  char redirected[8192];
  snprintf(redirected, sizeof redirected, "%s%s", getenv("CGROUP_FIXTURE"), path);
  return real_fopen(redirected, mode);
}
