// Reads the nodes of a program's JSON.
#pragma once

#include "graph/document.h"

namespace rush::graph {

// Keys that Rushlight adds to the schema's metadata, which PyTorch ignores.
// Of a graph module: "train", "eval", or "none" if no op depends on the mode.
constexpr std::string_view kModeKey = "rushlight.mode";
// Of a graph module: the other mode runs other ops.
constexpr std::string_view kSingleModeKey = "rushlight.single_mode";
// Of a node: its arguments are the same in both modes.
constexpr std::string_view kSameInBothModesKey = "rushlight.same_in_both_modes";
// Of a node: the traced code read its results' sizes, so they must be those in `tensor_values`.
constexpr std::string_view kFixedSizesKey = "rushlight.fixed_sizes";
// Of a detach node: it stands for `.data`, whose result has a version counter of its own.
constexpr std::string_view kOwnVersionKey = "rushlight.own_version";

inline bool contains_text(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

// Empty if the node or graph module has no such entry.
inline std::string_view get_metadata(const Field& owner, std::string_view key) {
  const auto metadata = owner.find("metadata");
  const auto entry = metadata ? metadata->find(key) : std::nullopt;
  return entry ? entry->text() : "";
}

inline Value set_metadata(const Value& owner, std::string_view key, std::string_view text) {
  const auto metadata = Field(owner, "metadata").find("metadata");
  return with(owner, "metadata",
              with(metadata ? metadata->value() : dict_of({}), key, to_value(text)));
}

// The node's argument for `parameter`, if it has one of that `kind`, such as "as_bool".
inline std::optional<Field> find_argument(const Field& node, std::string_view parameter,
                                          std::string_view kind) {
  for (const Field& input : node["inputs"].items()) {
    if (input["name"].text() == parameter) return input["arg"].find(kind);
  }
  return std::nullopt;
}

// Such as "add_.Tensor" or "relu". Empty unless the target is an ATen op.
inline std::string_view get_aten_name(const Field& node) {
  constexpr std::string_view kPrefix = "torch.ops.aten.", kSuffix = ".default";
  std::string_view name = node["target"].text();
  if (!name.starts_with(kPrefix)) return "";
  name.remove_prefix(kPrefix.size());
  if (name.ends_with(kSuffix)) name.remove_suffix(kSuffix.size());
  return name;
}

}  // namespace rush::graph
