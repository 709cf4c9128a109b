/**
 * Serves an application that has Millrace itself: shows its pools, and lets them see into plain
 * futures.
 *
 * <p>The application's Millrace, the <em>guest</em>, is another copy than the agent's, in another
 * class loader and perhaps of another version. Only its public API is called, by reflection.
 * Nothing here holds one of its objects or classes between calls.
 */
@NullMarked
package dev.millrace.agent.guest;

import org.jspecify.annotations.NullMarked;
