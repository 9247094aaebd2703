#include <stdio.h>
#include <stdlib.h>

#include "rushlight.h"

static void check(rush_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", rush_error_message(error));
  exit(1);
}

int main(void) {
  float values[] = {1, 2, 3};
  const int64_t length = 3;
  rush_tensor *host, *there, *squares;
  rush_cuda_stream* stream;
  rush_cuda_event* done;
  check(rush_cuda_get_stream(0, false, &stream));
  const rush_context context = {.stream = stream};
  check(rush_tensor_from_data(values, sizeof values, RUSH_FLOAT32, (rush_ints){&length, 1}, &host));
  check(rush_to_device(&context, host, (rush_device){RUSH_CUDA, -1}, RUSH_FLOAT32, false, false,
                       RUSH_MEMORY_FORMAT_NONE, &there));
  check(rush_mul_tensor(&context, there, there, &squares));
  check(rush_cuda_event_record(stream, false, &done));
  check(rush_cuda_event_synchronize(done));
  check(rush_tensor_copy_to(squares, RUSH_FLOAT32, values, sizeof values));
  printf("%g %g %g\n", values[0], values[1], values[2]);
  rush_cuda_event_release(done);
  rush_tensor_release(squares);
  rush_tensor_release(there);
  rush_tensor_release(host);
  return 0;
}
