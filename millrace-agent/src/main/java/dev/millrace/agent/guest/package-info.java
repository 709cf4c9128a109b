/** Serves an application that has its own copy of Millrace. */
@NullMarked
package dev.millrace.agent.guest;

import org.jspecify.annotations.NullMarked;
