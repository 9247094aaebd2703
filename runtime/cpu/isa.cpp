#include "cpu/isa.h"

#include <cstdlib>
#include <cstring>

#include "core/error.h"

namespace rush {
namespace {

// Each set includes those before it.
constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};

int best_isa() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  // These also check that the operating system saves the wide registers. F16C is older than AVX2.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
  bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return avx512 ? 2 : 1;
#else
  return 0;
#endif
}

// A copy, since the environment may change between the load and the error.
char requested[32];

int choose_isa() {
  const char* name = std::getenv("RUSHLIGHT_ISA");
  if (name == nullptr || *name == '\0') return best_isa();
  for (size_t i = 0; name[i] != '\0' && i + 1 < sizeof requested; ++i)
    requested[i] = name[i] >= ' ' && name[i] <= '~' ? name[i] : '?';
  for (int isa = best_isa(); isa >= 0; --isa)
    if (std::strcmp(name, kNames[isa]) == 0) return isa;
  return -1;
}

}  // namespace

const int detail::chosen_isa = choose_isa();

void detail::fail_isa() {
  std::string choices = kNames[0];
  for (int isa = 1; isa <= best_isa(); ++isa) choices.append(", ").append(kNames[isa]);
  fail(RUSH_RUNTIME_ERROR, "RUSHLIGHT_ISA is '", std::string(requested),
       "', but the instruction sets that this processor can run are: ", choices);
}

const char* active_isa_name() { return kNames[active_isa()]; }

bool has_fast_bfloat16() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace rush
