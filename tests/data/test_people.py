import pandas as pd
import pytest

from cogmaps import InputError
from cogmaps.data.options import TableOptions
from cogmaps.data.people import read_predictors
from cogmaps.data.trials import read_trials

CLEAN = "participant,age,drug\n007,21.5,none\np2,30,L-dopa\np10,44,none\n"


def trials(**columns):
    table = pd.DataFrame({"participant": ["007", "p2", "p10"]}).merge(
        pd.Series(["a", "b"], name="condition"), "cross"
    )
    table = table.assign(trial=1, x=0, reward=50, **columns)
    return read_trials(table, TableOptions(grid=4, reward_range=(0, 100)))


def read(tmp_path, text, names=("age", "drug"), categories=()):
    (tmp_path / "people.csv").write_text(text, "utf-8")
    return read_predictors(trials(), tmp_path / "people.csv", names, categories)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffParticipant;Age;Drug\r\np10;44;none\r\np2;30;L-dopa\r\n007;21,5;None \r\n",
        "Us\n\nparticipant_id\tage\tdrug\n007\t21.5\tnone\np2\t30\tL-dopa\np10\t44\tnone\np11\tn/a\t\n",
        CLEAN + "p2,30,l-dopa\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    found = read(tmp_path, text)
    assert found["age"].tolist() == [21.5, 21.5, 30, 30, 44, 44]
    assert found["drug"].tolist() == ["none", "none", "L-dopa", "L-dopa", "none", "none"]


def test_a_number_like_a_code_stands_if_others_are_near_it(tmp_path):
    found = read(tmp_path, "participant,iq,mood\n007,99,-9\np2,104,-2\np10,120,8\n", ["iq", "mood"])
    assert (found["iq"][0], found["mood"][0]) == (99, -9)


def test_numbers_can_be_categories(tmp_path):
    found = read(tmp_path, "participant,site\n007,10\np2,2.0\np10,2\n", ["site"], ["site"])
    assert found["site"].cat.categories.tolist() == ["2", "10"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (",30,", ",,", "row 3, column age: an empty cell is no value"),
        (",30,", ",NA,", "row 3, column age: 'NA' is no value"),
        (",30,", ",30y,", "row 3, column age: '30y' is not a number"),
        (",30,", ",-99,", "p2 has -99 in column age, where others have 21.5 to 44"),
        (",30,", ",999,", "p2 has 999 in column age"),
        ("007", "7", "no row for participant 007"),
        ("p2,", "P2,", "is nearly 'p2'"),
        ("p10,44", "p2,31,L-dopa\np10,44", "row 4, column age: '31' differs from an earlier row"),
        ("age", "agee", "Unknown column 'age'; did you mean 'agee'"),
        ("participant", "who", "no 'participant' column"),
    ],
)
def test_faults_get_one_line(tmp_path, old, new, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, CLEAN.replace(old, new))


def test_columns_of_the_trials_hold_for_a_person_or_a_run():
    table = trials(age=[20, None, None, 30, 40, 40], dose=[0, 5, 5, 0, 0, 10])
    found = read_predictors(table, None, ["Age", "dose"], ())
    assert found["Age"].tolist() == [20, 20, 30, 30, 40, 40] and found["Age"].name == "age"
    assert found["dose"].tolist() == [0, 5, 5, 0, 0, 10]
    with pytest.raises(InputError, match="Participant p2 has nothing in column dose"):
        read_predictors(trials(dose=[0, 5, 5, None, 0, 10]), None, ["dose"], ())
    with pytest.raises(InputError, match="Participant p10 has 'ten' among the numbers"):
        read_predictors(trials(dose=["0", "5", "5", "0", "0", "ten"]), None, ["dose"], ())
