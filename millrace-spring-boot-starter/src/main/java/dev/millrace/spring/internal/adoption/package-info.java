/**
 * Adopts or watches the application's own executors, and reports at start-up what became of each.
 * Not API.
 *
 * <p>An adopted bean is replaced by a copy that runs on Millrace, before Spring initializes it. A
 * bean that cannot be copied faithfully is never changed. Only {@code SpringFields} and {@code
 * PoolFinder} use reflection.
 *
 * <p>It calls {@code internal.executor} and {@code internal.context}.
 */
@NullMarked
package dev.millrace.spring.internal.adoption;

import org.jspecify.annotations.NullMarked;
