/**
 * {@code supply}, and the {@code CompletableFuture}s that derive from it.
 *
 * <p>The pool completes a stage however its task ends. A failure is recorded where it arises, in
 * the task or in a callback, and counts as read when any stage that it has spread to shows it. No
 * stage keeps a finished one reachable. This package calls {@code future} and what lies below that.
 */
package dev.millrace.engine.stage;
