"""Runs are read alike from recordings, spreadsheets and tracks, or the fault is named."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hideseek_env as hs
from hideseek_env.data.run_tracing import runs_of
from hideseek_env.replay import Recording, Run, load_runs, record

ROOT = Path(__file__).parents[1]
VERSION_2 = ROOT / "tests" / "data" / "recording-v2.json"
HALL = hs.GameMap(np.zeros((2, 6)), [(0, 0)], [(1, 4)], spots=[(1, 1), (1, 5)], name="hall")
TABLE = "person,time,x,y,choice\nann,0,1.5,2,\nann,0.5,2.25,-3,1\nbo,10,4,5,\nbo,11,4,6,\n"


def read(folder, content, name="runs.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_runs(folder / name)


def summary(runs):
    return [(run.who, run.time.tolist(), run.points.tolist(), run.choices.tolist()) for run in runs]


def test_a_recording_gives_each_agents_path_choices_and_success():
    seeker, hider = load_runs(VERSION_2)
    assert (seeker.task, seeker.is_person, seeker.success) == ("seek", False, pytest.approx(1 / 3))
    assert (hider.who, hider.task, hider.is_person) == ("5f3a9c1e", "hide", True)
    *_, last = seeker.recording.scenes()
    assert [(int(y), int(x)) for x, y in hider.choices] == list(last.objects())
    assert seeker.time[[0, -1]].tolist() == [0, 7.5]  # From the end of the hiding.
    assert seeker.points[-1].tolist() == [last.places()[0][1] + 0.5, last.places()[0][0] + 0.5]
    assert len(seeker.places) == len(last.game_map.spots)


@pytest.mark.parametrize("turns", ["simultaneous", "alternating"])
def test_a_run_has_a_point_a_tick_and_no_masked_choice(turns):
    east, south = 3, 5
    seeker = [[east, east, 1 + east], [0, south, 1 + south], [east, 0, 1 + south]]  # No spot is to the east.
    hider = [[east, 0, 0], [0, 0, 0], [0, 0, 0]]
    steps = [{"seeker_0": one, "hider_0": other} for one, other in zip(seeker, hider, strict=True)]
    steps = np.repeat(steps, 2 if turns == "alternating" else 1)
    rules = {"turns": turns, "facing": True, "view_angle": 360, "clock": 3, "tick_seconds": 1}
    seeking, hiding = runs_of(Recording.from_actions(HALL, steps, seed=0, **rules))
    assert seeking.points.tolist() == [[0.5, 0.5], [1.5, 0.5], [1.5, 0.5], [2.5, 0.5]]
    assert np.degrees(seeking.yaw).tolist() == [0, 0, 90, 90]
    assert (seeking.choices.tolist(), seeking.choice_times.tolist()) == ([[1.5, 1.5]] * 2, [1, 2])
    assert (hiding.choices.tolist(), hiding.choice_times.tolist()) == ([[5.5, 1.5]], [1])
    assert (seeking.success, hiding.success) == (0, 1)


def test_a_hider_who_comes_back_has_a_run_for_each_life():
    recording = record("crowd", "heatmap", "still", seed=1, clock=80)
    lives = [run for run in runs_of(recording) if run.task == "hide"]
    assert sum(run.success == 0 for run in lives) == recording.outcome.caught > 0
    assert all((run.points == run.points[0]).all() for run in lives)


def test_folders_and_archives_hold_the_same_runs_once(tmp_path, caplog):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "game.JSON").write_bytes(VERSION_2.read_bytes())
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.write(VERSION_2, "games/one.json")
        archive.writestr("__MACOSX/._one.json", b"\0\5\xff")
        archive.writestr("votes.csv", "voter,target\n1,2\n")
    wanted = summary(load_runs(VERSION_2))
    assert summary(load_runs(tmp_path / "export.zip")) == summary(load_runs([tmp_path, VERSION_2])) == wanted
    assert "votes.csv: no header" in caplog.text


def test_a_broken_file_in_a_folder_is_never_passed_over(tmp_path):
    (tmp_path / "cut.json").write_bytes(VERSION_2.read_bytes()[:500])
    with pytest.raises(ValueError, match=r"cut\.json: line \d+"):
        load_runs(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        "sep=;\n" + TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t"),
        "My study, week 2\n\n" + TABLE.replace("\n", ",,\n,,,\n"),
        "\n".join(
            ",".join(f'"{cell.replace(".", ",")}"' for cell in row.split(",")) for row in TABLE.split()
        ),
        ' Time (ms), Note, Pos X ,Y,Z [m],Player,Chosen\n0,"a,\nb",1.5,9,2,ann,FALSE\n500,,2.25,9,-3,,TRUE\n'
        "10000,,4,9,5,bo,no\n11000,,4,9,6\n",
        "person,time,x,y,choice_x,choice_y\nbo,0:11,4,6,NA,NA\nann,0:00.5,2.25,-3,2.25,-3\nann,0:00,1.5,2\nbo,0:10,4,5",
        TABLE.replace(",1\n", ",sofa\n"),
        TABLE + "# Checked\nTotal,21.5,11.75,10,1\n",
        TABLE.replace(",\n", ",FALSCH\n").replace(",1\n", ",WAHR\n"),
        TABLE.replace("person", "Subject ID"),
        TABLE.replace(",\n", ",NA\n").replace(",", "   ").replace("time", "time (s)"),
        "person,time,x,y,choice\nann,23:59:59.5,1.5,2\nann,0:00:00,2.25,-3,1\nbo,0:00:00,4,6\nbo,23:59:59,4,5",
        "person,time,x,y,choice\nann,2024-01-31 23:59:59.5,1.5,2\nann,2024-02-01T00:00:00,2.25,-3,1\n"
        "bo,2024-02-01 10:00:00,4,5\nbo,2024-02-01 10:00:01,4,6",
        TABLE.replace("bo,10", "Sum,0.5,3.75,-1\nMean,,1.9,-0.5\nbo,10") + "Sum,21,8,11\n",
        TABLE + "Mean,5,3,2\nSD,5.7,1.3,4.0\n",
        TABLE.replace("bo,10", "Mean,0,2,0\nbo,10") + "Mean,11,4,6\n",
        TABLE.replace(",1\n", ",\u2713\n"),
        TABLE.replace("choice", "choice,raw").replace(",1\n", ',1,"[\n1,\n2,\n3\n]"\n'),
    ],
    ids=range(21),
)
def test_a_table_reads_the_same_however_it_was_saved(content, tmp_path):
    assert sorted(summary(read(tmp_path, content))) == [
        ("ann", [0, 0.5], [[1.5, 2], [2.25, -3]], [[2.25, -3]]),
        ("bo", [0, 1], [[4, 5], [4, 6]], []),
    ]


def test_the_optional_columns_of_a_table_are_read(tmp_path):
    header = "trial,map,task,human,success,yaw,time,x,y,choice\n"
    rows = (
        "1,den,Hide,no,,90,0,0,0,0\n1,den,Hide,no,50%,180,1,1,0,\n2,den,seek,yes,yes,,0,1,1,0\n2,,,,,,1,4,4,7"
    )
    hiding, seeking = read(tmp_path, header + rows)
    assert (hiding.task, hiding.is_person, hiding.success, hiding.map_name) == ("hide", False, 0.5, "den")
    assert hiding.yaw.tolist() == [np.pi / 2, np.pi]
    assert (seeking.is_person, seeking.success, seeking.yaw) == (True, 1, None)
    assert seeking.choices.tolist() == [[0.5, 0.5], [4, 4]]  # A named place is one place to everyone.
    assert read(tmp_path, TABLE)[0].is_person is None


@pytest.mark.parametrize("name", ["Sum", "Mean", "total"])
def test_a_person_may_have_the_name_of_a_total(name, tmp_path, caplog):
    for other in ("ann", "bo"):
        assert {run.who: len(run.x) for run in read(tmp_path, TABLE.replace(other, name))}[name] == 2
    assert not caplog.text


def test_rows_and_labels_that_are_left_out_are_reported(tmp_path, caplog):
    read(tmp_path, f"Week 2\n\n{TABLE}# Checked\n{TABLE.split()[0]}\nTotal,21.5,11.75,10,1\n")
    assert "runs.csv: left out 4 rows without data: line 1 ('Week 2'), line 8 ('# Checked')" in caplog.text
    read(tmp_path, "# Ann\n1 2\n", "track.txt")
    assert "track.txt: left out 1 row without data: line 1" in caplog.text
    read(tmp_path, TABLE.replace("person", "Proband"))
    assert "'Proband' may tell people or runs apart, but is ignored" in caplog.text
    read(tmp_path, "time,x,y,yaw\n0,1,2,3.14")
    assert "for radians, head it yaw (rad)" in caplog.text


def test_a_table_may_list_choices_alone(tmp_path):
    (run,) = read(tmp_path, "time,x,y,choice\n0,0,0,sofa\n1,5,5,bed\n2,1,0,sofa")
    assert run.choices.tolist() == [[0.5, 0], [5, 5], [0.5, 0]]


def test_a_lone_word_among_the_choices_is_a_place_with_a_warning(tmp_path, caplog):
    (run,) = read(tmp_path, "time,x,y,choice\n0,0,0,\n1,4,0,ok\n2,6,0,ok\n3,9,0,")
    assert run.choices.tolist() == [[5, 0], [5, 0]] and "'ok' is read as the name of one place" in caplog.text


def test_events_at_one_time_and_place_are_one_run(tmp_path):
    rows = "".join(f"ann,{time},{time},0,{event}\n" for time in range(3) for event in ("move", "look"))
    assert [len(run.x) for run in read(tmp_path, f"person,time,x,y,event\n{rows}")] == [6]


def test_names_are_kept_as_people_mean_them(tmp_path):
    rows = "Zo\u00eb,0,0,0\nZoe\u0308,1,0,0\nNA,0,0,0\n#7,0,0,0"
    assert [run.who for run in read(tmp_path, f"person,time,x,y\n{rows}")] == ["Zo\u00eb", "NA", "#7"]
    rows = "7.0,0,0,0\n7,1,0,0\n\u2116 7,0,0,0"
    assert [run.who for run in read(tmp_path, f"person,time,x,y\n{rows}")] == ["7", "\u2116 7"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header with the columns x and y"),
        ("time,x,y\n", "line 1: there are no rows"),
        ("x,y\n1,2\n", "no column named time"),
        ("time,x,y\n0,1,2\n\n1,abc,2\n", "line 4: 'x' must be a number.*'abc'"),
        ("time,x,y\n0,1,\n", "line 2: 'y' must be a number"),
        ("time,x,y\n0,1e999,2\n", "must be a number"),
        ("time,x,y\n0,1,5,2,5\n", "line 2: it has 5 cells"),
        ("time,x,X,y\n0,1,1,2\n", "'x' and 'X' both give the x"),
        ("time,x,y,z\n0,1,2,3\n1,1,3,4\n", "both y and z vary"),
        ("time;x;y\n1.200;1,5;2\n", "differ in decimal mark"),
        ('time,x,y\n"1,200",1,2\n', "thousands or decimals"),
        ("time (h),x,y\n0,1,2\n", "must be s, ms or min"),
        ("time,x,y\n0,1,2\n1,1,2\n0,1,2\n", "line 4: time runs backward"),
        ("time,x,y\n0,1,2\n1,1,2\n9,1,2\n4,1,2\n5,1,2", "line 5: time runs backward"),
        ("time,x,y,choice\n0,1,2,0\n1,1,2,0\n2,1,2,7\n", "blank where no place is chosen"),
        ("time,x,y,choice_x,choice_y\n0,1,2,3,\n", "'choice_y' must be a number"),
        ("time,x,y,choice\n0,1,2,nej\n1,2,2,nej\n2,3,2,jo\n", "'nej' and 'jo' may mean yes or no"),
        ("time,x,y,choice\n0,1,2,ok\n1,2,2,\n2,3,2,ok\n", "'ok' may mean yes or no"),
        ("time,x,y,choice\n0,1,2,no\n1,2,2,\n2,3,2,sofa\n", "may mean yes or no, or name a place"),
        ('time,x,y,note\n0,1,2,\n1,1,2,"lost\n2,1,2,\n', "line 3: a quotation mark is left open"),
        ('time,x,y,note\n0,1,2,"a\n1,1,2,"b\n2,1,2,\n', "line 2: a quotation mark is left open"),
        ('time,x,y,"note\n0,1,2,\n', "line 1: a quotation mark is left open"),
        ("who,time,x,y\na,0,1,2\nb,0,5,5\na,1,1,3\nb,1,5,6", "'who' may tell people or runs apart"),
        ("ID,time,x,y\n1,0,1,2\n1,1,5,5\n2,2,1,3\n2,3,5,6", "'ID' may tell people or runs apart"),
        ("person,task,time,x,y\nann,hide,0,1,2\nbo,,0,1,2", "line 3: 'task' must be filled in"),
        ("person,map,time,x,y\nann,den,0,1,2\nbo,,0,1,2", "line 3: 'map' must be filled in"),
        ("person,run,time,x,y\nann,1,0,1,2\nbo,2,0,1,2\nann,,1,1,2", "line 4: 'run' must be filled in"),
        ("time,x,y\n59:58,1,2\n59:59,1,2\n00:00,1,2", "line 4: time jumps backward"),
        ("time,x,y\n86399,1,2\n0,1,2", "line 3: time jumps backward"),
        ("timestamp,x,y\n1700000000000,1,2", "unit in the heading"),
        ("time,x,y\n0,1:30,2", "'x' must be a number"),
        ("time x y choice\n0 1 2 1\n1 1 2", "line 3: .*parted by spaces"),
        ("time,x,y\nms,m,m\n0,1,2", "line 2: .*give units in the header"),
        ("time,x,y,task\n0,1,2,run\n", "hide or seek"),
        ("time,x,y,success\n0,1,2,3\n", "a share from 0 to 1"),
        ("time,x,y,person\n0,1,2,José".encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused(content, message, tmp_path):
    with pytest.raises(ValueError, match=f"runs.csv.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2\n3,4.25\n",
        "\ufeff(1.5, -2.0)\r\n(3.0, 4.25)\r\n\r\n",
        "x z\n1.5 -2\n3\t4.25",
        "1,5; -2\n3; 4,25\n",
        "1,5, -2\n3, 4,25\n",
        "X: 1.5, Z: -2\nX: 3, Z: 4.25",
        "sep=,\nWeek 2,\n\uff11.5,-2\n3,4.25",
        "time,x,z\n0,1.5,-2\n0.1,3,4.25",
    ],
)
def test_a_track_has_a_point_every_tenth_of_a_second(content, tmp_path):
    (run,) = read(tmp_path, content, "track.txt")
    assert (run.time.tolist(), run.points.tolist()) == ([0, 0.1], [[1.5, -2], [3, 4.25]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("track.txt", "1,5,2,5\n", "line 1: expected an x and a z"),
        ("track.txt", "1 2\n3\n", "line 2: expected an x and a z"),
        ("track.txt", "1,(2)\n3,4\n", "line 1: expected an x and a z"),
        ("track.txt", "#DIV/0!,2\n3,4\n", "line 1: expected an x and a z"),
        ("runs.zip", "PK", "cannot read the archive"),
        ("runs.xlsx", "PK", "runs are read from"),
    ],
)
def test_other_files_are_refused(name, content, message, tmp_path):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(tmp_path, content, name)


def test_nothing_to_read_is_refused(tmp_path):
    for path, message in ((tmp_path, "no runs here"), (tmp_path / "gone", "cannot read the file")):
        with pytest.raises(ValueError, match=message):
            load_runs(path)


@pytest.mark.parametrize("change", [{"x": [1]}, {"time": [1, 0]}, {"y": [0, np.nan]}, {"choices": [[1, 2]]}])
def test_a_run_checks_its_arrays(change):
    with pytest.raises(ValueError, match="a run's"):
        replace(Run("ann", [0, 1], [0, 1], [0, 1]), **change)
