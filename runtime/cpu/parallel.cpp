#include "cpu/parallel.h"

#include "core/error.h"

#ifndef RUSH_NO_THREADS
#include <pthread.h>
#include <signal.h>

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include "cpu/spin.h"
#include "cpu/system_limits.h"
#endif

namespace rush {
namespace {

constexpr int kMaxThreads = 1024;

void check_thread_count(int count) {
  if (count < 1 || count > kMaxThreads)
    fail(RUSH_RUNTIME_ERROR, "expects from 1 to ", kMaxThreads, " threads, but got ", count);
}

}  // namespace

#ifdef RUSH_NO_THREADS

int thread_count() { return 1; }
void set_thread_count(int count) { check_thread_count(count); }

void run_in_parallel(int64_t count, int64_t, RangeTask task, void* state) {
  if (count > 0) task(state, 0, count);
}

#else

namespace {

using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release;

constexpr std::chrono::microseconds kSpinBeforeSleep{100};
constexpr int64_t kChunksPerThread = 32;
// Some processors fetch cache lines in pairs.
constexpr size_t kApart = 128;

struct Job {
  RangeTask task;
  void* state;
  int64_t count;
  int64_t chunk_size;
  int threads;
};

struct Chunks {
  uint32_t begin = 0, end = 0;
  uint32_t size() const { return end - begin; }
};

// One thread's share of the job. A worker learns all that it needs from this one cache line.
struct alignas(kApart) Share {
  alignas(8) std::atomic<Chunks> unclaimed{};
  Job job{};  // Readable only while holding a claim, which keeps the job from ending.

  bool has_work() const { return unclaimed.load().size() != 0; }

  // Takes half of what is left. The owner works from the front and thieves from the back.
  Chunks claim(bool owner) {
    Chunks left = unclaimed.load(memory_order_relaxed);
    while (left.size() != 0) {
      uint32_t half = (left.size() + 1) / 2;
      uint32_t cut = owner ? left.begin + half : left.end - half;
      Chunks front{left.begin, cut}, back{cut, left.end};
      if (unclaimed.compare_exchange_weak(left, owner ? back : front, memory_order_acquire,
                                          memory_order_relaxed))
        return owner ? front : back;
    }
    return {};
  }
};

struct Member {
  Share share;
  alignas(kApart) std::atomic<bool> asleep{false};
  std::mutex mutex;
  std::condition_variable alarm;
};

// Member 0 is whichever thread is calling. The pool is never destroyed, so that its workers can
// outlast static destructors.
class Pool {
 public:
  Pool() { members_[0] = new Member; }

  // Returns how many threads there are to use, which is fewer if the system refuses one.
  int grow_to(int threads) {
    while (size_ < threads && !refused_) refused_ = !start_worker();
    return std::min(size_, threads);
  }

  void run(const Job& job) {
    const auto chunks = static_cast<uint32_t>((job.count - 1) / job.chunk_size + 1);
    const uint32_t threads = job.threads;
    // The caller starts first, so it gets any odd chunk.
    auto start = [&](uint32_t member) { return (chunks * member + threads - 1) / threads; };
    for (uint32_t i = threads; i-- > 0;) {
      members_[i]->share.job = job;
      members_[i]->share.unclaimed.store({start(i), start(i + 1)}, memory_order_release);
    }
    // With the worker's own ordered accesses, ensures that it sees the job or is seen asleep.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (uint32_t i = 1; i < threads; ++i) wake(*members_[i]);

    expected_from_workers_ += chunks - work(0, job.threads);
    wait_until(
        [&] { return done_by_workers_.load(memory_order_acquire) == expected_from_workers_; });
    if (failed_.load(memory_order_relaxed)) {
      failed_.store(false, memory_order_relaxed);
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

 private:
  bool start_worker() {
    auto member = std::make_unique<Member>();
    members_[size_] = member.get();
    // Signals from outside belong to the host's threads. A new thread inherits the mask.
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    try {
      std::thread([this, index = size_] { serve(index); }).detach();
      member.release();
      ++size_;
    } catch (const std::exception&) {
      members_[size_] = nullptr;
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return member == nullptr;
  }

  static void wake(Member& member) {
    if (!member.asleep.load(memory_order_relaxed)) return;
    {
      std::lock_guard lock(member.mutex);
      member.asleep.store(false);
    }
    member.alarm.notify_one();
  }

  [[noreturn]] void serve(int index) {
#ifdef __linux__
    pthread_setname_np(pthread_self(), "rushlight");
#endif
    Member& self = *members_[index];
    auto has_work = [&] { return self.share.has_work(); };
    while (true) {
      if (spin_for(kSpinBeforeSleep, has_work)) {
        if (uint32_t done = work(index, 0)) done_by_workers_.fetch_add(done, memory_order_release);
        continue;
      }
      // Once woken it spins again even if the job is gone, to be in time for the next.
      std::unique_lock lock(self.mutex);
      self.asleep.store(true);
      if (has_work()) self.asleep.store(false);
      self.alarm.wait(lock, [&] { return !self.asleep.load(); });
    }
  }

  // Runs a member's own chunks, then what it can take from the others, and returns their number.
  // A worker passes no `threads`: it may read that only after its first claim.
  uint32_t work(int index, int threads) {
    uint32_t done = 0;
    for (int step = 0; step == 0 || step < threads; ++step) {
      Share& share = members_[step == 0 ? index : (index + step) % threads]->share;
      for (Chunks chunks; (chunks = share.claim(step == 0)).size() != 0; done += chunks.size()) {
        threads = share.job.threads;
        execute(share.job, chunks);
      }
    }
    return done;
  }

  void execute(const Job& job, Chunks chunks) {
    if (failed_.load(memory_order_relaxed)) return;
    try {
      uint64_t end = std::min<uint64_t>(job.count, uint64_t{chunks.end} * job.chunk_size);
      job.task(job.state, chunks.begin * job.chunk_size, static_cast<int64_t>(end));
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  Member* members_[kMaxThreads] = {};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  alignas(kApart) std::atomic<uint32_t> done_by_workers_{0};
  alignas(kApart) uint32_t expected_from_workers_ = 0;
  int size_ = 1;
  bool refused_ = false;
};

std::atomic<int> chosen_thread_count{0};
alignas(kApart) SpinLock pool_in_use;
Pool* pool = nullptr;

// A child has none of its parent's workers, so it starts a pool of its own.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  pool = nullptr;
  pool_in_use.unlock();
});

// The first entry of OpenMP's list. Like OpenMP, this takes an invalid value as unset: the variable
// may be meant for another library.
int read_openmp_thread_count() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  return text ? std::clamp<long>(std::strtol(text, nullptr, 10), 0, kMaxThreads) : 0;
}

int default_thread_count() {
  const char* text = std::getenv("RUSHLIGHT_NUM_THREADS");
  if (text == nullptr || *text == '\0') {
    const int openmp_count = read_openmp_thread_count();
    return openmp_count > 0 ? openmp_count : std::min(get_usable_core_count(), kMaxThreads);
  }
  int count = 0;
  const char* end = text + std::strlen(text);
  if (std::from_chars(text, end, count).ptr != end || count < 1 || count > kMaxThreads)
    fail(RUSH_RUNTIME_ERROR, "RUSHLIGHT_NUM_THREADS must be an integer from 1 to ", kMaxThreads,
         ", got '", text, "'");
  return count;
}

}  // namespace

int thread_count() {
  int count = chosen_thread_count.load(memory_order_relaxed);
  if (count != 0) return count;
  chosen_thread_count.compare_exchange_strong(count, default_thread_count());
  return chosen_thread_count.load();
}

void set_thread_count(int count) {
  check_thread_count(count);
  chosen_thread_count.store(count);
}

void run_in_parallel(int64_t count, int64_t grain, RangeTask task, void* state) {
  if (count <= 0) return;
  grain = std::max<int64_t>(grain, 1);
  const int64_t grains = (count - 1) / grain + 1;
  int threads = static_cast<int>(std::min<int64_t>(thread_count(), grains));
  // A nested or concurrent call does its own work: the cores are busy already.
  if (threads == 1 || !pool_in_use.try_lock()) return task(state, 0, count);
  std::lock_guard lock(pool_in_use, std::adopt_lock);
  if (pool == nullptr) pool = new Pool;
  threads = pool->grow_to(threads);
  const int64_t grains_per_chunk = (grains - 1) / (threads * kChunksPerThread) + 1;
  pool->run({task, state, count, grains_per_chunk * grain, threads});
}

#endif

}  // namespace rush
