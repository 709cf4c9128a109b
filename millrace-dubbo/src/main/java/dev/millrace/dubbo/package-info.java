/**
 * Runs Dubbo's calls on a Millrace pool. Set {@code threadpool="millrace"} on the protocol.
 *
 * <p>It keeps no state: Dubbo owns each pool and shuts it down. It calls only core's public classes
 * and Dubbo.
 */
@NullMarked
package dev.millrace.dubbo;

import org.jspecify.annotations.NullMarked;
