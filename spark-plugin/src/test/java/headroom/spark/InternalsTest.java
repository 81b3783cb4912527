package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

/** A method whose signature Spark has changed would just stop being called. */
class InternalsTest {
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
        "this Spark's internals differ: "
            + Theirs.class.getName()
            + " has changed or dropped launch, pause",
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
    assertTrue(declined.getMessage().endsWith("has no field failures of type long"));
  }
}
