/**
 * Publishes pools as Micrometer meters, and carries Micrometer's context from a submitter to its
 * task. The application brings {@code micrometer-core} for the first, and {@code
 * context-propagation} for the second.
 */
@NullMarked
package dev.millrace.micrometer;

import org.jspecify.annotations.NullMarked;
