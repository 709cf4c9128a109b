/**
 * Decides which requests may hold a thread of the web server, so that one slow route cannot take
 * them all. It calls only core: the wiring tells it of routes, and of the pool. Not API.
 */
@NullMarked
package dev.millrace.spring.internal.routes;

import org.jspecify.annotations.NullMarked;
