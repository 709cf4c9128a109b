package dev.millrace.monitor;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The direction of imports, and what the module exports. */
class ArchitectureTest {
  private static final String API = "dev.millrace.monitor";

  private static Path root;
  private static JavaClasses classes;

  @BeforeAll
  static void readCompiledModule() throws URISyntaxException {
    root = Path.of(Monitor.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    classes = new ClassFileImporter().importPath(root);
  }

  @Test
  void packagesFormNoCycle() {
    // The pattern starts above the API package, so that this is a slice too.
    slices().matching("dev.millrace.(**)").should().beFreeOfCycles().check(classes);
  }

  @Test
  void moduleExportsOnlyTheApi() {
    assertThat(ModuleFinder.of(root).find(API).orElseThrow().descriptor().exports())
        .map(ModuleDescriptor.Exports::source)
        .containsExactly(API);
  }

  @Test
  void publicSignaturesNameNoInternalType() {
    List<JavaClass> named =
        classes.stream()
            .filter(type -> type.getPackageName().equals(API))
            .flatMap(type -> type.getAllMembers().stream())
            .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
            .flatMap(member -> member.getAllInvolvedRawTypes().stream())
            .toList();

    assertThat(named)
        .map(JavaClass::getPackageName)
        .contains(API)
        .noneMatch(name -> name.startsWith(API + ".internal"));
  }
}
