"""Real servers, each started on loopback for the tests that need it."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

from flowspec.engines.spark.jars import java, maven_jars
from integration_tests.conftest import free_port

BROKER = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:{plain},CONTROLLER://127.0.0.1:{controller},SASL_SSL://127.0.0.1:{secure}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
log.dirs={folder}/data
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.min.isr=1
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\
  user_test="dummy" user_$ConnectionString="{connection_string}";
listener.name.sasl_ssl.ssl.client.auth=required
ssl.keystore.location={folder}/key.p12
ssl.keystore.type=PKCS12
ssl.keystore.password=changeit
ssl.truststore.location={folder}/trust.jks
ssl.truststore.password=changeit
"""
CONNECTION_STRING = "Endpoint=sb://space.servicebus.windows.net/;SharedAccessKeyName=listen;SharedAccessKey=dummy"


@contextmanager
def serving(command, port):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            assert server.poll() is None, f"{command} has ended"
            yield
        finally:
            server.kill()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with kafka_broker(tmp_path_factory.mktemp("kafka")) as addresses:
        yield addresses


@contextmanager
def kafka_broker(folder):
    ports = {name: free_port() for name in ("plain", "controller", "secure")}
    for words in (
        "-genkeypair -keyalg RSA -dname CN=test -ext SAN=ip:127.0.0.1 -keystore key.p12",
        "-exportcert -rfc -keystore key.p12 -file trust.pem",
        "-importcert -noprompt -file trust.pem -keystore trust.jks -storetype JKS",
    ):
        subprocess.run(
            ["keytool", *words.split(), "-storepass", "changeit"], cwd=folder, check=True, capture_output=True
        )
    (settings := folder / "server.properties").write_text(
        BROKER.format(folder=folder, connection_string=CONNECTION_STRING, **ports)
    )
    jars = maven_jars("org.apache.kafka:kafka_2.13:4.4.0", ".*")
    command = [java(), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{jars[0].parent}/*"]
    subprocess.run(
        [*command, "kafka.tools.StorageTool", "format", "-t", "test", "-c", settings], check=True, capture_output=True
    )
    with serving([*command, "kafka.Kafka", settings], ports["plain"]):
        yield SimpleNamespace(folder=folder, **{name: f"127.0.0.1:{port}" for name, port in ports.items()})


@pytest.fixture(scope="session")
def s3():
    port = free_port()
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with serving(command, port), pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield variables["AWS_ENDPOINT_URL"]


@pytest.fixture(params=["embedded", "spark"])
def engine(request):
    """The settings that choose it."""
    return {"spark": request.getfixturevalue("spark")} if request.param == "spark" else {}


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as address:
        yield address


@contextmanager
def postgres_server():
    """The address of a server, without a database's name."""
    programs, port = max(Path("/usr/lib/postgresql").glob("*/bin")), free_port()
    # The server refuses to run as root, and could not reach into pytest's folders as anyone else.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            subprocess.run(
                [programs / program, "-D", folder, *words], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL
            )

        run("initdb", "-A", "trust", "-N", "-U", "test", "-E", "UTF8")
        run("pg_ctl", "-l", f"{folder}/log", "-w", "-o", f"-p {port} -h 127.0.0.1 -k {folder} -F", "start")
        try:
            yield f"postgresql+psycopg://test@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def new_database(postgres):
    return lambda: created_database(postgres)


def created_database(server):
    name = f"d{uuid.uuid4().hex}"
    with psycopg.connect(f"{server.replace('+psycopg', '')}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"
