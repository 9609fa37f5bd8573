"""Each text format, saved and typed in other ways, gives what the clean file gives."""

import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from crystals import ENDCAPS, geometry_text, tower_map_text
from formats import assert_same_bits, datasets

ANY_TEXT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n"),
    "comments": lambda text: "# first, of 2\n" + text.replace("\n", " # note 7\n# 1 2 3\n"),
    "title": lambda text: "Saved for the 2024 data\n\n" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
}
CASE = {"upper case": str.upper, "lower case": str.lower}
SEPARATORS = {
    f"separator {mark!r}": lambda text, mark=mark: text.replace(" ", mark) for mark in (",", ", ", ";", "|", "   ")
}
SPREADSHEET = {
    "decimal commas": lambda text: text.replace(" ", ";").replace(".", ","),
    "quotes": lambda text: re.sub(r"[^ \n]+", r'"\g<0>"', text).replace(" ", ","),
}
TABLE_FORMS = ANY_TEXT | CASE | SEPARATORS | SPREADSHEET


def crystals(*values):
    row = " ".join(map(str, values))
    return f"-85 1 0 {row} 838904321\n41 1 -1 {row} 872420481\n"


def cells(*values):
    row = " ".join(map(str, values))
    return f"-1 1 1 HB {row} 43100401\n21 3 2 HE {row} 45285403\n"


LASER = "T 1000 3000" + " 2000" * 92 + "\nP 838904321 0.5 0.75 0.25\n"
TABLES = {
    "ecal-pedestals": crystals(201.5, 1.5, 202, 1, 203, 0.5),
    "ecal-gain-ratios": crystals(1.9, 5.5),
    "ecal-templates": crystals(*np.arange(12) / 16),
    "ecal-covariances": "EB 3" + " 0.0001" * 12 + "\n",
    "ecal-intercalib": crystals(1.25),
    "ecal-thresholds": crystals(0.15),
    "ecal-time-calib": crystals(-0.5),
    "ecal-status": "838904321 3\n872420481 12\n",
    "ecal-laser": LASER,
    "ecal-linear": LASER,
    "ecal-laser-reference": crystals(0.9),
    "ecal-laser-alpha": "-85 1 1.25\n3 7 1.5\n",
    "ecal-adc-to-gev": "EB= 0.04 EE= 0.07\n",
    "ecal-time-offset": "EB= 1.5 EE= -2\n",
    "ecal-sample-mask": "EB= 1022 EE= 1021\n",
    "ecal-correlations": "EEG6 [10] = 1 0.25 0 0 0 0 0 0 0 0\n",
    "ecal-time-bias": "EB 30 0.5\nEB 60.5 0.25\n",
    "hcal-emap": "0 20 1 u 0 0 0 0 HB 1 1 1\n0 20 1 u 0 0 0 1 HF -29 3 2\n",
    "hcal-pedestals": "#U fC\n" + cells(1.5, 2, 3, 4),
    "hcal-effective-pedestals": "#U ADC\n" + cells(1.5, 2, 3, 4),
    "hcal-widths": "#U fC\n" + cells(*[0.25] * 16),
    "hcal-effective-widths": "#U fC\n" + cells(*[0.25] * 10),
    "hcal-gains": cells(0.5, 0.25, 0.5, 0.25),
    "hcal-respcorrs": cells(1.5),
    "hcal-thresholds": cells(0.25, 0.5),
    "hcal-qie": cells(*[0.5] * 32),
    "hcal-qie-types": cells(2),
    "hcal-quality": cells("(hex)", "800a"),
    "hcal-sipm": cells(4, 44.5, 0.01, 0, 0.25),
}


def as_text(columns):
    rows = zip(*([f"{value:.10g}" for value in values.tolist()] for values in columns.values()))
    return "".join(" ".join(row) + "\n" for row in [list(columns), *rows])


@pytest.fixture(scope="module")
def tables(fedreco, tmp_path_factory):
    """The small tables above, and the large maps of the built-in detector as text."""
    path = tmp_path_factory.mktemp("builtin") / "c.h5"
    fedreco("conditions", "-o", path)
    stored = datasets(path)
    names = "fed link roc detid roc_in_module module bad".split()
    cabling = {name: stored[f"pixel/cabling/0/{name}"][:160] for name in names}

    def modules(name):
        return stored[f"pixel/geometry/0/{name}"]

    with h5py.File(path) as file:
        geometry = {"module": np.arange(1856)} | {name: modules(name) for name in file["pixel/geometry/0"]}

    endcaps = "".join(
        f"{ix} {iy} {iz} 1 {id >> 13} {id >> 6 & 127} {id >> 3 & 7} {id & 7} 1 1 1 1\n"
        for (ix, iy, iz), id in zip(ENDCAPS, stored["ecal/endcap_map/0/electronics_id"].tolist(), strict=True)
    )
    large = {"pixel-cabling": as_text(cabling), "pixel-geometry": as_text(geometry), "ecal-map": endcaps}
    return TABLES | large | {"ecal-geometry": geometry_text(stored), "ecal-tower-map": tower_map_text(stored)}


def save(name, text):
    Path(name).write_bytes(text.encode())
    return name


def conditions_from(fedreco, tables, form):
    flags = [word for flag, text in tables.items() for word in (f"--{flag}", save(f"{flag}.txt", form(text)))]
    fedreco("conditions", *flags, "-o", "c.h5", "--force")
    return {table["table"]: table["content_id"] for table in fedreco.inspect("c.h5")["tables"]}


def test_every_table_in_every_form(fedreco, tables):
    flags = set(re.findall(r"--((?:ecal|hcal|pixel)-[a-z-]+) FILE", fedreco("conditions", "--help").stdout))
    assert flags == tables.keys() | {"pixel-gains"}  # The pixel gains are binary.
    clean = conditions_from(fedreco, tables, str)
    for name, form in TABLE_FORMS.items():
        assert conditions_from(fedreco, tables, form) == clean, name


def test_link_map(fedreco):
    text = "VERSION 16 09.02.2009\nFED: 0\nLNK: 1 MOD: BPix_BpI_SEC1_LYR1_LDR2F_MOD2 ROC: 0, 7\n"
    table = {"pixel-cabling": text + "FED: 32\nLNK: 1 MOD: FPix_BpI_D1_BLD3_PNL1_PLQ0 TYP: P4L\n"}
    clean = conditions_from(fedreco, table, str)
    quotes = {"quoted words": SPREADSHEET["quotes"], "quoted lines": lambda text: re.sub(r"(?m)^.+$", r'"\g<0>"', text)}
    for name, form in (ANY_TEXT | CASE | SEPARATORS | quotes).items():
        assert conditions_from(fedreco, table, form) == clean, name


def test_xml(fedreco):
    text = '<EcalGainRatios>\n<cell iEta="1" iPhi="2">\n<Gain12Over6>1.5</Gain12Over6>\n'
    table = {"ecal-gain-ratios": text + "<Gain6Over1>5.5</Gain6Over1>\n</cell>\n</EcalGainRatios>\n"}
    clean = conditions_from(fedreco, table, str)
    comments = {"comments": lambda text: "<!-- a -->\n" + text.replace("\n", "<!-- 1 -->\n")}
    for name, form in (ANY_TEXT | CASE | comments).items():
        assert conditions_from(fedreco, table, form) == clean, name


@pytest.fixture
def raw(fedreco):
    fedreco("simulate", "--events", 3, "--pileup", 1, "-o", "a.h5")
    with h5py.File("a.h5", "r+") as file:
        file["events/lumi"][:] = [1, 2, 5]
    return "a.h5"


def result_of(fedreco, *arguments):
    fedreco("run", *arguments, "-o", "reco.h5", "--force")
    with h5py.File("reco.h5") as file:
        return datasets("reco.h5"), file.attrs["configuration"]


def assert_same_results(fedreco, text, forms, arguments):
    save("text", text)
    clean, configuration = result_of(fedreco, *arguments)
    for name, form in forms.items():
        save("text", form(text))
        found = result_of(fedreco, *arguments)
        assert found[1] == configuration, name
        assert_same_bits(found[0], clean)
    return clean, configuration


JOB = 'steps = ["pixel", "daq"]\ncheck_crc = false\n[pixel]\nmin_electrons = 3000\nmorphing = "era"\n'


def test_job_file(fedreco, raw):
    forms = {name: form for name, form in ANY_TEXT.items() if name != "title"}
    forms["no spaces"] = lambda text: text.replace(" = ", "=")
    _, configuration = assert_same_results(fedreco, JOB, forms, [raw, "--config", "text"])
    assert b"check_crc = false" in configuration and b"min_electrons = 3000" in configuration


@pytest.mark.parametrize(
    "number, typed",
    [
        (1, 'steps = ["pixel"; "daq"]'),
        (1, 'Steps: ["pixel", "daq"]'),
        (2, "check_crc = False"),
        (2, "CHECK_CRC = false"),
        (2, "check_crc: false  # Faster."),
        (3, "[PIXEL]"),
        (4, "min_electrons 3000"),
        (4, "min_electrons\t3000"),
        (4, "min_electrons;3000"),
        (5, 'morphing = "ERA"'),
    ],
)
def test_job_file_that_is_not_toml_is_refused_with_the_line_as_it_should_be(fedreco, raw, number, typed):
    lines = JOB.splitlines()
    right, lines[number - 1] = lines[number - 1], typed
    job = "run", raw, "--config", save("text", "\n".join(lines)), "-o", "reco.h5"
    fedreco.refuses(*job, saying=[f"text: line {number}: ", f"Write this line as: {right}\n"])


def test_lumi_mask(fedreco, raw):
    forms = ANY_TEXT | {"other comments": lambda text: "/* a\nb */\n" + text.replace("\n", " // 7\n")}
    text = '{\n"1": [[1, 1],\n[4, 9]]\n}\n'
    clean, _ = assert_same_results(fedreco, text, forms, [raw, "--steps", "daq", "--lumi-mask", "text"])
    assert clean["events/lumi"].tolist() == [1, 5]


def test_file_list(fedreco, raw):
    fedreco("simulate", "--events", 1, "--pileup", 1, "--run", 2, "-o", "b.h5")
    forms = {mark: lambda text, mark=mark: text.replace("\n", mark) for mark in (",", ";\n", "\t", " ")}
    forms |= {"header": lambda text: "File\n" + text, "quotes": SPREADSHEET["quotes"]}
    clean, _ = assert_same_results(fedreco, "b.h5\na.h5\n", ANY_TEXT | forms, ["@text", "--steps", "daq"])
    assert clean["events/run"].tolist() == [2, 1, 1, 1]
    shutil.copy("b.h5", "a.h5, b.h5")
    save("text", "a.h5, b.h5\n")
    assert result_of(fedreco, "@text", "--steps", "daq")[0]["events/run"].tolist() == [2]


@pytest.mark.parametrize(
    "flag, text, saying",
    [
        ("--config", "chek_crc false\nsteps = ['daq']", ["line 1"]),
        ("--config", "steps = ['daq']\nnot a title", ["line 2"]),
        ("--config", "Hello", ["key = value"]),
        ("--config", "Run 2024\nsteps = ['daq']", ["line 1", "write it as: # Run 2024"]),
        ("--config", 'pixel.min_electrons = 5\n"pixel.min_electrons" = 6', ["line 2", "unknown key"]),
        ("--config", "check_crc = true\nCHECK_CRC = false", ["line 2"]),
        ("--config", "[tracking.doublets]\nmin_pt = 0,5", ["line 2"]),
        ("--lumi-mask", 'A title\n{"1": [[1; 2]]}', ["line 2"]),
        ("--lumi-mask", '"1": [[1, 2]]\n{"2": [[1, 2]]}', ["line 1"]),
        ("@", "a.h5\nA.H5\n", ["line 2", "no file"]),
        ("@", "my run.h5\na.h5\n", ["line 1", "no file"]),
    ],
)
def test_what_is_ambiguous_is_refused(fedreco, raw, flag, text, saying):
    save("text", text)
    arguments = ["@text"] if flag == "@" else [raw, flag, "text"]
    fedreco.refuses("run", *arguments, "-o", "reco.h5", saying=["text: ", *saying])


@pytest.mark.parametrize(
    "flag, text, saying",
    [
        ("hcal-respcorrs", "1 1 1 HB 1.5\neta phi depth HB n/a\n1 2 1 HB #N/A\n", ["line 3", "#N/A"]),
        ("ecal-intercalib", "1,1,0,1,25\n", ["line 1", "raw id"]),
        ("ecal-adc-to-gev", "EB= 0.04\nEE= none\n", ["line 2"]),
        ("ecal-status", "838904321 3.000\n", ["line 1", "digits only"]),
    ],
)
def test_ambiguous_tables_are_refused(fedreco, flag, text, saying):
    fedreco.refuses("conditions", f"--{flag}", save("table", text), "-o", "c.h5", saying=["table: ", *saying])


def test_job_file_must_be_utf8_in_its_comments_too(fedreco, raw):
    Path("text").write_bytes("check_crc = false  # Saves 5 \u00b5s.\n".encode("latin-1"))
    fedreco.refuses("run", raw, "--config", "text", "-o", "reco.h5", saying=["text: line 1", "Save the file as UTF-8"])
