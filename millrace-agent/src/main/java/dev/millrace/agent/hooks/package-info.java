/**
 * What the patched JDK classes call. The build renames this package to {@code
 * java.util.concurrent}, and the agent defines its classes in the bootstrap loader. So each is one
 * class file, and refers to nothing but the JDK.
 */
@NullMarked
package dev.millrace.agent.hooks;

import org.jspecify.annotations.NullMarked;
