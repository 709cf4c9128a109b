/**
 * {@code supply}, and the {@code CompletableFuture}s that derive from it.
 *
 * <p>The pool completes a stage however its task ends, and knows whether a failure in a chain has
 * been read. No stage refers to an earlier one. This package calls {@code future} and what lies
 * below that.
 */
package dev.millrace.engine.stage;
