package dev.millrace.bench.service;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.IntSupplier;

/**
 * A contender's threads for one run, and how tasks reach them.
 *
 * @param executors all that must be stopped after the run
 * @param peakThreads the most threads that it has had at once
 * @param first takes the tasks of the first class
 * @param second takes those of the {@linkplain Flow#secondClass second class}
 */
record Pool(
    List<ExecutorService> executors, IntSupplier peakThreads, Executor first, Executor second) {

  static Pool of(ExecutorService executor, IntSupplier peakThreads) {
    return new Pool(List.of(executor), peakThreads, executor, executor);
  }

  static Pool of(ThreadPoolExecutor executor) {
    return of(executor, executor::getLargestPoolSize);
  }

  /** Returns the same threads, with another way in for each class of task. */
  Pool through(Executor first, Executor second) {
    return new Pool(executors, peakThreads, first, second);
  }

  void shutdownNow() {
    executors.forEach(ExecutorService::shutdownNow);
  }
}
