package dev.millrace.config;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.millrace.settings.Setting;
import dev.millrace.settings.SettingsException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * Reads YAML into flat keys.
 *
 * <p>It walks the parser's nodes and constructs no objects, so a value is the text that was
 * written: {@code 010} is not octal, and a pool may be named {@code off}. Aliases make the nodes a
 * graph, which can have cycles or expand to any size, so the walk is bounded in depth and in work.
 */
final class YamlReader {
  private static final int MAX_DEPTH = 50;
  private static final int MAX_EXPANDED_CHARS = 8 * SettingsParser.MAX_BYTES;

  private static final Pattern KEY_WITHOUT_SPACE = Pattern.compile("([\\w.-]+)[:=\uFF1A]");

  /** The keys under {@code millrace} at any depth, except the names of pools, lanes and alarms. */
  private static final Set<String> KNOWN_KEYS =
      Stream.concat(
              Stream.of("pools", "defaults", "alarms", "lanes", "max-concurrency", "max-rate"),
              Setting.all().stream().map(Setting::key))
          .map(YamlReader::relaxed)
          .collect(toUnmodifiableSet());

  /**
   * The known keys that format 1 began with. A later one cannot be refused outside {@code
   * millrace}, since a document in use may have it as a key of the application's.
   */
  private static final Pattern FIRST_KEYS =
      Pattern.compile(
          "pools|defaults|alarms|(core|max)?threads|autosize|(core|block|queue|run)timeout"
              + "|keepalive|queuecapacity|growth|whenfull|daemon|bypriority|alarms\\.(queuefull"
              + "|threadsbusy|rejections|failures|stucktask|stalled|settingschanged)\\..*");

  private final Entries entries = new Entries();
  private long expandedChars;

  private YamlReader() {}

  static Entries read(String text) {
    YamlReader reader = new YamlReader();
    List<Node> documents =
        compose(text.lines().map(YamlReader::replaceInnerTabs).collect(joining("\n")));
    if (documents.size() > 1) {
      throw errorAt(documents.get(1), "a second YAML document starts here. Keep to one.");
    }
    for (Node document : documents) {
      reader.addDocument(document);
    }
    return reader.entries;
  }

  /** YAML forbids tabs only as indentation, but the parser refuses most others too. */
  private static String replaceInnerTabs(String line) {
    String content = line.stripLeading();
    if (content.isEmpty()) {
      return "";
    }
    int indent = content.startsWith("#") ? 0 : line.length() - content.length();
    return line.substring(0, indent) + line.substring(indent).replace('\t', ' ');
  }

  /** Returns the documents that are not empty. */
  private static List<Node> compose(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setNestingDepthLimit(MAX_DEPTH);
    // An alias costs nothing until the walk expands it, and any number of pools may share one.
    options.setMaxAliasesForCollections(Integer.MAX_VALUE);
    List<Node> documents = new ArrayList<>();
    try {
      new Yaml(options).composeAll(new StringReader(text)).forEach(documents::add);
    } catch (MarkedYAMLException e) {
      throw new SettingsException(
          line(e.getProblemMark())
              + "this is not valid YAML: "
              + Entries.abbreviate(e.getProblem()));
    } catch (YAMLException | IllegalArgumentException e) { // The latter for an escape out of range.
      throw new SettingsException("It cannot be read as YAML: " + e.getMessage());
    }
    documents.removeIf(YamlReader::isEmpty);
    return documents;
  }

  private void addDocument(Node document) {
    if (!(document instanceof MappingNode mapping)) {
      throw errorAt(
          document,
          "expected \"millrace:\". Only a name that ends in .properties is read as properties.");
    }
    boolean afterRoot = false;
    for (Map.Entry<String, Node> child : children("", mapping, 0).entrySet()) {
      String key = child.getKey();
      if (afterRoot && KNOWN_KEYS.contains(relaxed(key))) {
        reportUnindented(key);
      }
      afterRoot = Entries.isUnderRoot(key);
      if (afterRoot) {
        add(key, child.getValue(), 1);
      }
    }
  }

  private static void reportUnindented(String key) {
    String problem =
        Entries.abbreviate(key)
            + " is outside \"millrace\". Indent it, or if it is the application's, move it above.";
    if (FIRST_KEYS.matcher(relaxed(key)).matches()) {
      throw new SettingsException(problem);
    }
    System.getLogger("dev.millrace")
        .log(System.Logger.Level.WARNING, "A key of a settings document is ignored: " + problem);
  }

  private void add(String key, Node node, int depth) {
    if (isEmpty(node)) {
      entries.add(key, "");
    } else if (node instanceof ScalarNode scalar) {
      checkLimits(node, scalar.getValue().length(), depth);
      Matcher start = KEY_WITHOUT_SPACE.matcher(scalar.getValue());
      if (start.lookingAt() && KNOWN_KEYS.contains(relaxed(start.group(1)))) {
        // Such a value runs on over the following lines, which may hold secrets.
        String firstWord = scalar.getValue().split("\\s", 2)[0];
        throw errorAt(node, "a key needs a colon and a space after it: " + firstWord);
      }
      entries.add(key, scalar.getValue());
    } else if (node instanceof MappingNode mapping) {
      children(key + ".", mapping, depth).forEach((child, value) -> add(child, value, depth + 1));
    } else {
      throw errorAt(node, key + " is a list, and no setting takes one.");
    }
  }

  /** Returns a mapping's values by their full keys: its own, then those that it merges in. */
  private Map<String, Node> children(String prefix, MappingNode mapping, int depth) {
    Map<String, Node> children = new LinkedHashMap<>();
    List<Node> merged = new ArrayList<>();
    for (NodeTuple pair : mapping.getValue()) {
      if (!(pair.getKeyNode() instanceof ScalarNode name)) {
        throw errorAt(pair.getKeyNode(), "a key must be plain text.");
      }
      String key = prefix + name.getValue();
      Node value = pair.getValueNode();
      checkLimits(name, key.length(), depth);
      if (name.getTag().equals(Tag.MERGE)) {
        merged.addAll(value instanceof SequenceNode list ? list.getValue() : List.of(value));
      } else if (children.putIfAbsent(key, value) != null && Entries.isUnderRoot(key)) {
        throw errorAt(name, key + " is given twice. Keep one.");
      }
    }
    for (Node source : merged) {
      if (!(source instanceof MappingNode inherited)) {
        throw errorAt(source, prefix + "<< can merge only keys with their values.");
      }
      checkLimits(source, prefix.length(), depth);
      children(prefix, inherited, depth + 1).forEach(children::putIfAbsent);
    }
    return children;
  }

  /** Adds to the document's expanded size, and throws if that or the depth is over its limit. */
  private void checkLimits(Node node, int chars, int depth) {
    if (depth > MAX_DEPTH) {
      throw errorAt(node, "aliases nest more than " + MAX_DEPTH + " deep.");
    }
    expandedChars += chars + 1;
    if (expandedChars > MAX_EXPANDED_CHARS) {
      throw errorAt(node, "with its aliases and keys written out, the document is over 8 MB.");
    }
  }

  private static String relaxed(String key) {
    return key.replace("-", "").replace("_", "").toLowerCase(Locale.ROOT);
  }

  private static boolean isEmpty(Node node) {
    return node instanceof MappingNode mapping
        ? mapping.getValue().isEmpty()
        : node.getTag().equals(Tag.NULL);
  }

  private static SettingsException errorAt(Node node, String problem) {
    return new SettingsException(line(node.getStartMark()) + Entries.abbreviate(problem));
  }

  private static String line(Mark mark) {
    return "Line " + (mark.getLine() + 1) + ": ";
  }
}
