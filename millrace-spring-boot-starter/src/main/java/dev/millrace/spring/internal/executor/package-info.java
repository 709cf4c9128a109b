/**
 * The pools that the starter makes, and the wait for their tasks when the context closes. Not API.
 *
 * <p>Spring's executor and scheduler are subclassed, so that their beans keep their types, settings
 * and lifecycle. Every pool is built through {@code ContextPools.build}, and passes every task
 * through the application's {@code TaskDecorator} on the submitting thread.
 *
 * <p>It calls {@code internal.naming}, {@code internal.context} and {@code internal.properties}.
 */
@NullMarked
package dev.millrace.spring.internal.executor;

import org.jspecify.annotations.NullMarked;
