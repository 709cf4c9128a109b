/**
 * For frameworks that wrap their users' tasks: {@link dev.millrace.spi.CurrentTask} tells a pool
 * what a task really is, and that it has failed. An application has no need of it.
 */
package dev.millrace.spi;
