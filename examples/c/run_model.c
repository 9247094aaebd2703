/* MODEL INPUTS OUTPUTS: runs a model on a dict of its inputs by name, and saves what it gives. */
#include <rushlight.h>
#include <stdio.h>
#include <stdlib.h>

static void check(rush_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", rush_error_message(error));
  exit(EXIT_FAILURE);
}

int main(int count, char** paths) {
  if (count != 4) {
    fputs("usage: run_model MODEL INPUTS OUTPUTS\n", stderr);
    return EXIT_FAILURE;
  }
  rush_model* model;
  rush_value *named, *positional, *outputs;
  check(rush_model_load(paths[1], (rush_device){RUSH_DEVICE_NONE, -1}, &model));
  check(rush_model_set_training(model, false));
  check(rush_load(paths[2], NULL, &named));
  check(rush_value_new(&(rush_value_info){.kind = RUSH_VALUE_TUPLE}, &positional));
  check(rush_model_run(&(rush_context){.no_grad = true}, model, positional, named, &outputs));
  rush_model_release(model);
  check(rush_save(outputs, RUSH_FORMAT_TORCH, paths[3]));
  rush_value_release(outputs);
  rush_value_release(positional);
  rush_value_release(named);
}
