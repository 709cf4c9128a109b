package dev.millrace;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.millrace.engine.report.Outcome;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The layers and sizes of the packages, and what the module shows and needs. */
class ArchitectureTest {
  /** The packages under {@code dev.millrace}. Each may use only those before it. */
  private static final List<String> LAYERS =
      List.of(
          "internal.support",
          "internal.text",
          "internal.wait",
          "internal.queue",
          "internal.timer",
          "internal.sizing",
          "internal.limit",
          "policy",
          "stats",
          "settings",
          "queue",
          "task",
          "time",
          "engine.state",
          "engine.helper",
          "engine.config",
          "engine.report",
          "engine.task",
          "engine.kind",
          "engine.lane",
          "engine.execution",
          "engine.queue",
          "engine.worker",
          "engine.sizing",
          "engine.nested",
          "engine.admission",
          "engine.future",
          "engine.stage",
          "engine.schedule",
          "engine.watch",
          "engine.tuning",
          "engine.jmx",
          "engine",
          "spi",
          "");

  private static JavaClasses core;
  private static Set<String> exported;

  @BeforeAll
  static void readCompiledModule() throws URISyntaxException {
    Path root =
        Path.of(MillraceExecutor.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    core = new ClassFileImporter().importPath(root);
    exported =
        ModuleFinder.of(root).find("dev.millrace").orElseThrow().descriptor().exports().stream()
            .map(ModuleDescriptor.Exports::source)
            .collect(toSet());
  }

  @Test
  void importsPointOnlyDownward() {
    assertThat(core.stream().map(ArchitectureTest::layerOf).collect(toSet()))
        .containsExactlyInAnyOrderElementsOf(LAYERS);
    assertThat(dependencies())
        .filteredOn(
            use ->
                LAYERS.indexOf(layerOf(use.getTargetClass()))
                    > LAYERS.indexOf(layerOf(use.getOriginClass())))
        .isEmpty();
  }

  private static String layerOf(JavaClass type) {
    return type.getPackageName().replaceFirst("dev\\.millrace\\.?", "");
  }

  private static List<Dependency> dependencies() {
    return core.stream()
        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
        .filter(use -> use.getTargetClass().getPackageName().startsWith("dev.millrace"))
        .toList();
  }

  @Test
  void noCycleHasMoreThanTwelveSourceFiles() {
    Map<String, Set<String>> uses = new HashMap<>();
    for (Dependency use : dependencies()) {
      uses.computeIfAbsent(fileOf(use.getOriginClass()), file -> new HashSet<>())
          .add(fileOf(use.getTargetClass()));
    }
    Map<String, Set<String>> reach = new HashMap<>();
    uses.keySet().forEach(file -> reach.put(file, reachableFrom(file, uses)));

    assertThat(reach).hasSizeGreaterThan(100);
    reach.forEach(
        (file, reached) ->
            assertThat(reached)
                .filteredOn(other -> reach.getOrDefault(other, Set.of()).contains(file))
                .as("the files in a cycle with %s", file)
                .hasSizeLessThanOrEqualTo(12));
  }

  private static String fileOf(JavaClass type) {
    return type.getBaseComponentType().getName().replaceFirst("\\$.*", "");
  }

  private static Set<String> reachableFrom(String start, Map<String, Set<String>> uses) {
    Set<String> reached = new HashSet<>();
    Deque<String> open = new ArrayDeque<>(List.of(start));
    while (!open.isEmpty()) {
      uses.getOrDefault(open.pop(), Set.of()).stream().filter(reached::add).forEach(open::push);
    }
    return reached;
  }

  @Test
  void everyPackageOfEveryLibraryIsSmallAndDescribed() throws IOException {
    Map<Path, List<String>> packages = new TreeMap<>();
    try (var modules = Files.newDirectoryStream(Path.of(".."), "millrace-*")) {
      for (Path module : modules) {
        Path sources = module.resolve("src/main/java/dev");
        try (Stream<Path> paths = Files.exists(sources) ? Files.walk(sources) : Stream.of()) {
          packages.putAll(
              paths
                  .filter(Files::isRegularFile)
                  .collect(
                      groupingBy(
                          Path::getParent,
                          mapping(file -> file.getFileName().toString(), toList()))));
        }
      }
    }

    assertThat(packages.keySet()).anyMatch(path -> path.toString().contains("millrace-monitor"));
    packages.forEach(
        (path, files) ->
            assertThat(files)
                .as("%s", path)
                .hasSizeLessThanOrEqualTo(16)
                .contains("package-info.java"));
  }

  @Test
  void onlyTheWiringAndThePublicClassesNameTheEngine() {
    classes()
        .that()
        .haveSimpleName("Engine")
        .should()
        .onlyHaveDependentClassesThat()
        .resideInAnyPackage("dev.millrace", "dev.millrace.engine")
        .check(core);
  }

  @Test
  void outcomesAreCountedInOnePlace() {
    assertThat(core.stream().flatMap(type -> type.getMethodCallsFromSelf().stream()))
        .filteredOn(call -> call.getName().equals("count"))
        .filteredOn(call -> call.getTargetOwner().isAssignableTo(Outcome.Counter.class))
        .map(call -> call.getOriginOwner().getSimpleName() + "." + call.getOrigin().getName())
        // The second counts for no pool: it only links the call site.
        .containsExactlyInAnyOrder("TaskCompletion.record", "WorkerPool.preload");
  }

  @Test
  void internalPackagesShareOnlyTheirUtilities() {
    slices()
        .matching("dev.millrace.internal.(*)..")
        .should()
        .notDependOnEachOther()
        .ignoreDependency(
            alwaysTrue(),
            resideInAnyPackage("dev.millrace.internal.support", "dev.millrace.internal.wait"))
        .check(core);
  }

  @Test
  void coreUsesOnlyTheJdk() {
    classes()
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "dev.millrace..", "java..", "javax.management..", "jdk.jfr..", "org.jspecify..")
        .check(core);
  }

  @Test
  void moduleExportsAllButTheEngineAndTheInternals() {
    assertThat(exported)
        .containsExactlyInAnyOrder(
            "dev.millrace",
            "dev.millrace.queue",
            "dev.millrace.task",
            "dev.millrace.time",
            "dev.millrace.policy",
            "dev.millrace.settings",
            "dev.millrace.spi",
            "dev.millrace.stats");
  }

  @Test
  void exportedSignaturesNameNoHiddenType() {
    List<JavaClass> api = core.stream().filter(ArchitectureTest::isApi).toList();

    assertThat(api).isNotEmpty();
    assertThat(api)
        .allSatisfy(
            type ->
                assertThat(typesInSignatures(type))
                    .as("hidden types in the signatures of %s", type.getName())
                    .filteredOn(ArchitectureTest::isHidden)
                    .isEmpty());
  }

  private static boolean isApi(JavaClass type) {
    return exported.contains(type.getPackageName())
        && isVisible(type)
        && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
  }

  private static boolean isHidden(JavaClass type) {
    String name = type.getPackageName();
    return name.startsWith("dev.millrace") && !exported.contains(name);
  }

  private static boolean isVisible(HasModifiers element) {
    return element.getModifiers().contains(JavaModifier.PUBLIC)
        || element.getModifiers().contains(JavaModifier.PROTECTED);
  }

  /** Inherited members count, since a package-private base class can bring them in. */
  private static List<JavaClass> typesInSignatures(JavaClass type) {
    Stream<JavaType> header =
        Stream.of(
                type.getSuperclass().stream(),
                type.getInterfaces().stream(),
                type.getTypeParameters().stream())
            .flatMap(types -> types);
    Stream<JavaClass> members =
        type.getAllMembers().stream()
            .filter(ArchitectureTest::isVisible)
            .flatMap(member -> member.getAllInvolvedRawTypes().stream());
    Stream<JavaClass> thrown =
        type.getCodeUnits().stream()
            .filter(ArchitectureTest::isVisible)
            .flatMap(unit -> unit.getExceptionTypes().stream());
    return Stream.of(
            header.flatMap(part -> part.getAllInvolvedRawTypes().stream()), members, thrown)
        .flatMap(types -> types)
        .toList();
  }
}
