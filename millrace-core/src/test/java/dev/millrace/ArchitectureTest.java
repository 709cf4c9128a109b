package dev.millrace;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The package layers, and what the module shows and needs. */
class ArchitectureTest {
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
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("root")
        .definedBy("dev.millrace")
        .layer("engine")
        .definedBy("dev.millrace.engine..")
        .layer("parts")
        .definedBy("dev.millrace.queue", "dev.millrace.task")
        .layer("values")
        .definedBy("dev.millrace.policy", "dev.millrace.settings", "dev.millrace.stats")
        .layer("internal")
        .definedBy("dev.millrace.internal..")
        .whereLayer("root")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("engine")
        .mayOnlyBeAccessedByLayers("root")
        .whereLayer("parts")
        .mayOnlyBeAccessedByLayers("root", "engine")
        .whereLayer("values")
        .mayOnlyBeAccessedByLayers("root", "engine", "parts")
        .check(core);
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("dev.millrace.(**)").should().beFreeOfCycles().check(core);
  }

  @Test
  void internalPackagesShareOnlyTheirSupport() {
    slices()
        .matching("dev.millrace.internal.(*)..")
        .should()
        .notDependOnEachOther()
        .ignoreDependency(alwaysTrue(), resideInAPackage("dev.millrace.internal.support"))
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
            "dev.millrace.policy",
            "dev.millrace.settings",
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
