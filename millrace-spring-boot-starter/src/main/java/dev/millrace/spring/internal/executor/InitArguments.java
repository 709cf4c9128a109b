package dev.millrace.spring.internal.executor;

import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * What Spring's {@code initialize()} passes to an executor or a scheduler. Spring calls it once for
 * each name that a bean has, and that must make no second pool.
 */
record InitArguments(ThreadFactory threads, RejectedExecutionHandler whenFull) {

  /** Sets only what differs, since a setter would override what the properties say. */
  void applyChanges(InitArguments before, ThreadPoolExecutor pool) {
    if (!threads.equals(before.threads)) {
      pool.setThreadFactory(threads);
    }
    if (!whenFull.equals(before.whenFull)) {
      pool.setRejectedExecutionHandler(whenFull);
    }
  }
}
