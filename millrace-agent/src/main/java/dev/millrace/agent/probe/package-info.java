/**
 * Measures the JDK's pools from what their hooks report, with the samplers of Millrace's own.
 *
 * <p>A hook runs on the application's thread: it waits for no other thread's work, and starts none.
 * Nothing here holds a pool or a task, apart from the slot of a worker that is holding them too.
 */
@NullMarked
package dev.millrace.agent.probe;

import org.jspecify.annotations.NullMarked;
