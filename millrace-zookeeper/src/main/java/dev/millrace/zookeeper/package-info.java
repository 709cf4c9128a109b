/** The same settings for a fleet, from a ZooKeeper node. Start at {@link ZooKeeperSettings}. */
@NullMarked
package dev.millrace.zookeeper;

import org.jspecify.annotations.NullMarked;
