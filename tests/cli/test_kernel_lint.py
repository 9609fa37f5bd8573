"""The lint for code that only a GPU would show to be wrong."""
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

SOUND = """launch("fedreco::a", range, KOKKOS_LAMBDA(const Team& team) {
  if (x > 1'000) { note("}", '}'); }  // } KOKKOS_IF_ON_HOST
  Kokkos::parallel_for(
      Kokkos::TeamThreadRange(team, 4), [&](int i) { atomic::increment(counts[i]); });
  BODY
});
#ifdef __CUDA_ARCH__
#endif
"""


def lint(name, text):
    Path(name).write_text(text)
    result = subprocess.run([ROOT / "scripts/ci/check-kernels.py", name], capture_output=True, text=True)
    assert result.returncode == bool(result.stdout), result.stderr
    return result.stdout


def test_sound_kernel_passes():
    assert lint("a.cpp", SOUND) == ""


def test_lambda_in_a_header():
    assert lint("a.hpp", SOUND).startswith("a.hpp:1: ")


@pytest.mark.parametrize(
    "body, advice",
    [
        ("KOKKOS_IF_ON_HOST((use(captured);))", "outside the lambda"),
        ("#ifndef __CUDA_ARCH__\nuse(captured);\n#endif", "outside the lambda"),
        ('Kokkos::parallel_for("label", range, kernel);', "core/launch.hpp"),
        ("Kokkos::atomic_or(&byte, 1);", "core/atomics.hpp"),
    ],
)
def test_fault_is_found_with_its_line(body, advice):
    (finding,) = lint("a.cpp", SOUND.replace("BODY", body)).splitlines()
    assert finding.startswith("a.cpp:5: ") and advice in finding
