package dev.millrace.stress.search.round;

/**
 * A small use of one pool, through the public API. It makes the pool, gives it to {@link
 * Round#begin}, and sets threads to work on it. Its waits need no time limit: the round has one.
 */
@FunctionalInterface
public interface Scenario {
  void run(Round round, Choices choices) throws Exception;
}
