#include "autograd/hooks.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "autograd/sink.h"
#include "core/forking.h"

namespace rush {
namespace {

// A hook is found by its id, since a write in place moves its tensor on to another node.
struct Directory {
  Directory() { held_across_forks<Directory>(mutex); }

  std::mutex mutex;  // Also guards each node's list. No callback runs under it.
  std::unordered_map<int64_t, Node*> owners;
  int64_t last_id = 0;
};

Directory& directory() {
  static Directory& lasting = *new Directory;
  return lasting;
}

int64_t attach(const Edge& edge, const std::shared_ptr<Hook>& hook) {
  const std::lock_guard lock(directory().mutex);
  hook->id = ++directory().last_id;
  hook->output = edge.output;
  edge.node->has_hooks = true;
  edge.node->hooks.push_back(hook);
  directory().owners[hook->id] = edge.node.get();
  return hook->id;
}

void call(const Hook& hook, const Context& context, Tensor& grad) {
  rush_tensor* handle = nullptr;
  rush_error* error = hook.function(hook.user_data, &context, grad.get(), &handle);
  Tensor replacement = Tensor::adopt(handle);
  if (error) throw CallbackError{error};
  if (!replacement) return;
  if (replacement->sizes != grad->sizes || replacement->dtype != grad->dtype) {
    fail(RUSH_RUNTIME_ERROR, "a hook changed a gradient of shape ", grad->sizes, " and dtype ",
         grad->dtype, " to one of shape ", replacement->sizes, " and dtype ", replacement->dtype);
  }
  grad = std::move(replacement);
}

}  // namespace

int64_t add_hook(const Edge& edge, rush_hook function, void* user_data, rush_destructor destroy) {
  const auto hook = std::make_shared<Hook>();
  hook->function = function;
  hook->user_data = user_data;
  const int64_t id = attach(edge, hook);
  hook->destroy = destroy;
  return id;
}

int64_t add_retaining_hook(const Edge& edge, const Ref<Node>& sink, int64_t replaced) {
  remove_hook(replaced);
  const auto hook = std::make_shared<Hook>();
  hook->sink = sink;
  return attach(edge, hook);
}

void remove_hook(int64_t id) {
  std::shared_ptr<Hook> removed;
  const std::lock_guard lock(directory().mutex);
  const auto owner = directory().owners.extract(id);
  if (!owner) return;
  auto& hooks = owner.mapped()->hooks;
  const auto place = std::ranges::find(hooks, id, &Hook::id);
  removed = std::move(*place);
  hooks.erase(place);
}

void run_hooks(Node& node, Step& step, bool accumulates) {
  std::unique_lock lock(directory().mutex);
  const auto hooks = node.hooks;
  lock.unlock();
  for (const auto& hook : hooks) {
    if (hook->function && step.grads[hook->output]) {
      call(*hook, step.host, step.grads[hook->output]);
    }
  }
  for (const auto& hook : hooks) {
    if (accumulates && hook->sink && step.grads[hook->output]) {
      static_cast<Sink&>(*hook->sink).add(step.context, step.grads[hook->output]);
    }
  }
}

void forget_hooks(Node& node) {
  const std::lock_guard lock(directory().mutex);
  for (const auto& hook : node.hooks) directory().owners.erase(hook->id);
}

}  // namespace rush
