"""Payloads, database files and flags that `conditions --conddb` refuses."""

from pathlib import Path

import conddb as db
import numpy as np
import pytest

GOOD = db.adc_to_gev(0.04)
NAME, BYTES = GOOD
SCALE = "EcalADCToGeVConstant"
BAD_PAYLOADS = {
    "class version": ((NAME, BYTES[:4] + db.integer(2) + BYTES[5:]), ["class version is 2", "newer fedreco"]),
    "cut": ((NAME, BYTES[:-2]), ["cut short", "in ee", "--tag"]),
    "too long": ((NAME, BYTES + b"\0"), ["1 bytes follow", "--tag"]),
    "old archive": ((NAME, b"\x7f" + db.integer(5) + BYTES[3:]), ["version 5"]),
    "wide number": ((NAME, BYTES[:5] + b"\x08" + BYTES[6:]), ["does not fit its type"]),
    "type": (db.beam_spot(0, 0, 0), ["has the type BeamSpotObjects", f"--tag {SCALE}Rcd=TAG"]),
    "value": (db.adc_to_gev(np.nan), ["nan", "--ecal-adc-to-gev"]),
}


@pytest.mark.parametrize("fault", BAD_PAYLOADS)
def test_bad_payload(fedreco, fault):
    item, words = BAD_PAYLOADS[fault]
    db.write("a.db", {SCALE: ("Run", {1: item}), "RunInfo": ("Run", {1: db.run_info(1)})})
    fedreco.refuses("conditions", "--conddb", "a.db", "-o", "c.h5", saying=["a.db", f"tag {SCALE}", *words])
    assert f"{SCALE}Rcd" in fedreco("conditions", "--conddb", "a.db", "--tag", f"{SCALE}Rcd=-", "-o", "c.h5").stdout


@pytest.mark.parametrize(
    "statement, words",
    [
        ("UPDATE PAYLOAD SET DATA = substr(DATA, 1, 9)", [SCALE, "hash", "conddb copy"]),
        ("DELETE FROM PAYLOAD", [SCALE, "does not have it", "conddb copy"]),
        ("UPDATE GLOBAL_TAG SET SNAPSHOT_TIME = '2019-01-01 00:00:00'", [SCALE, "leaves it empty", "--snapshot none"]),
        ("UPDATE TAG SET TIME_TYPE = 'Hash'", [SCALE, "Hash", "--tag"]),
        ("UPDATE IOV SET INSERTION_TIME = 'soon'", [SCALE, "soon"]),
        ("ALTER TABLE PAYLOAD RENAME TO ORA_DB", ["version 1", "conddb copy"]),
        ("DROP TABLE PAYLOAD", ["not a conditions database"]),
        ("PRAGMA journal_mode = WAL", ["write-ahead log", "journal_mode = DELETE"]),
        ("DROP TABLE IOV", ["no such table"]),
        ("DELETE FROM TAG", ["gives no table"]),
        ("DELETE FROM GLOBAL_TAG", ["--global-tag", "--tag"]),
    ],
)
def test_bad_database(fedreco, statement, words):
    db.execute(db.write("a.db", {SCALE: ("Run", {1: GOOD})}), statement)
    fedreco.refuses("conditions", "--conddb", "a.db", "-o", "c.h5", saying=["a.db", *words])


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--global-tag", "x' OR 1 --"], ["no global tag", "GT"]),
        (["--tag", f"{SCALE}Rcd=none"], ["no tag none", SCALE]),
        (["--tag", f"{SCALE}=-"], ["no global tag gives that record"]),
        (["--tag", SCALE], ["RECORD=TAG"]),
        (["--tag", f"{SCALE}={SCALE}"], ["does not use that record", f"{SCALE}Rcd"]),
        (["--tag", f"GlobalPositionRcd={SCALE}"], ["only together with TrackerAlignmentRcd"]),
        (["--tag", f"{SCALE}Rcd={SCALE}"] * 2, ["twice"]),
        (["--tag", f"{SCALE}Rcd={SCALE}", "--runs", "1-4"], ["no payload for the runs 1-4"]),
        (["--tag", "EcalIntercalibConstantsRcd=EcalTimeCalibConstants"], ["likely holds another table", "--tag"]),
        (["--snapshot", "2020-02-30"], ["2020-02-30", "not a time"]),
        (["--conddb", "a.txt"], ["a.txt", "not an SQLite file"]),
        (["--conddb", "cut.db"], ["cut.db", "SQLite cannot read it"]),
    ],
)
def test_bad_flags(fedreco, flags, words):
    db.write("a.db", {SCALE: ("Run", {5: GOOD}), "EcalTimeCalibConstants": ("Run", {1: db.floats(-0.5)})})
    Path("a.txt").write_text("EB 1\n")
    Path("cut.db").write_bytes(Path("a.db").read_bytes()[:5000])
    fedreco.refuses("conditions", "--conddb", "a.db", *flags, "-o", "c.h5", saying=words)


def test_the_database_is_not_overwritten_and_its_flags_need_it(fedreco):
    db.write("a.db", {SCALE: ("Run", {1: GOOD})})
    fedreco.refuses("conditions", "--conddb", "a.db", "-o", "a.db", "--force", saying=["a.db"])
    fedreco.refuses("conditions", "--global-tag", "GT", "-o", "c.h5", saying=["need --conddb"])
