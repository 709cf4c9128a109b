/**
 * When a pool's MXBean is registered, and how, so that JMX keeps no class loader alive.
 *
 * <p>Nothing here is loaded unless the runtime has {@code java.management}.
 */
package dev.millrace.engine.jmx;
