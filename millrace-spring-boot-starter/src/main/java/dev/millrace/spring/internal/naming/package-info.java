/**
 * Tells pools, through {@link dev.millrace.spi.CurrentTask}, what Spring's wrappers and handlers
 * hide: the method that a task runs, and that it has failed. Not API.
 *
 * <p>Nothing here knows which executor a task goes to, and nothing changes what a method throws or
 * returns. It calls no other package of the starter.
 */
@NullMarked
package dev.millrace.spring.internal.naming;

import org.jspecify.annotations.NullMarked;
