/** Reads the options and starts the agent. It may call every other package. */
@NullMarked
package dev.millrace.agent.start;

import org.jspecify.annotations.NullMarked;
