/** Runs Dubbo's calls on a Millrace pool. Set {@code threadpool="millrace"} on the protocol. */
@NullMarked
package dev.millrace.dubbo;

import org.jspecify.annotations.NullMarked;
