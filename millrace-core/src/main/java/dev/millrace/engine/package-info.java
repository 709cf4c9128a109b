/**
 * The top of the engine: wiring, shutdown, maintenance ticks and snapshots.
 *
 * <p>These classes concern the whole pool, and are the only ones below the public API that use
 * {@link dev.millrace.engine.Engine}. Each subpackage has one job and imports only those below it,
 * in the order that {@code docs/architecture.md} shows.
 */
package dev.millrace.engine;
