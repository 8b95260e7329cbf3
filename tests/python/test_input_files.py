"""Several inputs from files and into files, which the real NumPy, safetensors and pandas write and read."""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

RNG = np.random.default_rng(2)
X, Y = RNG.standard_normal((2, 40, 70)).astype("f4")
CONFIGS = Path(__file__).parents[2] / "config"
COMPARE = (CONFIGS / "compare.ini").read_text()
EVENTS = (
    (CONFIGS / "events.ini")
    .read_text()
    .replace("events.csv", str(CONFIGS / "events.csv"))
)
TABLE = "id,price,amount\n0,1.5,2\n1,2.5,4\n1,0.25,8\n"
REVENUE = "[reduce]\nby = id\nmap = price * amount\n"


def result(reports):
    return reports[0]["result"]


def test_checkpoints_pair_by_name(run):
    ours = {"b": X, "a": Y[0], "lone": X[0], "bent": X[:2]}
    theirs = {"a": Y[0].astype("f2"), "bent": X[:3], "b": X.astype("f2"), "extra": Y}
    safetensors.numpy.save_file(ours, "ours.safetensors")
    safetensors.numpy.save_file(theirs, "theirs.safetensors")
    lines = run(COMPARE, "ours.safetensors", "y=theirs.safetensors", "--each")
    found = {line["input"].partition(":")[2]: line for line in lines}
    for name in "ab":
        x, y = ours[name].astype("f8").ravel(), theirs[name].astype("f8").ravel()
        norms = np.linalg.norm(x), np.linalg.norm(y)
        expected = {
            "worst": abs(x - y).max(),
            "error": np.linalg.norm(x - y) / norms[0],
            "cosine": x @ y / math.prod(norms),
        }
        assert found[name]["result"] == pytest.approx(expected, rel=1e-12)
    for name in ("lone", "bent"):
        assert found[name]["result"] is None and found[name]["warning"]
    assert (
        "(2, 70)" in found["bent"]["warning"] and "(3, 70)" in found["bent"]["warning"]
    )


def test_names_are_tensors_or_columns_of_the_main_input(run):
    safetensors.numpy.save_file({"w": X, "scale": Y[:, :1].copy()}, "m.safetensors")
    got = result(run("[reduce]\nmap = w * scale\naxis = 1\n", "m.safetensors"))
    assert got["sum"] == [math.fsum(row) for row in (X * Y[:, :1]).tolist()]
    np.save("x.npy", X)
    config = "[input]\ncolumn = 1\n[input.b]\ncolumn = 3\n[count]\nwhere = x > b\n"
    assert result(run(config, "x.npy"))["count"] == (X[:, 0] > X[:, 2]).sum()


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ","),
        "Sales\n\n" + TABLE.replace(",", "\t").replace("\n", "\r\n\r\n"),
        TABLE.upper(),
    ],
    ids=["plain", "semicolons", "title", "capitals"],
)
def test_a_table_is_read_once(run, text):
    """A pipe cannot be read again."""
    got = run(REVENUE, "-", "--set", "input.format=text", stdin=text.encode())
    assert result(got) == {"sum": [3, 12], "outside": 0}


def test_files_are_not_compared_with_the_data_that_a_config_generates(run):
    np.save("a.npy", np.ones(1, "f4"))
    assert "y=FILE" in run(COMPARE, "a.npy", "a.npy", "--each", refused=True)
    assert "y=FILE" in run(COMPARE, "y=a.npy", refused=True)
    job = "[input]\ngenerate = random\ncount = 9\ntype = f32\n[reduce]\nmap = x * y\n"
    job += "[input.y]\ngenerate = sequential\ncount = 4\n"
    assert result(run(job, "a.npy"))["sum"] == 6
    text = run(job, "y=a.npy", as_json=False)
    assert "input      a.npy" in text and "no file is read" not in text


def test_long_headers_are_names(run):
    long = "amount_in_pieces_" + "n" * 40
    Path("t.csv").write_text(TABLE.replace("amount", long))
    assert result(run(REVENUE.replace("amount", long), "t.csv"))["sum"] == [3, 12]


@pytest.mark.parametrize(
    "header, name",
    [
        ("Unit Price", "unit_price"),
        ("price (EUR)", "price_eur"),
        ("price.net", "price_net"),
        ("Größe in m", "Größe_in_m"),
        ("价格", "价格"),
        ("price " + "n" * 50, "price_" + "n" * 50),
    ],
)
def test_a_header_is_named_by_its_words(run, header, name):
    Path("t.csv").write_text(TABLE.replace("price", header).replace("id", "Shop No"))
    job = REVENUE.replace("price", name)
    for key in "shop_no", "Shop No":
        assert result(run(job.replace("id", key), "t.csv"))["sum"] == [3, 12]
    assert "did you mean 'Shop_No'" in run(
        job.replace("id", "shop_n"), "t.csv", refused=True
    )


def test_an_exact_name_wins_and_two_like_it_are_refused(run):
    Path("t.csv").write_text("a b,a_b,c d,c-d\n1,2,3,4\n")
    assert result(run("[reduce]\nmap = a_b\n", "t.csv"))["sum"] == 2
    assert "'c d' or 'c-d'" in run("[reduce]\nmap = c_d\n", "t.csv", refused=True)
    safetensors.numpy.save_file(
        {"fc.w": np.ones(3), "fc.W": np.ones(5)}, "m.safetensors"
    )
    assert result(run("[reduce]\nmap = fc_W\n", "m.safetensors"))["sum"] == 5


@pytest.mark.parametrize(
    "units", ["no,EUR,kg", "no,EUR,", ",EUR/kg,", "-,[EUR],m2", ",,%"]
)
def test_a_row_of_units_is_skipped_with_a_warning(run, units):
    Path("t.csv").write_text(TABLE.replace("\n", f"\n{units}\n", 1))
    (report,) = run(REVENUE, "t.csv")
    assert report["result"]["sum"] == [3, 12]
    assert report["warning"].count("t.csv:2: ") == 1 and "units" in report["warning"]


@pytest.mark.parametrize("row", [",oops,", "0,EUR,kg", ",5%,6%", ",#DIV/0!,#REF!"])
def test_a_faulty_first_row_is_not_taken_for_units(run, row):
    Path("t.csv").write_text(TABLE.replace("\n", f"\n{row}\n", 1))
    assert "t.csv:2: " in run(REVENUE, "t.csv", refused=True)


def test_units_do_not_name_the_columns_nor_does_a_title(run):
    for head in "t,speed\ns,m/s", "Trial,first\nt,speed":
        Path("t.csv").write_text(head + "\n1,2\n3,4\n")
        reports = run("[reduce]\n", "t.csv", "--each")
        assert {each["input"]: each["result"]["sum"] for each in reports} == {
            "t.csv:t": 4,
            "t.csv:speed": 6,
        }


def test_a_header_with_units_in_it_stays_the_header_below_a_title(run):
    Path("t.csv").write_text("Trial,first\nt [s],speed (m/s)\n1,2\n3,4\n")
    (report,) = run("[reduce]\nmap = t_s * speed_m_s\n", "t.csv")
    assert (report["result"]["sum"], report.get("warning")) == (14, None)


def test_columns_of_one_table_are_parts_with_names_of_their_own(run):
    Path("t.csv").write_text(TABLE)
    reports = run("[reduce]\nby = id\n", "t.csv:price", "t.csv:amount", "--each")
    assert [(each["input"], each["result"]["sum"]) for each in reports] == [
        ("t.csv:price", [1.5, 2.75]),
        ("t.csv:amount", [2, 12]),
    ]


def test_true_and_false_are_numbers_only_in_a_column_of_them(run):
    Path("t.csv").write_text("ok,v\n" + "True,1\nFALSE,2\ntrue,4\n" * 30000 + ",8\n")
    job = "[reduce]\nnan = omit\n[fields]\nshare = mean(ok)\ntotal = sum(ok * v)\n"
    assert result(run(job, "t.csv")) == {"share": 2 / 3, "total": 150000}
    assert result(run("[reduce]\n", "t.csv"))["sum"] == 210008
    Path("t.csv").write_text("v\n1\n2\ntrue\n")
    assert "t.csv:4: " in run("[reduce]\n", "t.csv", refused=True)


def test_mistakes_name_what_exists(run):
    Path("t.csv").write_text(TABLE)
    message = run(REVENUE.replace("amount", "volume"), "t.csv", refused=True)
    assert all(
        word in message for word in ("job.ini:3", "volume", "id", "price", "amount")
    )
    np.save("x.npy", X)
    np.save("y.npy", Y[:, 0])
    message = run("[count]\nwhere = x > y\n", "x.npy", "y=y.npy", refused=True)
    assert all(word in message for word in ("x", "(40, 70)", "y", "(40)"))
    np.save("o.npy", [0, 9, 2801])
    assert "position 2" in run(
        "[reduce]\noffsets = o\n", "x.npy", "o=o.npy", refused=True
    )


def test_a_setting_of_the_main_input_needs_no_name(run):
    X.tofile("x.bin")
    Y.astype("f2").tofile("y.bin")
    got = run(
        "[count]\nwhere = x > y\n",
        "x.bin",
        "y=y.bin",
        "--set=input.type=f32",
        "--set=input.y.type=f16",
    )
    assert result(got)["count"] == (X > Y.astype("f2")).sum()


@pytest.mark.parametrize("ranks", [0, 3])
def test_weights_have_the_same_bits_in_any_chunks_and_ranks(run, ranks):
    weights = (Y * 2.0 ** RNG.integers(-100, 100, Y.shape)).astype("f4")
    np.save("x.npy", X)
    np.save("w.npy", weights)
    bins = np.floor(X.astype("f8") / 2 + 2)
    own = [weights[bins == bin].astype("f8") for bin in range(4)]
    config = "[histogram]\nbins = 4\nrange = -4, 4\nweights = w\nsums2 = yes\n"
    for chunk in ("1M", "1000"):
        got = result(
            run(config, "x.npy", "w=w.npy", f"--set=input.chunk={chunk}", ranks=ranks)
        )
        assert got["sums"] == [math.fsum(each) for each in own]
        assert got["sums2"] == [math.fsum(each * each) for each in own]
        assert got["counts"] == [each.size for each in own]


def test_two_dimensions_go_to_every_kind_of_file(run):
    table = pd.read_csv(CONFIGS / "events.csv", comment="#")
    bins = np.linspace(-2.5, 2.5, 11), [0, 10, 20, 40, 80, 160]
    counts = np.histogram2d(table.eta, table.pt, bins)[0]
    sums = np.histogram2d(table.eta, table.pt, bins, weights=table.weight)[0]
    got = result(run(EVENTS))
    assert (
        got["counts"] == counts.tolist() and got["outside"] == len(table) - counts.sum()
    )
    for name in ("h.npy", "h.csv", "h.safetensors", "h.svg"):
        run(EVENTS, "-o", name)
    np.testing.assert_allclose(np.load("h.npy"), sums, atol=1e-12)
    np.testing.assert_allclose(pd.read_csv("h.csv")["sum"], sums.ravel(), atol=1e-12)
    assert safetensors.numpy.load_file("h.safetensors")["edges_pt"].tolist() == bins[1]
    assert {"eta", "pt"} <= {*ElementTree.parse("h.svg").getroot().itertext()}
