/* The Node-API back end: the bridge, and the freeing of tensors that JavaScript has dropped.
 *
 * Node runs finalizers only between turns of the event loop, which a training loop never reaches.
 * A weak reference, though, is empty as soon as the collector has run. So an owner gets one, and
 * src/addon.ts says when to sweep them.
 */
#define NAPI_VERSION 10
#include <node_api.h>
#include <stdlib.h>
#include <string.h>

#include "frame.h"

/* Estimates for autograd nodes and small tensors, which the runtime's statistics leave out. */
enum { BYTES_PER_HANDLE = 512, BYTES_PER_NODE = 1024 };

typedef struct addon {
  napi_env env;
  bridge* bridge;
  napi_ref frame;
  napi_ref* owners; /* By handle. NULL where the handle is not watched. */
  size_t owner_capacity;
} addon;

void host_read(void* buffer, void* to, size_t byte_count) { memcpy(to, buffer, byte_count); }
void host_write(void* buffer, const void* from, size_t byte_count) {
  memcpy(buffer, from, byte_count);
}

double host_get_usage(const bridge* b) {
  return (double)(rush_get_memory_stats().live_bytes + (int64_t)b->handle_count * BYTES_PER_HANDLE +
                  rush_get_live_node_count() * BYTES_PER_NODE);
}

static addon* read_call(napi_env env, napi_callback_info info, size_t count,
                        napi_value* arguments) {
  void* self = NULL;
  napi_get_cb_info(env, info, &count, arguments, NULL, &self);
  return self;
}

static napi_value out_of_memory(napi_env env) {
  napi_throw_range_error(env, NULL, "rushlight: out of memory");
  return NULL;
}

static napi_value integer(napi_env env, int32_t value) {
  napi_value result = NULL;
  napi_create_int32(env, value, &result);
  return result;
}

static uint32_t to_unsigned(napi_env env, napi_value value) {
  uint32_t result = 0;
  napi_get_value_uint32(env, value, &result);
  return result;
}

static bool is_alive(napi_env env, napi_ref reference) {
  napi_value value = NULL;
  napi_get_reference_value(env, reference, &value);
  return value != NULL;
}

static void release_handle(napi_env env, addon* self, uint32_t handle) {
  if (handle < self->owner_capacity && self->owners[handle]) {
    napi_delete_reference(env, self->owners[handle]);
    self->owners[handle] = NULL;
  }
  bridge_release(self->bridge, handle);
}

static napi_value sweep(napi_env env, napi_callback_info info) {
  addon* self = read_call(env, info, 0, NULL);
  for (uint32_t handle = 0; handle < self->owner_capacity; ++handle) {
    if (self->owners[handle] && !is_alive(env, self->owners[handle])) {
      release_handle(env, self, handle);
    }
  }
  report_usage(self->bridge);
  return NULL;
}

static napi_value watch(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  addon* self = read_call(env, info, 2, arguments);
  uint32_t handle = to_unsigned(env, arguments[1]);
  if (handle >= self->owner_capacity) {
    size_t capacity = 2 * (size_t)handle + 1;
    napi_ref* owners = realloc(self->owners, capacity * sizeof(napi_ref));
    if (!owners) return out_of_memory(env);
    memset(owners + self->owner_capacity, 0, (capacity - self->owner_capacity) * sizeof(napi_ref));
    self->owners = owners;
    self->owner_capacity = capacity;
  }
  napi_create_reference(env, arguments[0], 0, &self->owners[handle]);
  return NULL;
}

static napi_value release(napi_env env, napi_callback_info info) {
  napi_value handle;
  addon* self = read_call(env, info, 1, &handle);
  release_handle(env, self, to_unsigned(env, handle));
  return NULL;
}

static napi_value use_frame(napi_env env, napi_callback_info info) {
  napi_value frame;
  addon* self = read_call(env, info, 1, &frame);
  size_t count = 0;
  void* cells = NULL;
  napi_get_typedarray_info(env, frame, NULL, &count, &cells, NULL, NULL);
  if (!bridge_use_frame(self->bridge, cells, count)) return out_of_memory(env);
  if (self->frame) napi_delete_reference(env, self->frame);
  napi_create_reference(env, frame, 1, &self->frame);
  return NULL;
}

static napi_value find(napi_env env, napi_callback_info info) {
  napi_value argument;
  read_call(env, info, 1, &argument);
  size_t length = 0;
  napi_get_value_string_utf8(env, argument, NULL, 0, &length);
  char* name = calloc(length + 1, 1);
  if (!name) return out_of_memory(env);
  napi_get_value_string_utf8(env, argument, name, length + 1, NULL);
  int32_t command = bridge_find(name);
  free(name);
  return integer(env, command);
}

static napi_value run(napi_env env, napi_callback_info info) {
  napi_value command;
  addon* self = read_call(env, info, 1, &command);
  int32_t kind = bridge_run(self->bridge, (int32_t)to_unsigned(env, command), NULL, 0);
  return kind ? integer(env, kind) : NULL;
}

static napi_value run_with_bytes(napi_env env, napi_callback_info info) {
  napi_value arguments[2];
  addon* self = read_call(env, info, 2, arguments);
  size_t count = 0;
  void* bytes = NULL;
  napi_get_typedarray_info(env, arguments[1], NULL, &count, &bytes, NULL, NULL);
  int32_t kind = bridge_run(self->bridge, (int32_t)to_unsigned(env, arguments[0]), bytes, count);
  return kind ? integer(env, kind) : NULL;
}

static napi_value text(napi_env env, napi_callback_info info) {
  addon* self = read_call(env, info, 0, NULL);
  napi_value result = NULL;
  napi_create_string_utf8(env, bridge_text(self->bridge), NAPI_AUTO_LENGTH, &result);
  return result;
}

/* Runs when the thread that loaded the addon ends, while its references can still be deleted. */
static void end(void* data) {
  addon* self = data;
  for (uint32_t handle = 0; handle < self->owner_capacity; ++handle) {
    release_handle(self->env, self, handle);
  }
  if (self->frame) napi_delete_reference(self->env, self->frame);
  bridge_free(self->bridge);
  free(self->owners);
  free(self);
}

NAPI_MODULE_INIT() {
  if (rush_abi_version() != RUSH_ABI_VERSION) {
    napi_throw_error(env, NULL,
                     "rushlight: the addon was built for another version of the library");
    return NULL;
  }
  addon* self = calloc(1, sizeof(addon));
  if (!self || !(self->bridge = bridge_new())) {
    free(self);
    return out_of_memory(env);
  }
  self->env = env;
  napi_add_env_cleanup_hook(env, end, self);
  const napi_property_descriptor functions[] = {
      {.utf8name = "useFrame", .method = use_frame, .data = self},
      {.utf8name = "find", .method = find, .data = self},
      {.utf8name = "run", .method = run, .data = self},
      {.utf8name = "runWithBytes", .method = run_with_bytes, .data = self},
      {.utf8name = "text", .method = text, .data = self},
      {.utf8name = "watch", .method = watch, .data = self},
      {.utf8name = "sweep", .method = sweep, .data = self},
      {.utf8name = "release", .method = release, .data = self},
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
