/**
 * {@code supply}, and the {@code CompletableFuture}s that derive from it.
 *
 * <p>The pool completes a stage however its task ends. A failure is recorded where it arises, in
 * the task or in a callback, and counts as read once it is read from any stage that it spread to.
 * No stage retains a finished stage. This package calls {@code future} and the packages below it.
 */
package dev.millrace.engine.stage;
