"""What users' scripts rely on. Lines may be added here; none may be changed or removed."""

import re
from pathlib import Path

import pytest

# A flag that ends in = takes a value.
FLAGS = {
    "simulate": """-o= --output= --force --events= --era= --pileup= --seed= --run= --process= --compress=""",
    "import": """-o= --output= --force --assign= --run= --root-branch= --shard= --skip-bad-files --compress=
        --simulated
        --pick=""",
    "export": """--format= -o= --output= --force -c= --conditions=
        --pick=""",
    "conditions": """-o= --output= --force --base= --runs= --pixel-cabling= --pixel-gains= --pixel-gain-form=
        --pixel-thresholds= --pixel-geometry= --beam-spot= --field= --ecal-map= --ecal-pedestals=
        --ecal-gain-ratios= --ecal-templates= --ecal-covariances= --ecal-correlations= --ecal-adc-to-gev=
        --ecal-intercalib= --ecal-status= --ecal-time-calib= --ecal-time-offset= --ecal-time-bias=
        --ecal-sample-mask= --ecal-laser= --ecal-linear= --ecal-laser-reference= --ecal-laser-alpha=
        --bunch-spacing= --hcal-emap= --hcal-pedestals= --hcal-widths= --hcal-effective-pedestals=
        --hcal-effective-widths= --hcal-gains= --hcal-respcorrs= --hcal-qie= --hcal-qie-types=
        --hcal-quality= --hcal-sipm= --hcal-unit= --hcal-sipm-shape= --compress= --era=
        --ecal-geometry= --ecal-tower-map= --ecal-thresholds= --hcal-thresholds=
        --conddb= --global-tag= --tag= --snapshot=""",
    "run": """-o= --output= --force -c= --conditions= --steps= --keep= --config= --no-crc --allow-builtin
        --block-events= --threads= --streams= --memory= --schedule= --team-size= --scratch-bytes=
        --poison-buffers --compress= --shard= --skip-bad-files --lumi-mask= --max-events= --max-error-rate=
        --checkpoint-seconds= --time-limit= --metrics=
        --cut= --select= --pick= --assign= --simulated""",
    "status": """--json --lumis= --force --assume-whole""",
    "merge": """-o= --output= --force --compress= --partial""",
    "inspect": """--json""",
    "compare": """--tolerance=""",
    "report": """-o= --output= --force --reference= --event=""",
    "bench": """-c= --conditions= --steps= --keep= --config= --no-crc --allow-builtin --block-events= --threads=
        --streams= --memory= --schedule= --team-size= --scratch-bytes= --poison-buffers --seconds= --json
        --cut= --select= --assign= --simulated""",
}


@pytest.mark.parametrize("command", FLAGS)
def test_flags(fedreco, command):
    text = fedreco(command, "--help").stdout
    listed = re.findall(r"^  (-[-\w,]+)( [^ ])?", text, re.MULTILINE)
    found = {flag + "=" * bool(value) for flags, value in listed for flag in flags.split(",")}
    assert found - {"-h", "--help"} == set(FLAGS[command].split())
    examples = re.findall(r"^  fedreco (.*)", text, re.MULTILINE)
    assert examples and all(example.startswith(command) for example in examples)
    assert {word + "=" for word in re.findall(r" (-[-\w]+)", " ".join(examples))} <= {
        flag.rstrip("=") + "=" for flag in found
    }


def test_exit_codes(fedreco):
    assert re.fullmatch(r"fedreco \d+\.\d+\.\d+ \(Kokkos \S+ \w+, .*\)\n", fedreco("--version", code=0).stdout)
    fedreco("simulate", "--events", 40, "--pileup", 1, "-o", "a.h5", code=0)
    fedreco("simulate", "--events", 1, "--pileup", 1, "-o", "b.h5", code=0)
    fedreco("compare", "a.h5", "a.h5", code=0)
    fedreco("compare", "a.h5", "b.h5", code=1)
    for arguments in [], ["walk"], ["run", "a.h5"], ["inspect", "a.h5", "--what"], ["inspect", "absent.h5"]:
        fedreco(*arguments, code=2)
    Path("bad.h5").write_text("hello")
    run = ["run", "a.h5", "--steps", "daq", "--block-events", 1, "--threads", 1]
    fedreco(*run, "bad.h5", "--skip-bad-files", "-o", "c.h5", code=3)
    fedreco(*run, "--time-limit", 0, "-o", "d.h5", code=75)
    fedreco(*run, "-o", "d.h5", code=0)
