#include "wasm/src/eviction.h"

#include <memory>
#include <memory_resource>
#include <unordered_map>

#include "wasm/src/objects.h"

namespace rush::eviction {
namespace {

constexpr int32_t kNull = -1;

// Trial deletion: an object whose count exceeds the references found to it is held from elsewhere.
class Plan {
 public:
  explicit Plan(std::span<Object> roots) {
    indices_.reserve(4 * roots.size());
    for (Object& root : roots) root = count_reference(root);
    find_reachable_objects();
    mark_residents();
    describe_evicted_objects();
    summary = {entries_.data(), entries_.size(), descriptions_.data(), references_.data()};
  }

  // Clearing the references breaks cycles, and stops a dying leaf from discarding its gradient.
  void unlink_evicted_objects() const {
    const auto for_each_evicted = [&](auto function) {
      for (const rush_eviction_entry& entry : entries_) {
        if (entry.description_bytes) function(entry.object);
      }
    };
    for_each_evicted(retain_object);
    for_each_evicted([](Object object) { set_references(object, {}); });
    for_each_evicted(release_object);
  }

  rush_eviction_plan summary;

 private:
  // Returns the index of the object's entry.
  int32_t count_reference(Object object) {
    const auto [found, is_new] = indices_.try_emplace(object, entries_.size());
    if (is_new) {
      entries_.emplace_back().object = object;
      external_counts_.push_back(get_ref_count(object));
    }
    --external_counts_[found->second];
    return found->second;
  }

  void find_reachable_objects() {
    std::vector<Object> targets;
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (!is_evictable(entries_[i].object)) continue;
      targets.clear();
      append_references(entries_[i].object, targets);
      while (!targets.empty() && !targets.back()) targets.pop_back();
      entries_[i].reference_offset = references_.size();
      entries_[i].reference_count = targets.size();
      for (Object target : targets) references_.push_back(target ? count_reference(target) : kNull);
    }
  }

  void mark_residents() {
    is_resident_.resize(entries_.size());
    std::vector<int32_t> pending;
    const auto mark = [&](int32_t index) {
      if (index == kNull || is_resident_[index]) return;
      is_resident_[index] = true;
      pending.push_back(index);
    };
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (external_counts_[i] > 0 || !is_evictable(entries_[i].object)) mark(i);
    }
    while (!pending.empty()) {
      const rush_eviction_entry& entry = entries_[pending.back()];
      pending.pop_back();
      for (size_t i = 0; i < entry.reference_count; ++i) {
        mark(references_[entry.reference_offset + i]);
      }
    }
  }

  void describe_evicted_objects() {
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (is_resident_[i]) continue;
      rush_eviction_entry& entry = entries_[i];
      entry.description_offset = descriptions_.size();
      append_description(entry.object, descriptions_);
      entry.description_bytes = descriptions_.size() - entry.description_offset;
      const std::span<char> payload = get_payload(entry.object);
      entry.payload = payload.data();
      entry.payload_bytes = payload.size();
    }
  }

  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<Object, int32_t> indices_{&arena_};
  std::vector<rush_eviction_entry> entries_;
  std::vector<int32_t> external_counts_, references_;
  std::vector<bool> is_resident_;
  std::string descriptions_;
};

std::unique_ptr<Plan> current_plan;

}  // namespace
}  // namespace rush::eviction

using namespace rush::eviction;

void rush_object_retain(rush_object object) { retain_object(object); }
void rush_object_release(rush_object object) { release_object(object); }

const rush_eviction_plan* rush_plan_eviction(rush_object* roots, size_t root_count) try {
  current_plan = std::make_unique<Plan>(std::span(roots, root_count));
  return &current_plan->summary;
} catch (const std::bad_alloc&) {
  return nullptr;
}

void rush_finish_eviction(bool commit) {
  if (commit) current_plan->unlink_evicted_objects();
  current_plan.reset();
}

rush_object rush_restore_object(const char* description, void** payload) try {
  const Object object = create_object(description);
  *payload = get_payload(object).data();
  return object;
} catch (const std::exception&) {
  return 0;
}

void rush_restore_references(rush_object object, const rush_object* references, size_t count) {
  set_references(object, {references, count});
}
