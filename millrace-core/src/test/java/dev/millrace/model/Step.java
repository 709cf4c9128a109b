package dev.millrace.model;

import java.util.function.Consumer;
import java.util.function.Function;

/** One generated operation. Both pools must give the same answer to it, or throw alike. */
record Step(String text, Function<Subject, Object> action) {
  /** Returns a step that has no answer. */
  static Step doing(String text, Consumer<Subject> action) {
    return new Step(
        text,
        subject -> {
          action.accept(subject);
          return "done";
        });
  }

  @Override
  public String toString() {
    return text;
  }
}
