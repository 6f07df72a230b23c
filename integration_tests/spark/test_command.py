"""The command, which starts a JVM of its own."""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pyspark

import flowspec
from flowspec.engines.spark.jars import delta_jars
from flowspec.engines.spark.launch import _megabytes
from tests.behaviour.harness import Home
from tests.demos import blocks, shell

SHOP = Path(flowspec.__file__).parent / "projects" / "shop"
QUICK_START = "-XX:TieredStopAtLevel=1"


def run(folder, *words, **variables):
    command = [sys.executable, "-m", "flowspec", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | variables)


def test_the_demo_on_a_cluster_of_two_executors(tmp_path):
    assert all(day.report.ok for day in flowspec.demo(tmp_path / "embedded"))
    folder = shutil.copytree(SHOP / "metadata", tmp_path / "spark")
    for day in ("day1", "day2"):
        shutil.copytree(SHOP / day, folder / "landing", dirs_exist_ok=True)
    conf = {
        "spark.driver.extraJavaOptions": QUICK_START,
        "spark.executor.extraJavaOptions": QUICK_START,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.eventLog.dir": tmp_path.as_uri(),
    }
    # A local cluster keeps its executors' folders under SPARK_HOME.
    (home := tmp_path / "home").mkdir()
    for part in ("bin", "jars"):
        (home / part).symlink_to(Path(pyspark.__file__).parent / part)
    words = ["--master", "local-cluster[2,1,1024]", *(f"--spark-conf={name}={value}" for name, value in conf.items())]
    # The executors are given no Python, so a Python UDF would fail.
    variables = {"SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13", "PYSPARK_PYTHON": str(tmp_path / "none")}
    done = run(folder, "run", "onboarding.json", *words, **variables)
    assert done.returncode == 0, done.stderr
    assert not [word for word in ("WARN", "log4j", "org.apache") if word in done.stdout + done.stderr]

    events = map(json.loads, next(tmp_path.glob("app-*")).read_text().splitlines()[:-1])
    assert {e["Task Info"]["Executor ID"] for e in events if e["Event"] == "SparkListenerTaskEnd"} == {"0", "1"}
    expected, found = Home(tmp_path / "embedded"), Home(folder)
    tables = [path for path in (expected.folder / "lake/main").glob("*/*") if path.parent.name != "flowspec"]
    assert len(tables) > 6
    for name in (f"{path.parent.name}.{path.name}" for path in tables):
        # These say when, and from which folder.
        columns = ",".join(expected.records(name)[0].keys() - {"_quarantined_at", "_rescued_data"})
        assert found.rows(name, columns) == expected.rows(name, columns), name


def test_a_submitted_script_uses_the_master_and_the_settings_that_it_was_given(tmp_path):
    home = Home(tmp_path).arrange(write={"t.ddl": "id INT", "in/a.json": [{"id": 1}]})
    job = """import flowspec, pyspark
assert flowspec.Project(engine="spark").run("onboarding.json").ok
assert pyspark.SparkContext.getOrCreate().master == "local[1]"
"""
    home.write({"job.py": job})
    command = [Path(pyspark.__file__).parent / "bin/spark-submit", "--master", "local[1]"]
    command += ["--jars", ",".join(map(str, delta_jars())), "--conf", "spark.ui.enabled=false"]
    command += ["--driver-java-options", QUICK_START, "job.py"]
    variables = os.environ | {"PYSPARK_PYTHON": sys.executable}
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=variables)
    assert done.returncode == 0, done.stdout
    assert home.rows("b.t", "id") == [[1]]


def test_what_is_missing_is_one_line(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        no_server = run(tmp_path, "query", "SELECT 1", "--master", f"sc://127.0.0.1:{closed.getsockname()[1]}")
    no_java = run(tmp_path, "query", "SELECT 1", "--engine", "spark", JAVA_HOME="", PATH=str(tmp_path))
    no_master = run(tmp_path, "query", "SELECT 1", "--master", "locall")
    for done, words in [(no_server, "No Spark Connect server"), (no_java, "OpenJDK"), (no_master, "did not start")]:
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
        assert words in done.stderr


def test_a_memory_limit_becomes_a_heap():
    assert _megabytes("1.5 GB") == "1536m"


def test_the_manuals_commands(tmp_path, spark_connect_url):
    files = {"t.ddl": "id INT, name STRING", "in/a.json": [{"id": 1, "name": "Ada"}]}
    plain, secret = (Home(tmp_path / name).arrange(write=files) for name in ("engines", "protections"))
    secret.arrange(flow={"targetPiiFields": {"name": "string"}})
    for home in plain, secret:
        script = "flowspec onboard onboarding.json\n" + "".join(blocks(f"docs/{home.folder.name}.md", "sh"))
        shell(script, home.folder, SPARK_REMOTE=spark_connect_url, FLOWSPEC_SECRET_PII_KEY="sixteen letters!")
    assert plain.rows("b.t", "name") == [["Ada"]]
    [[code]] = secret.rows("b.t", "name")
    assert len(base64.b64decode(code)) == 12 + len("Ada") + 16
