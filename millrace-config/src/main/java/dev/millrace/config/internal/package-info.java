/**
 * What a settings file and a ZooKeeper node have in common: applying each revision of a document
 * and reporting the outcome. Not API; it is public only for {@code millrace-zookeeper}.
 *
 * <p>It calls only core's public classes, and knows nothing of files, nodes or formats.
 */
@NullMarked
package dev.millrace.config.internal;

import org.jspecify.annotations.NullMarked;
