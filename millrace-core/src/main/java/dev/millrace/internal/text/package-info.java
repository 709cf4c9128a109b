/** Text as people type it: durations, and keys in any spelling or with a typo. */
package dev.millrace.internal.text;
