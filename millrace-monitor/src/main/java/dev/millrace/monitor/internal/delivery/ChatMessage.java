package dev.millrace.monitor.internal.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.millrace.monitor.internal.alarm.Notice;
import dev.millrace.monitor.internal.delivery.Receiver.Item;
import dev.millrace.monitor.internal.support.Text;
import dev.millrace.settings.AlarmKind;
import java.util.LinkedHashMap;
import java.util.List;

/** Puts the notices that are waiting into one message for people to read, a line for each. */
final class ChatMessage {
  /** WeCom's limit, which is the lowest. */
  private static final int MAX_BYTES = 2_048;

  /** At three bytes a character, one line always fits. */
  private static final int MAX_LINE_LENGTH = 650;

  private record Alarm(String pool, long poolId, AlarmKind kind) {
    static Alarm of(Item item) {
      return new Alarm(item.notice().pool(), item.notice().poolId(), item.notice().kind());
    }
  }

  private ChatMessage() {}

  /**
   * Returns as many notices as fit, with those of the urgent alarms that are still up first. The
   * notices of one alarm keep their order, or one that is up again would seem to have cleared.
   */
  static List<Item> select(List<Item> oldestFirst) {
    List<Item> ordered =
        oldestFirst.stream()
            .collect(groupingBy(Alarm::of, LinkedHashMap::new, toList()))
            .values()
            .stream()
            .sorted(comparing(alarm -> !alarm.get(alarm.size() - 1).notice().urgent()))
            .flatMap(List::stream)
            .toList();
    int count = 1;
    while (count < ordered.size() && fits(ordered.subList(0, count + 1))) {
      count++;
    }
    return ordered.subList(0, count);
  }

  static String text(List<Item> message) {
    return message.stream().map(ChatMessage::line).collect(joining("\n"));
  }

  private static boolean fits(List<Item> message) {
    return WebhookFormat.withoutTags(text(message)).getBytes(UTF_8).length <= MAX_BYTES;
  }

  private static String line(Item item) {
    Notice notice = item.notice();
    String line = Text.clip("[" + notice.instance() + "] " + notice, MAX_LINE_LENGTH);
    boolean late = item.waited().toMinutes() > 0;
    return late ? line + " (" + Text.duration(item.waited()) + " ago)" : line;
  }
}
