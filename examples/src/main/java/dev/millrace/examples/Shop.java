package dev.millrace.examples;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/**
 * A small service with two kinds of request on one pool. It knows nothing of Millrace: it takes an
 * {@code Executor}, and gives its tasks no name, lane or limit.
 */
final class Shop {
  private static final int CONNECTIONS = 10;

  private final Executor pool;
  private final Semaphore connections = new Semaphore(CONNECTIONS, true);

  /** Written by whoever makes the database sick, or well. */
  private volatile int queryMillis;

  Shop(Executor pool) {
    this.pool = pool;
  }

  /** Answers from a cache, and so has no need of the database. */
  CompletableFuture<String> browse(int product) {
    return CompletableFuture.supplyAsync(() -> answerAfter(1, "product " + product), pool);
  }

  /** Writes an invoice to the database. */
  CompletableFuture<String> bill(int order) {
    return CompletableFuture.supplyAsync(() -> query("invoice " + order), pool);
  }

  void setQueryMillis(int millis) {
    queryMillis = millis;
  }

  private String query(String result) {
    connections.acquireUninterruptibly();
    try {
      return answerAfter(queryMillis, result);
    } finally {
      connections.release();
    }
  }

  private static String answerAfter(int millis, String answer) {
    try {
      Thread.sleep(millis);
      return answer;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted before " + answer + " was ready", e);
    }
  }
}
