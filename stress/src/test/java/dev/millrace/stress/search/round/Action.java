package dev.millrace.stress.search.round;

/** What a thread or a task of a scenario does. */
@FunctionalInterface
public interface Action {
  /** Draws from the given choices alone, so that the seed decides whatever the threads' order. */
  void run(Choices choices) throws Exception;
}
