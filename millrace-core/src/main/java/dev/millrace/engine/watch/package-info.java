/**
 * Reads and resizes the JDK's pools, which Millrace did not make.
 *
 * <p>Nothing here holds such a pool strongly between calls. Its methods may be the user's code, so
 * they are never called under a monitor, and no caller waits for them without a limit.
 */
package dev.millrace.engine.watch;
