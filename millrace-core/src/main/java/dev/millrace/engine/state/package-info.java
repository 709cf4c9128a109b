/**
 * A pool's run state and worker count, and the guard against its termination.
 *
 * <p>The state only moves forward. A pool terminates once, when it has no worker, no task that must
 * still run, and no hold. This is the lowest package of the engine.
 */
package dev.millrace.engine.state;
