import csv
import io
import json
import signal
import tempfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from transformers import AutoConfig

from mner import MnerPipeline
from mner.jobs import row_tagging
from mner.processing.media import downloads
from mner.scripts import predict_file as command
from mner_command import main
from support import tiny
from support.batches import about, names
from support.corpora import picture, write_json_lines
from support.processes import MNER, python
from support.servers import serving

POST = "Ada Quill visits Oslo today"
FOUND = [("Ada Quill", "PER"), ("Oslo", "LOC")]
KILLED_IN_THE_SECOND_CHUNK = """
import os, signal, sys
from mner.jobs.journal import Journal
from mner_command import main
append = Journal.append
def append_or_die(journal, results):
    if journal.done:
        with journal.path.open("a") as file:
            file.write('[512, null, {"entities": [')
        os.kill(os.getpid(), signal.SIGKILL)
    append(journal, results)
Journal.append = append_or_die
main()
"""


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def predict(checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *flags: main(["predict", "--model", checkpoint, "--box_threshold", "0", *flags])


@pytest.fixture
def many(checkpoint, tmp_path):
    """A job of three chunks."""
    posts = [{"id": at, "text": f"{POST} {at}" if at % 3 else "we saw Bo in Lima"} for at in range(1100)]
    return ["predict", "--model", checkpoint, "--input", str(write_json_lines(tmp_path / "many.jsonl", posts))]


@pytest.fixture
def ray_folder():
    """Short, because Ray puts sockets in it."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def test_one_post(predict, tmp_path, capsys):
    picture().save("a.png")
    assert predict(POST, "--image", "a.png", "--html", "page.html") == 0
    assert names(json.loads(capsys.readouterr().out)) == FOUND
    assert 'class="box"' in (tmp_path / "page.html").read_text()


def test_the_page_is_the_same_with_utf16_offsets(predict, tmp_path):
    assert predict("😀😀 " + POST, "--html", "one.html") == 0
    assert predict("😀😀 " + POST, "--html", "other.html", "--offsets", "utf-16") == 0
    assert (tmp_path / "one.html").read_text() == (tmp_path / "other.html").read_text()


def test_a_bad_image_costs_only_its_boxes(predict, tmp_path, capsys):
    (tmp_path / "in").mkdir()
    picture().save("in/a.png")
    (tmp_path / "in/posts.csv").write_text(f"id;Text;Image\n007;{POST};a.png\n8;{POST};absent.png\n9;{POST};\n")
    assert predict("--input", "in/posts.csv", "--output", "out.jsonl", "--html", "page.html") == 1
    rows = read(tmp_path / "out.jsonl")
    assert [(row["id"], names(row["entities"]), "error" in row) for row in rows] == [
        ("007", FOUND, False),
        ("8", FOUND, True),
        ("9", FOUND, False),
    ]
    assert [row["entities"][0]["box"] is not None for row in rows] == [True, False, False]
    assert "3 rows, 6 entities, 1 rows with an error\n  line 3: " in capsys.readouterr().err
    assert (tmp_path / "page.html").read_text().count("<section") == 3


def test_csv_output_keeps_formulas_as_text_and_own_columns_apart(predict, tmp_path):
    write_json_lines(tmp_path / "in.jsonl", [{"text": POST, "note": "=1+1", "entities": "mine"}])
    assert predict("--input", "in.jsonl", "--output", "out.csv") == 0
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["note"], row["entities"], names(json.loads(row["mner_entities"]))) == ("'=1+1", "mine", FOUND)


def test_parquet_keeps_its_types(predict):
    table = pyarrow.table({"tweet": [POST, None], "n": pyarrow.array([1, 2], pyarrow.int8())})
    pyarrow.parquet.write_table(table, "in.parquet")
    assert predict("--input", "in.parquet", "--output", "out.parquet", "--text_column", "tweet") == 0
    written = pyarrow.parquet.read_table("out.parquet")
    assert written.select(["tweet", "n"]) == table
    assert list(map(names, written["entities"].to_pylist())) == [FOUND, []]


@pytest.mark.parametrize("explode", [[], ["--explode"]])
def test_offsets_in_a_csv_index_the_cell_as_written(predict, tmp_path, explode):
    write_json_lines(tmp_path / "in.jsonl", [{"text": f"- \ud83d {POST}"}, {"text": POST}])
    assert predict("--input", "in.jsonl", "--output", "out.csv", *explode) == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    spans = [(row["text"], one) for row in rows for one in ([row] if explode else json.loads(row["entities"]))]
    assert [text[int(one["start"]) : int(one["end"])] for text, one in spans].count("Oslo") == 2
    assert rows[0]["text"] == f"'- \ufffd {POST}"


@pytest.mark.parametrize("output", ["out.jsonl", "out.parquet"])
def test_half_an_emoji_costs_nothing(predict, tmp_path, output):
    picture().save("a.png")
    write_json_lines(tmp_path / "in.jsonl", [{"text": f"{POST} \ud83d", "user": {"n": "\ude00"}, "image": "a.png"}])
    assert predict("--input", "in.jsonl", "--output", output) == 0
    [row] = read(tmp_path / output) if output == "out.jsonl" else pyarrow.parquet.read_table(output).to_pylist()
    assert (row["text"][-1], names(row["entities"])[:2]) == ("\ud83d" if output == "out.jsonl" else "\ufffd", FOUND)


def test_explode_writes_a_row_an_entity_and_keeps_every_post(predict, tmp_path):
    picture().save("a.png")
    write_json_lines(tmp_path / "in.jsonl", [{"text": POST, "score": 7, "image": "a.png"}, {"text": "", "score": 8}])
    assert predict("--input", "in.jsonl", "--output", "out.parquet", "--explode") == 0
    assert predict("--input", "in.jsonl", "--output", "out.jsonl") == 0
    rows, entity = pyarrow.parquet.read_table("out.parquet").to_pylist(), read(tmp_path / "out.jsonl")[0]["entities"][0]
    assert [(row["post"], row["score"], row["word"]) for row in rows] == [
        (1, 7, "Ada Quill"),
        (1, 7, "Oslo"),
        (2, 8, None),
    ]
    assert rows[0].items() >= (entity["box"] | {"mner_score": entity["score"], "entity_group": "PER"}).items()


def test_nested_columns_through_pipes(predict, monkeypatch, capsys):
    def piped(*flags):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(tweet).encode())))
        return predict("--input", "-", "--output", "-", *flags), capsys.readouterr()

    picture().save("a.png")
    tweet = {"tweet": {"full_text": POST, "media": [{"url": "a.png"}]}}
    status, printed = piped("--text_column", "tweet.full_text", "--image_column", "tweet.media.url")
    row = json.loads(printed.out)
    assert (status, row["tweet"], names(row["entities"])) == (0, tweet["tweet"], FOUND) and row["entities"][0]["box"]
    status, printed = piped()
    assert status == 2 and "standard input" in printed.err and "it has 'tweet', 'tweet.full_text'" in printed.err


def test_several_images_in_a_row(predict, tmp_path, ner):
    picture().save("a.png")
    picture(colour="white").save("blank.png")
    (tmp_path / "in.csv").write_text(f"text,one,two\n{POST},blank.png,a.png\n{POST},,a.png\n")
    assert predict("--input", "in.csv", "--output", "out.jsonl", "--image_column", "one", "two") == 0
    found, box = [row["entities"][0] for row in read(tmp_path / "out.jsonl")], ner(POST, image="a.png")[0]["box"]
    assert [(entity["image_index"], entity["box"]) for entity in found] == [(1, box), (0, box)]
    (tmp_path / "blank.png").unlink()
    flags = ["--output", "tasks.json", "--format", "label-studio", "--image_column", "one", "two"]
    assert predict("--input", "in.csv", *flags, "--html", "page.html") == 1
    task = json.loads((tmp_path / "tasks.json").read_text())[0]
    assert {result["item_index"] for result in task["predictions"][0]["result"] if "item_index" in result} == {1}
    assert "blank.png" in task["data"]["error"] and task["data"]["images"][1].startswith("data:image/jpeg")


def test_a_watch_list_adds_what_is_spotted(predict, tmp_path, monkeypatch, capsys):
    def load(*_, catalogue, **__):
        return MnerPipeline(linked.model, processor=linked.processor, device="cpu", catalogue=catalogue)

    linked = tiny.pipeline(grounder_kind="owlvit", linker=True, box_threshold=0)
    monkeypatch.setattr(command, "load_pipeline", load)
    monkeypatch.setattr("mner.scripts.predict.load_pipeline", load)
    picture().save("a.png")
    (tmp_path / "brands.txt").write_text("\ufeffAcme\r\n\r\n Oslo \r\nAcme")
    (tmp_path / "in.csv").write_text("text,image\n,a.png\n,\n,absent.png\nBo,\n")
    expected = linked.spot("a.png", ["Acme", "Oslo"])
    assert predict("--input", "in.csv", "--output", "out.parquet", "--watch", "brands.txt") == 1
    [seen, *others] = pyarrow.parquet.read_table("out.parquet")["spotted"].to_pylist()
    assert expected and others == [[], []]
    assert all(written.items() >= one.items() for written, one in zip(seen, expected, strict=True))
    assert predict("--input", "in.csv", "--output", "out.jsonl", "--watch", "brands.txt", "--explode") == 1
    assert [row["word"] for row in read(tmp_path / "out.jsonl") if row["spotted"]] == [one["name"] for one in expected]
    assert predict("Bo", "--image", "a.png", "--watch", "brands.txt") == 0
    assert json.loads(capsys.readouterr().out)["spotted"] == expected


def test_text_alone_asks_for_no_image_parts(checkpoint, tmp_path, monkeypatch):
    asked = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mner.hub.builtin.assemble.builtin", lambda _, images: asked.append(images) or checkpoint)
    (tmp_path / "in.txt").write_text(POST)
    assert main(["predict", POST]) == main(["predict", "--input", "in.txt", "--output", "out.csv"]) == 0
    assert set(asked) == {False}


@pytest.mark.parametrize("output", [["out.jsonl", "--html", "page.html"], ["out.json", "--format", "label-studio"]])
def test_urls_in_files_need_a_flag_and_private_ones_another(predict, tmp_path, monkeypatch, capsys, output):
    async def resolve(host):
        return ["127.0.0.1"]

    def tagged(url, *flags):
        write_json_lines(tmp_path / "in.jsonl", [{"text": POST, "image": f"{url}/a.png"}])
        return predict("--input", "in.jsonl", "--output", *output, *flags), set(asked)

    monkeypatch.setattr(downloads, "resolve", resolve)
    picture().save("a.png")
    asked = []
    with serving(lambda _, path, __: asked.append(path) or (200, {}, (tmp_path / "a.png").read_bytes())) as address:
        assert tagged(address) == (1, set())
        assert tagged(address.replace("127.0.0.1", "photos.test"), "--fetch_urls") == (1, set())
        assert "photos.test is not a public address" in capsys.readouterr().err
        assert tagged(address, "--fetch_urls", "--allow_private_urls") == (0, {"/a.png"})


@pytest.mark.parametrize(
    ("users", "flags"),
    [
        ("posts.csv", ["--input", "in.jsonl", "--output", "posts.csv"]),
        ("index.html", ["--input", "in.jsonl", "--output", "out.jsonl", "--html", "index.html"]),
        ("index.html", [POST, "--html", "index.html"]),
        ("tasks.config.xml", ["--input", "in.jsonl", "--output", "tasks.json", "--format", "label-studio"]),
    ],
)
def test_a_users_file_is_replaced_only_with_the_flag(predict, tmp_path, capsys, users, flags):
    write_json_lines(tmp_path / "in.jsonl", [{"text": POST}])
    (tmp_path / users).write_text("mine")
    assert predict(*flags) == 2 and "add --overwrite" in capsys.readouterr().err
    assert ({path.name for path in tmp_path.iterdir()}, (tmp_path / users).read_text()) == ({"in.jsonl", users}, "mine")
    assert predict(*flags, "--overwrite") == predict(*flags) == 0
    assert (tmp_path / users).read_text() != "mine"


def test_an_image_that_breaks_a_library_costs_only_its_row(predict, tmp_path, monkeypatch):
    def breaking(ner, tasks):
        if any(str(image).endswith("odd.png") for task in tasks for image in task.post.images):
            raise IndexError("deep inside")
        return tag_chunk(ner, tasks)

    tag_chunk = row_tagging.tag_chunk
    monkeypatch.setattr(row_tagging, "tag_chunk", breaking)
    for name in ("a.png", "odd.png"):
        picture().save(name)
    (tmp_path / "in.csv").write_text(f"text,image\n{POST},odd.png\n{POST},a.png\n")
    assert predict("--input", "in.csv", "--output", "out.jsonl") == 1
    odd, other = read(tmp_path / "out.jsonl")
    assert names(odd["entities"]) == FOUND and "IndexError: deep inside" in odd["error"]
    assert other["entities"][0]["box"] and "error" not in other


def test_escapes_in_a_cell_are_shown_as_text(predict, tmp_path, capsys):
    write_json_lines(tmp_path / "in.jsonl", [{"text": POST, "image": "\x1b]0;a\x07\x9b2J\r\x1b.png"}])
    assert predict("--input", "in.jsonl", "--output", "out.jsonl") == 1
    summary = capsys.readouterr().err.partition("Wrote")[2]
    assert r"\u001b]0;a\u0007\u009b2J" in summary and all(line.isprintable() for line in summary.split("\n"))


def test_bad_lists_and_empty_columns_stop_before_the_model_is_loaded(predict, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(command, "load_pipeline", pytest.fail)
    (tmp_path / "in.csv").write_text(f"text,caption,image\n,{POST},a.png\n")
    (tmp_path / "brands.txt").write_text("Nike, Lisbon, Adidas")
    assert predict("--input", "in.csv", "--output", "out.jsonl") == 2
    assert "'text' is empty in every row, and 'caption' may hold the text (line 2)" in capsys.readouterr().err
    assert predict("--input", "in.csv", "--output", "out.jsonl", "--watch", "brands.txt") == 2
    assert "brands.txt, line 1" in capsys.readouterr().err


def test_a_platforms_export_gives_a_row_a_post(predict, tmp_path):
    pieces = ["Ada Quill visits ", {"type": "bold", "text": "Oslo"}, " today"]
    export = {"name": "News", "messages": [{"id": 1, "text": POST}, {"id": 2, "text": pieces}]}
    (tmp_path / "result.json").write_text(json.dumps(export, indent=1))
    assert predict("--input", "result.json", "--output", "out.parquet", "--text_column", "messages.text") == 0
    rows = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert [(row["messages.id"], row["messages.text"], names(row["entities"])) for row in rows] == [
        (1, POST, FOUND),
        (2, POST, FOUND),
    ]


def test_a_hub_model_with_new_types_does_not_resume_the_old_ones_job(tmp_path, monkeypatch, checkpoint, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    config, ner = AutoConfig.from_pretrained(checkpoint), command.load_pipeline(checkpoint)
    monkeypatch.setattr(command.AutoConfig, "from_pretrained", lambda _: config)
    monkeypatch.setattr(command, "load_pipeline", lambda *_, **__: ner)
    monkeypatch.setattr(command, "cached_file", lambda *_: f"snapshots/{commit}/config.json")
    monkeypatch.setattr(command.ResultTable, "write", interrupt)
    (tmp_path / "in.txt").write_text(POST)
    job, commit = ["predict", "--model", "team/model", "--input", "in.txt", "--output", "out.jsonl"], "first"
    assert main(job) == main(job) == 130
    commit, config.entity_types = "second", ["car", "drug", "dose", "town"]
    assert main(job) == 2 and "differs in its model and types" in capsys.readouterr().err


def test_the_input_is_never_overwritten(predict, tmp_path, capsys):
    before = write_json_lines(tmp_path / "in.jsonl", [{"text": POST}]).read_text()
    (tmp_path / "link.jsonl").symlink_to("in.jsonl")
    assert predict("--input", "in.jsonl", "--output", "link.jsonl") == 2
    assert "is the input" in capsys.readouterr().err and (tmp_path / "in.jsonl").read_text() == before


@pytest.mark.slow
def test_a_killed_job_resumes_with_no_row_lost_or_doubled(many, tmp_path, caplog):
    job = [*many, "--output", str(tmp_path / "resumed.jsonl")]
    python("-c", KILLED_IN_THE_SECOND_CHUNK, *job, status=-signal.SIGKILL)
    assert main([*job, "--threshold", "0.9"]) == 2
    assert main(job) == main([*many, "--output", str(tmp_path / "whole.jsonl")]) == 0
    assert "Resuming after row 512" in caplog.text
    whole = read(tmp_path / "whole.jsonl")
    assert read(tmp_path / "resumed.jsonl") == [row | {"entities": about(row["entities"])} for row in whole]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["many.jsonl", "resumed.jsonl", "whole.jsonl"]


@pytest.mark.slow
def test_two_ray_workers_give_the_single_process_output(many, tmp_path, ray_folder):
    settings = {"RAY_TMPDIR": ray_folder, "RAY_worker_niceness": 0}  # else other tests starve the workers
    asked, many = [], [*many, "--watch", str(tmp_path / "brands.csv"), "--box_threshold", "0"]
    picture().save(tmp_path / "a.png")
    (tmp_path / "brands.csv").write_text("name,type,examples\nOslo,LOC,\nAcme,ORG,a.png\n")
    with serving(lambda _, path, __: asked.append(path) or (404, {}, b"")) as address:
        with (tmp_path / "many.jsonl").open("a") as file:
            file.write(json.dumps({"text": POST, "image": f"{address}/a.png"}) + '\n{"image": "a.png"}')
        on_ray = ["--output", tmp_path / "ray.jsonl", "--ray", "--workers", 2]
        done = python(*MNER, *many, "--fetch_urls", *on_ray, status=1, **settings)
        assert main([*many, "--fetch_urls", "--output", str(tmp_path / "one.jsonl")]) == 1
    assert "is not a public address" in done.stderr and not asked
    one = read(tmp_path / "one.jsonl")
    assert (one[1]["entities"][1]["id"], one[-1]["image_sizes"]) == ("Oslo", [[64, 48]]) and one[-1]["spotted"]
    close = [row | {key: about(row[key], 1e-6) for key in ("entities", "spotted")} for row in one]
    assert read(tmp_path / "ray.jsonl") == close
    logs = {path.name for path in (ray_folder / "ray" / "session_latest" / "logs").iterdir()}
    assert "raylet.out" in logs and "dashboard.log" not in logs


@pytest.mark.slow
def test_a_ray_worker_that_cannot_load_its_model_takes_one_line(many, tmp_path, ray_folder):
    flags = ["--output", tmp_path / "out.jsonl", "--ray", "--workers", 1, "--threshold", 7]
    done = python(*MNER, *many, *flags, status=2, RAY_TMPDIR=ray_folder, RAY_worker_niceness=0)
    assert "threshold must be a number" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stdout + done.stderr
