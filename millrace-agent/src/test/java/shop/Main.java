package shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/**
 * The application that the tests run under the agent. Each line of input names a static method, as
 * {@code CLASS METHOD}, and is answered by a line with its result. It knows nothing of Millrace.
 */
public final class Main {
  public static final String ANSWER = "answer: ";

  private Main() {}

  public static void main(String[] args) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      Method step =
          Class.forName(line.substring(0, line.indexOf(' ')))
              .getDeclaredMethod(line.substring(line.indexOf(' ') + 1));
      step.setAccessible(true);
      try {
        System.out.println(ANSWER + step.invoke(null));
      } catch (InvocationTargetException e) {
        e.getCause().printStackTrace();
        System.exit(2);
      }
    }
  }
}
