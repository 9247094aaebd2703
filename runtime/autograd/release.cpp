#include "autograd/release.h"

#include "autograd/history.h"
#include "autograd/op_node.h"

namespace rush {
namespace {

void fail_second_pass(const Context&, Backward&) {
  fail(RUSH_RUNTIME_ERROR,
       "Trying to backward through the graph a second time: the graph has been freed. Pass "
       "retain_graph=True to the first pass to keep it");
}

}  // namespace

void release_history(rush_tensor& tensor) {
  const Node* last = tensor.edge.node.get();
  if (!last || last->kind != Node::Kind::op || last->refs.get() > 1) return;
  if (last->has_hooks || tensor.base) return;
  static const Context context;
  auto* node = new OpNode(context, {last->name(), fail_second_pass}, nullptr);
  Edge edge{Ref<Node>::adopt(node)};
  node->add_output(tensor);
  node->take_sequence_number();
  set_history(tensor, std::move(edge));
}

}  // namespace rush
