/** Patches the JDK's classes with Byte Buddy, so that they call {@code hooks}. */
@NullMarked
package dev.millrace.agent.weave;

import org.jspecify.annotations.NullMarked;
