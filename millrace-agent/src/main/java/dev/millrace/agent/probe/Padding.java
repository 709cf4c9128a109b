package dev.millrace.agent.probe;

/**
 * Keeps a subclass's fields off the cache line of the object before it. The garbage collector moves
 * a pool's worker slots next to each other, and each is written for every task.
 */
@SuppressWarnings("unused")
abstract class Padding {
  private int gap; // Or the JVM would put one of the subclass's fields next to the header.
  private long p0, p1, p2, p3, p4, p5, p6, p7;
}
