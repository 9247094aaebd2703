#include "core/format.h"

#include <mutex>
#include <vector>

#include "autograd/history.h"
#include "autograd/node.h"
#include "core/copy.h"
#include "core/format_numbers.h"

namespace rush {
namespace {

constexpr std::string_view kOpening = "tensor(";
constexpr int64_t kIndent = kOpening.size();
// A double has no digit further than this behind its point.
constexpr int32_t kMostDigits = 1074;

std::mutex options_mutex;
rush_print_options current_options{4, 3, 80, 1000, {}};

// The nested brackets. A large tensor shows only the ends of each long dimension.
class Body {
 public:
  Body(const rush_tensor& tensor, const rush_print_options& options)
      : tensor_(tensor),
        options_(options),
        is_summary_(tensor.numel > options.threshold),
        shown_(read_shown()),
        real_(shown_, false, options),
        imaginary_(shown_, true, options) {}

  void write(std::string& text, int64_t dim = 0) {
    if (dim == tensor_.rank()) return write_number(text);
    const int64_t size = tensor_.sizes[dim], inner_rank = tensor_.rank() - dim - 1;
    const int64_t edge = options_.edge_items, items = is_cut(dim) ? 2 * edge + 1 : size;
    const int64_t item_width = real_.width() + 2 + (is_complex() ? imaginary_.width() + 1 : 0);
    const int64_t per_line =
        inner_rank > 0 ? 1
                       : std::max<int64_t>(1, (options_.line_width - kIndent - dim) / item_width);
    text += '[';
    for (int64_t i = 0; i < items; ++i) {
      if (i % per_line != 0) {
        text += ", ";
      } else if (i > 0) {
        text.append(",")
            .append(std::max<int64_t>(inner_rank, 1), '\n')
            .append(kIndent + dim + 1, ' ');
      }
      if (is_cut(dim) && i == edge) {
        text += inner_rank == 0 && edge > 0 ? " ..." : "...";
      } else {
        write(text, dim + 1);
      }
    }
    text += ']';
  }

 private:
  bool is_complex() const { return category(tensor_.dtype) == Category::complex; }
  bool is_cut(int64_t dim) const {
    return is_summary_ && tensor_.sizes[dim] > 2 * int64_t{options_.edge_items};
  }

  std::vector<Scalar> read_shown() const {
    std::vector<Scalar> shown;
    read(shown, tensor_.data(), 0);
    return shown;
  }

  void read(std::vector<Scalar>& shown, const char* data, int64_t dim) const {
    if (dim == tensor_.rank()) {
      Scalar value = Scalar::load(data, tensor_.dtype);
      if (tensor_.is_conj) value = {value.real(), -value.imag()};
      return shown.push_back(tensor_.is_neg ? -value : value);
    }
    const int64_t size = tensor_.sizes[dim], step = tensor_.strides[dim] * item_size(tensor_.dtype);
    for (int64_t i = 0; i < size; ++i) {
      if (is_cut(dim) && i == options_.edge_items) i = size - options_.edge_items;
      if (i < size) read(shown, data + i * step, dim + 1);
    }
  }

  void write_number(std::string& text) {
    const Scalar& value = shown_[written_++];
    const std::string real = real_.text(value);
    text.append(std::max<int64_t>(0, real_.width() - std::ssize(real)), ' ').append(real);
    if (!is_complex()) return;
    const std::string imaginary = imaginary_.text(value);
    text.append(imaginary[0] == '-' ? "" : "+").append(imaginary).append("j");
  }

  const rush_tensor& tensor_;
  const rush_print_options& options_;
  const bool is_summary_;
  const std::vector<Scalar> shown_;
  const NumberStyle real_, imaginary_;
  int64_t written_ = 0;
};

// Whether reading the text back would give this dtype.
bool is_dtype_implied(const rush_tensor& tensor) {
  if (tensor.numel == 0) return tensor.dtype == default_dtype();
  const DType complex = default_dtype() == DType::float64 ? DType::complex128 : DType::complex64;
  return tensor.dtype == default_dtype() || tensor.dtype == complex ||
         tensor.dtype == DType::int64 || tensor.dtype == DType::bool_;
}

std::string python_tuple(const Ints& values) {
  const std::string list = describe(values);
  return "(" + list.substr(1, list.size() - 2) + (values.size() == 1 ? ",)" : ")");
}

std::string history_note(const Tensor& tensor) {
  try {
    if (const Node* node = grad_fn(tensor)) return "grad_fn=<" + std::string(node->name()) + ">";
  } catch (const Error&) {
    // A view whose history can no longer be rebuilt still prints.
    return "grad_fn=<Invalid>";
  }
  return requires_grad(tensor) ? "requires_grad=True" : "";
}

}  // namespace

rush_print_options print_options() {
  const std::lock_guard lock(options_mutex);
  return current_options;
}

void set_print_options(const rush_print_options& options) {
  if (options.precision < 0 || options.precision > kMostDigits) {
    fail(RUSH_VALUE_ERROR, "precision must be from 0 to ", kMostDigits, ", but is ",
         options.precision);
  }
  if (options.edge_items < 0) {
    fail(RUSH_VALUE_ERROR, "edgeitems cannot be negative, but is ", options.edge_items);
  }
  const std::lock_guard lock(options_mutex);
  current_options = options;
}

std::string format_tensor(const Tensor& tensor) {
  const rush_print_options options = print_options();
  std::string text(kOpening);
  if (tensor->numel == 0) {
    text += "[]";
  } else {
    Body(*on_host(tensor), options).write(text);
  }

  // PyTorch counts the last line of the brackets as two characters longer than it is.
  int64_t column = text.size() - (text.rfind('\n') + 1) + 2;
  const auto add_note = [&](const std::string& note) {
    const bool fits = column + 2 + std::ssize(note) <= options.line_width;
    text += fits ? ", " : ",\n" + std::string(kIndent, ' ');
    text += note;
    column = (fits ? column + 2 : kIndent) + note.size();
  };
  if (is_card(tensor->device)) add_note("device='" + describe(tensor->device) + "'");
  if (tensor->numel == 0 ? tensor->rank() != 1 : options.edge_items == 0) {
    add_note("size=" + python_tuple(tensor->sizes));
  }
  if (!is_dtype_implied(*tensor)) add_note(std::string("dtype=torch.") + facts(tensor->dtype).name);
  if (const std::string note = history_note(tensor); !note.empty()) add_note(note);
  return text + ")";
}

}  // namespace rush
