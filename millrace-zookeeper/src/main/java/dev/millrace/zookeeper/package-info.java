/**
 * The same settings for a fleet, from a ZooKeeper node. Start at {@link ZooKeeperSettings}.
 *
 * <p>One thread for each instance runs {@code NodeFollower}, which reads the {@code SettingsNode}
 * and publishes the outcome in a {@code StatusNode}. Only that thread waits for ZooKeeper, and no
 * failure of ZooKeeper changes a pool. The package calls only core's public classes, {@code
 * millrace-config}, Curator and Jackson.
 */
@NullMarked
package dev.millrace.zookeeper;

import org.jspecify.annotations.NullMarked;
