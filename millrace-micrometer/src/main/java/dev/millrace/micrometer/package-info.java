/**
 * Publishes pools as Micrometer meters, and carries Micrometer's context from a submitter to its
 * task. The application brings {@code micrometer-core} for the first, and {@code
 * context-propagation} for the second.
 *
 * <p>It uses only the public API of Millrace's core. Meters hold pools weakly, and a pool is
 * counted once however many binders publish it.
 */
@NullMarked
package dev.millrace.micrometer;

import org.jspecify.annotations.NullMarked;
