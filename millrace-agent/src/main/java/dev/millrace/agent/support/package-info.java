/** The agent's messages. */
@NullMarked
package dev.millrace.agent.support;

import org.jspecify.annotations.NullMarked;
