package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A method whose signature Spark has changed would just stop being called. */
class InternalsTest {
  private static final String DIFFER = "this Spark's internals differ: " + Theirs.class.getName();

  static class Theirs {
    int failures;

    public void launch(double cpus) {}

    public long count() {
      return 0;
    }

    public void stop() {}
  }

  static class Outdated extends Theirs {
    public void launch(int cpus) {}

    public void pause() {}

    @Override
    public void stop() {}
  }

  static class ForBothVersions extends Theirs {
    public void launch(int cpus) {}

    @Override
    public void launch(double cpus) {}

    void notPublic() {}
  }

  static class OtherResult {
    public int count() {
      return 0;
    }
  }

  @Test
  void changedAndDroppedMethodsAreNamed() {
    assertEquals(
        DIFFER + " has changed or dropped launch, pause",
        assertThrows(Declined.class, () -> Internals.checkOverrides(Outdated.class)).getMessage());
  }

  @Test
  void oneOverloadThatOverridesIsEnough() {
    assertDoesNotThrow(() -> Internals.checkOverrides(ForBothVersions.class));
  }

  @Test
  void aChangedResultIsAChangedMethod() throws NoSuchMethodException {
    assertFalse(Internals.overrides(OtherResult.class.getMethod("count"), Theirs.class));
  }

  @Test
  void aFieldOfAnotherTypeIsNamed() {
    assertEquals("failures", Internals.field(Theirs.class, "failures", int.class).getName());
    Declined declined =
        assertThrows(Declined.class, () -> Internals.field(Theirs.class, "failures", long.class));
    assertEquals(DIFFER + " has no field failures of type long", declined.getMessage());
  }

  @ParameterizedTest
  @ValueSource(strings = {"2.4.8", "3.0.0", "3.4.4"})
  void anOldSparkIsDeclined(String version) {
    assertEquals(
        "Spark " + version + " is older than 3.5",
        assertThrows(Declined.class, () -> Installer.checkVersion(version)).getMessage());
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.5.0", "3.5.1-amzn-0", "4.0.0-preview2", "10.1.0"})
  void aNewerOneIsTried(String version) {
    assertDoesNotThrow(() -> Installer.checkVersion(version));
  }
}
