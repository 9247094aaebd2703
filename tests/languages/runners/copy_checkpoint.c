/* Loads a list from argv[1], prints the Python class of each object in it, and saves it to argv[2].
 */
#include <stdio.h>
#include <stdlib.h>

#include "rushlight.h"

static void check_error(rush_error* error) {
  if (!error) return;
  fputs(rush_error_message(error), stderr);
  exit(1);
}

static rush_value_info get_info(const rush_value* value) {
  rush_value_info info;
  check_error(rush_value_get_info(value, &info));
  return info;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  rush_value* list;
  check_error(rush_load(argv[1], NULL, &list));
  for (int64_t i = 0; i < get_info(list).size; ++i) {
    rush_value_class value_class;
    rush_value* attributes;
    check_error(rush_value_get_class(get_info(list).items[i], &value_class, &attributes));
    if (value_class == RUSH_CLASS_OBJECT) puts(get_info(get_info(attributes).items[1]).bytes);
  }
  check_error(rush_save(list, RUSH_FORMAT_TORCH, argv[2]));
  rush_value_release(list);
}
