/**
 * Answers the console's HTTP requests. {@code Routes} has {@code Access} check each one, and serves
 * a file from {@code Assets} or JSON from {@code Api}, which the views build.
 *
 * <p>Every request passes the Host check, and all but the page's files need the token if there is
 * one. Every request about a pool passes {@code PoolRef}, and every write {@code
 * Request.requireWrite}. It imports {@code sampling}, {@code alarm}, {@code inspection} and {@code
 * support}.
 */
package dev.millrace.monitor.internal.console;
