// doc:start
import dev.millrace.MillraceExecutor;
import java.time.Duration;

public class Hello {
  public static void main(String[] args) {
    try (MillraceExecutor pool = MillraceExecutor.builder("orders").build()) {
      System.out.println(pool.supply(() -> "Order 7 is billed", Duration.ofSeconds(30)).join());
      pool.submit(() -> Integer.parseInt("eight")); // Nobody reads this failure, so it is logged.
    }
  }
}
// doc:end
