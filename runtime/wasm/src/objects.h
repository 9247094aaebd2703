// The runtime's reference-counted objects, as eviction sees them: each is a description, a payload
// and a list of references to others.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "wasm/src/eviction.h"

namespace rush::eviction {

using Object = rush_object;

int64_t get_ref_count(Object object);
void retain_object(Object object);
void release_object(Object object);

// False if the object has state that a description cannot hold, such as a callback.
bool is_evictable(Object object);

// Appends an entry for each reference that the object can hold, with 0 for a null one.
void append_references(Object object, std::vector<Object>& references);
// The inverse. Entries missing from the end of `references` are null.
void set_references(Object object, std::span<const Object> references);

// Appends everything about the object except its references and its payload.
void append_description(Object object, std::string& bytes);
// The inverse. The caller owns the result, and must set its references and fill its payload.
Object create_object(const char* description);

// The bytes that are too many to go in the description. Empty for most objects.
std::span<char> get_payload(Object object);

}  // namespace rush::eviction
