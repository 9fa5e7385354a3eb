// A persistent pool. The caller works too, and can finish any job alone, so a worker that starts late or
// never costs only speed.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace fuselane {

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each contended field has its own cache line.
class ThreadPool {
 public:
  explicit ThreadPool(int threads) : shares_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return static_cast<int>(shares_.size()); }
  uint64_t worker_tasks() const { return worker_tasks_.load(std::memory_order_relaxed); }

  // Calls `task(index, thread)` for each index below `count`, and returns when all are done. From then
  // until `rest`, the workers stay awake for the next job.
  template <class Task>
  void run(int count, const Task& task) {
    run(count, &task,
        [](const void* state, int index, int thread) { (*static_cast<const Task*>(state))(index, thread); });
  }
  bool awake() const { return awake_.load(std::memory_order_relaxed); }
  void rest() { awake_.store(false, std::memory_order_relaxed); }

  // A worker's life: returns when the pool is destroyed.
  void serve(int thread);

 private:
  using Function = void (*)(const void* state, int index, int thread);

  // Each thread starts on its own run of tasks, so that it meets the rows that it wrote in the last job,
  // still in its own cache. Then it helps with the others'.
  struct alignas(64) Share {
    std::atomic<int> left{0};
    int end = 0;
  };

  void run(int count, const void* state, Function function);
  void start_workers();
  int work(int thread);
  void wake_all();

  std::vector<Share> shares_;
  std::vector<std::thread> workers_;
  bool started_ = false;

  // Read only by a thread that has claimed a task, which keeps the job from ending under it.
  const void* state_ = nullptr;
  Function function_ = nullptr;

  alignas(64) std::atomic<uint32_t> job_{0};
  std::atomic<bool> awake_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<int> sleepers_{0};
  alignas(64) std::atomic<int> unfinished_{0};
  std::atomic<uint64_t> worker_tasks_{0};
};

}  // namespace fuselane
