package dev.millrace.bench.sizing;

import com.zaxxer.hikari.HikariDataSource;
import dev.millrace.bench.measure.Work;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Reads a row through a HikariCP pool of ten connections. The database is in memory, so the query
 * pauses for the 20 ms that a server and the way to it would take.
 */
final class H2Work implements Work {
  private static final int ROWS = 1_000;

  private final HikariDataSource source = new HikariDataSource();

  H2Work() {
    source.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
    source.setMaximumPoolSize(10);
    source.setConnectionTimeout(0); // Its hand-out is not fair, so a thread can wait a whole run.
    try (Connection connection = source.getConnection();
        Statement setUp = connection.createStatement()) {
      setUp.execute("CREATE ALIAS PAUSE FOR 'java.lang.Thread.sleep(long)'");
      setUp.execute(
          "CREATE TABLE account (id INT PRIMARY KEY, balance INT)"
              + (" AS SELECT x, x FROM SYSTEM_RANGE(1, " + ROWS + ")"));
    } catch (SQLException e) {
      throw new IllegalStateException("Could not set up the database", e);
    }
  }

  @Override
  public void perform() throws SQLException {
    try (Connection connection = source.getConnection();
        PreparedStatement query =
            connection.prepareStatement("SELECT balance, PAUSE(?) FROM account WHERE id = ?")) {
      query.setLong(1, Math.round(Work.about(20)));
      query.setInt(2, 1 + ThreadLocalRandom.current().nextInt(ROWS));
      if (!query.executeQuery().next()) {
        throw new SQLException("A row is missing");
      }
    }
  }

  @Override
  public void close() {
    source.close();
  }
}
