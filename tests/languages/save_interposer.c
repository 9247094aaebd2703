/* Preloaded into a saving process. It logs each fsync and rename to stderr, and injects the
 * failures that SAVE_FAULTS lists. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int has_fault(const char* name) { return strstr(getenv("SAVE_FAULTS"), name) != NULL; }

static int fail_with(int number) {
  errno = number;
  return -1;
}

int fsync(int descriptor) {
  struct stat status;
  fstat(descriptor, &status);
  fputs(S_ISDIR(status.st_mode) ? "sync_directory\n" : "sync_file\n", stderr);
  return has_fault("full_disk") ? fail_with(ENOSPC) : 0;
}

int rename(const char* source, const char* target) {
  fputs("rename\n", stderr);
  if (has_fault("kill")) raise(SIGKILL);
  if (has_fault("mount_point")) return fail_with(EBUSY);
  return renameat(AT_FDCWD, source, AT_FDCWD, target);
}

/* Without /proc the runtime cannot use an unnamed temporary file. */
int access(const char* path, int mode) {
  if (has_fault("no_proc") && strcmp(path, "/proc/self/fd") == 0) return fail_with(ENOENT);
  return faccessat(AT_FDCWD, path, mode, 0);
}
