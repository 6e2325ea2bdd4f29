import csv
import io
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.read import read_table

HEADER = "dataset,model,error,time\n"
CLEAN = HEADER + "iris,NB,0.05,0.012\niris,MLP,0.125,1250.5\ncafé,NB,0.3,2\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = {
    "dataset": ["iris", "iris", "café"],
    "model": ["NB", "MLP", "NB"],
    "error": [0.05, 0.125, 0.3],
    "time": [0.012, 1250.5, 2.0],
}


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None, name="t.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / name, columns)

    return read


MESSY = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1250", "1.250"),
    "thousands spaces": EUROPEAN.replace("1250", "1\xa0250"),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "other case": CLEAN.replace(HEADER, "Data Set,MODEL,Error,Time\n").replace("iris,MLP", "IRIS,MLP"),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "title": "Error, time and more\nMay 2024,,,\n\n" + CLEAN,
    "title and semicolons": "sep=;\nResults, final;;;\n" + EUROPEAN,
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": HEADER + CLEAN[len(HEADER) :].replace("\n", ",\n", 2),
    "no last newline": CLEAN[:-1],
    "footer": CLEAN + "Total,,0.475,1252.512\nMeasured in May\n",
    "header again": CLEAN.replace("café", HEADER + "café"),
    "per cent signs": CLEAN.replace("0.05", "5%").replace("0.125", "12.5%").replace("0.3", "30 %"),
    "units": "dataset,model,Accuracy (%),time_ms\niris,NB,95,12\niris,MLP,87.5,1250500\ncafé,NB,70,2000",
}


@pytest.mark.parametrize("kind", MESSY)
def test_a_messy_copy_reads_as_the_clean_one(read, kind):
    table = read(MESSY[kind])
    assert table.rows.to_pydict() == ROWS
    assert table.failed_rows == 0
    assert table.digest == read_table(pa.table(ROWS)).digest


@pytest.mark.parametrize("column", ROWS)
def test_the_digest_follows_every_column(column):
    other = ROWS | {column: ROWS[column][1:] + ROWS[column][:1]}
    assert read_table(pa.table(other)).digest != read_table(pa.table(ROWS)).digest


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("", None, "empty"),
        (HEADER, None, "no rows"),
        (HEADER + "a,m,,1\n", None, "no usable rows .1 with no value in error"),
        ("dataset,model,error,wall\na,m,0.1,2\n", None, "no column for time.*time=none"),
        ("dataset,model\na,m\n", "time=none", "no column for error or time"),
        (CLEAN + "a,NA,0.1,1\n", None, "line 5: 'model' is missing"),
        (CLEAN + "?,m,0.1,1\n", None, "line 5: 'dataset' is missing"),
        ("dataset,model,score,time\na,m,0.1,1\n", None, "accuracy=NAME"),
        (CLEAN, "time=secs", "no column 'secs'"),
        (CLEAN, "speed=time", "ROLE=COLUMN"),
        (CLEAN, "accuracy=error", "lower is better"),
        (CLEAN.replace("error", "Accuracy"), "error=accuracy", "higher is better"),
        ("dataset,model,error,Error,time\na,m,1,2,3\n", None, "could be the error"),
        (CLEAN.replace(".", ","), None, "line 2: 6 cells.*decimal commas"),
        ("dataset;model;error;time\na;m;1;1,250\n", None, "line 2: '1,250'.*ambiguous"),
        (EUROPEAN + "a;m;0,1;1.250\n", None, "line 5: '1.250'.*ambiguous"),
        (EUROPEAN + "a;m;0.1;1\n", None, "decimal comma.*line 5.*decimal point"),
        ("Title\n\n" + CLEAN + '\n"a\nb",m,0,1\na,m,fast,1\n', None, "line 10: 'fast'"),
        (CLEAN + ",m,0.1,1\n", None, "line 5: 'dataset' is empty"),
        (CLEAN + "a,m,-0.2,1\n", None, "line 5.*negative"),
        (CLEAN.replace("error", "accuracy") + "a,m,95,1\n", None, "line 5.*fractions or per cent"),
        (CLEAN.replace("MLP", '"MLP'), None, "line 3: a quote is not closed"),
        (HEADER + "a,m,5%,1\na,m,12,1\n", None, "line 3.*lacks the %"),
        (CLEAN.encode("utf-16"), None, "UTF-8"),
        ("dataset;agentType;errorRate;duration\na;m;0.1;6.749\n", None, "whole milliseconds"),
    ],
)
def test_a_refusal_names_the_cause(read, text, columns, message):
    with pytest.raises(InputError, match=message):
        read(text, columns)


@pytest.mark.parametrize(
    "marker",
    ["2.14748365E9", "2147483647", "2.15E+09", "3.4028235E38", "1.8e308", "inf", "NaN", "?", "-1", "999999"],
)
def test_a_failure_marker_never_becomes_a_value(read, marker):
    table = read(CLEAN + f"a,m,{marker},0\na,m,0.5,{marker.replace('999999', '')}\n")
    assert table.rows.to_pydict() == ROWS
    assert table.failed_rows == 2
    assert table.left_out[0].first.endswith("line 5")


def test_chosen_columns_and_status(read):
    text = "Runs\nset,who,hits,wall,status\na,m,0.75,2,OK\na,m,0,oops,Failed: no memory\n"
    table = read(text, "dataset=set, model=WHO, accuracy=hits, time=wall, time_unit=min")
    assert table.rows.to_pylist() == [{"dataset": "a", "model": "m", "error": 0.25, "time": 120}]
    assert table.failed_rows == 1


@pytest.mark.parametrize(
    ("text", "columns", "error", "time"),
    [
        (
            "dataset,model,fold,accuracy,f1\na,m,1,0.75,0.5\na,n,1,0.5,0.5\na,o,1,,\n",
            None,
            [0.25, 0.5, 0.5],
            [0] * 3,
        ),
        ("dataset,model,error,size\na,m,0.25,9\n", "time=none", [0.25], [0]),
        (
            "instance,solver,seed,time,status\na,m,1,2,ok\na,n,1,8,ok\na,o,1,1,crash\n",
            None,
            [0.25, 1, 1],
            [2, 8, 1],
        ),
        (HEADER + "a,m,0.9,2\na,n,0.1,8\n", "error=none", [0.25, 1], [2, 8]),
    ],
)
def test_one_measure_is_enough(read, text, columns, error, time):
    table = read(text, columns)
    assert (table.rows["error"].to_pylist(), table.rows["time"].to_pylist()) == (error, time)
    assert table.unmeasured == ("error" if any(time) else "time")


def test_parquet_with_other_types(tmp_path):
    typed = ROWS | {
        "dataset": pa.array(ROWS["dataset"]).dictionary_encode(),
        "time": pa.array([12, 1250500, 2000], pa.duration("ms")),
    }
    pq.write_table(pa.table(typed), tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").rows.to_pydict() == ROWS


def test_unreadable_files(read, tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: cannot be read"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="holds no file"):
        read_table(tmp_path)
    with pytest.raises(InputError, match=r"t\.parquet: cannot be read"):
        read(CLEAN, name="t.parquet")


def test_arff_dense_and_sparse(read):
    text = (
        "% about\n@RELATION r\n@attribute 'data set' {'it\\'s, here', b}\n@attribute model string\n"
        "@attribute error real\n@ATTRIBUTE time NUMERIC\n@data\n"
        'b, "x y", 0.5, 2 % why\n{1 m, 3 4}\nb\tm\t?\t1\n'
    )
    table = read(text, name="t.arff")
    assert [tuple(row.values()) for row in table.rows.to_pylist()] == [
        ("b", "x y", 0.5, 2),
        ("it's, here", "m", 0, 4),
        ("b", "m", 0.5, 1),
    ]
    assert table.failed_rows == 1
    with pytest.raises(InputError, match="line 11: 3 values for 4"):
        read(text + "b,m,1\n", name="t.arff")
    with pytest.raises(InputError, match="line 11: 'model' is missing"):
        read(text + "b,?,1,1\n", name="t.arff")
    assert "NA" in read(text + "b,NA,1,1\n", name="t.arff").models


name = st.text('ab,;"|é', min_size=1, max_size=4).map("n{}".format)
amount = st.floats(0, 900, allow_subnormal=False)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(name, name, amount, amount), max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator, commas):
    rows = [("a", "m", 0.5, 0.25), *rows]
    text = io.StringIO()
    written = [[str(cell).replace(".", "," if commas else ".") for cell in row] for row in rows]
    csv.writer(text, delimiter=separator).writerows([list(ROWS), *written])
    path = tmp_path_factory.getbasetemp() / "generated.csv"
    path.write_bytes(text.getvalue().encode())
    assert [tuple(row.values()) for row in read_table(path).rows.to_pylist()] == rows


def test_the_shipped_table():
    table = read_table(None)
    assert len(table.rows) >= 10_000
    assert table.datasets == ["breast-cancer", "car", "iris", "lung-cancer", "tic-tac-toe", "weather"]
    assert all(len(models) == 3 for models in table.coverage.values())
    assert "Zwitter" in table.metadata["credits"]
    assert "cross-validation" in table.metadata["method"]


def test_reading_imports_nothing_heavy():
    code = (
        "import sys; from islands.problems.allocation.tables.read import read_table; read_table(None);"
        "print({'ray', 'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
