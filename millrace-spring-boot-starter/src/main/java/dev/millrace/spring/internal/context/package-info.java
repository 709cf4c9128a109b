/**
 * Which pools belong to an application context, whoever built them, and how they are tuned and
 * destroyed. Not API.
 *
 * <p>A pool has at most one owning context, and only that context tunes it. A refresh changes all
 * of a context's pools or none.
 *
 * <p>It calls {@code internal.properties}.
 */
@NullMarked
package dev.millrace.spring.internal.context;

import org.jspecify.annotations.NullMarked;
