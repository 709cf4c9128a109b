/**
 * The only classes of the agent that are on the application's class path. They load the rest by
 * name.
 */
@NullMarked
package dev.millrace.agent;

import org.jspecify.annotations.NullMarked;
