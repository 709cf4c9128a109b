package dev.millrace.spring;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

/** What the starter's packages may call. */
class PackageLayersTest {
  private static final JavaClasses STARTER = new ClassFileImporter().importPath("target/classes");

  @Test
  void importsPointOnlyDownward() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("wiring")
        .definedBy("dev.millrace.spring")
        .layer("adoption")
        .definedBy("dev.millrace.spring.internal.adoption")
        .layer("executor")
        .definedBy("dev.millrace.spring.internal.executor")
        .layer("routes")
        .definedBy("dev.millrace.spring.internal.routes")
        .layer("context")
        .definedBy("dev.millrace.spring.internal.context")
        .layer("naming")
        .definedBy("dev.millrace.spring.internal.naming")
        .layer("report")
        .definedBy("dev.millrace.spring.internal.report")
        .layer("properties")
        .definedBy("dev.millrace.spring.internal.properties")
        .whereLayer("naming")
        .mayNotAccessAnyLayer()
        .whereLayer("wiring")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("adoption")
        .mayOnlyBeAccessedByLayers("wiring")
        .whereLayer("executor")
        .mayOnlyBeAccessedByLayers("wiring", "adoption")
        .whereLayer("context")
        .mayOnlyBeAccessedByLayers("wiring", "adoption", "executor")
        .check(STARTER);
  }

  @Test
  void onlyTheWiringNamesOptionalLibraries() {
    noClasses()
        .that()
        .resideInAPackage("..internal..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache..", "..web..", "..actuate..", "..micrometer..", "..cloud..", "..monitor..")
        .check(STARTER);
  }
}
