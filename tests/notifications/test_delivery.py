"""Real services, a real mail server and a webhook."""

import os
import re
import shlex
import signal
import ssl
import subprocess
from contextlib import contextmanager
from functools import partial

import httpx
import pytest
import yaml

from monitor.notifications import transport
from monitor.notifications.receivers import receivers_of
from monitor.notifications.transport import TAKEN, Attempt
from monitor.records.days import utc_now
from monitor.settings.notifications import Notification
from monitor.store.outbox import Message, read_outbox
from tests.building import given, store
from tests.forking import HTTP, forked, metric
from tests.notifications.receiving import FAULT_ENDS, Mailpit, hurry, record, webhook
from tests.operations.servers import CONFIG, ROOT, read_yaml
from tests.processes import cli, free_port, wait_for

DRIFTING = "m M1+ (day 1) is drifting"
CLEARED = "Cleared: m M1+ (day 1) is no longer drifting"


def settings_file(folder, **settings):
    (folder / "settings.yaml").write_text(yaml.safe_dump(settings))
    return folder / "settings.yaml"


def test_one_message_each_way_through_a_kill_a_replica_and_an_hours_outage(
    program, tmp_path, database, database_url
):
    mail, pairs, minutes = Mailpit(program, tmp_path), record(utc_now().date()), tmp_path / "clock"

    def advance(ahead):
        (tmp_path / "next").write_text(str(ahead))
        (tmp_path / "next").replace(minutes)

    @contextmanager
    def service():
        port, words = free_port(), ("run", "--offline", "--db", database_url, "--config", config)
        with forked(*words, "--port", port, setup=partial(hurry, minutes)) as process:
            process.url = f"http://127.0.0.1:{port}"
            wait_for(lambda: HTTP.get(f"{process.url}/healthz"))
            yield process

    def failures():
        """For each message in the outbox, whether it has been tried in vain."""
        with database.read() as connection:
            return [bool(each.failed_at) for each in read_outbox(connection)]

    advance(0)
    with webhook() as hook:
        config = settings_file(tmp_path, notifications=[mail.url, hook.url], stale_after_days=100)
        with service() as first, service() as second:
            with mail.up():
                store(database, given(pairs.head(FAULT_ENDS)))
                wait_for(lambda: hook.received and mail.subjects() and not failures())
                assert HTTP.get(re.search(r"Details: (\S+)", mail.latest()["Text"])[1]).is_success

            hook.down = True
            store(database, given(pairs))
            wait_for(lambda: failures() == [True, True])
            os.kill(first.pid, signal.SIGKILL)
            wait_for(lambda: second.log().count("cannot deliver") == 2)
            refused = hook.refused
            advance(60)
            wait_for(lambda: hook.refused > refused)
            assert metric(second, "flare_notification_receivers_failing") == 2

            with mail.up(), service() as third:
                hook.down = False
                advance(62)
                wait_for(lambda: not failures())
                os.kill(second.pid, signal.SIGKILL)
                led_from = wait_for(
                    lambda: metric(third, "flare_cycle_last_success_timestamp_seconds")
                )
                wait_for(lambda: metric(third, "flare_snapshot_timestamp_seconds") > led_from + 1)
                assert mail.subjects() == hook.titles() == [DRIFTING, CLEARED]
                logs = first.log() + second.log() + third.log()
    assert "s3cr3t" not in logs


def test_the_readme_takes_a_file_to_a_delivered_alert(program, tmp_path, monkeypatch):
    section = (ROOT / "README.md").read_text().split("## From a file to an alert\n")[1]
    install, *lines = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines()
    assert (install, len(lines) < 5) == ("pip install .", True)  # test_installation.py runs that
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    faulty = record(utc_now().date()).head(FAULT_ENDS)
    faulty.select("date", "probability", "outcome").write_csv("ours.csv")
    mail, port = Mailpit(program, tmp_path), free_port()
    write, *commands, run = (shlex.split(line) for line in lines)
    program_name, text, redirect, name = write
    assert (program_name, redirect) == ("echo", ">")
    (tmp_path / name).write_text(re.sub(r'mailtos://[^"]+', mail.url, text))
    with mail.up():
        for command in commands:
            cli(*command[1:])
        with forked(*run[1:], "--port", port):
            wait_for(lambda: len(mail.subjects()) == 2)
        assert mail.subjects() == ["A test from flare-monitor", "ours M1+ (day 1) is drifting"]


@pytest.fixture(scope="module")
def strict_mail(program, tmp_path_factory):
    """It needs STARTTLS and a login, and has a certificate of its own making."""
    folder = tmp_path_factory.mktemp("mail")
    key, certificate, logins = (folder / name for name in ("key", "certificate", "logins"))
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request], check=True, capture_output=True)
    logins.write_text("monitor:p@ss;w/rd\n")
    options = ("--smtp-tls-cert", certificate, "--smtp-tls-key", key, "--smtp-require-starttls")
    with Mailpit(program, folder, *options, "--smtp-auth-file", logins).up() as mail:
        mail.certificate, mail.key = certificate, key
        yield mail


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("", "", "delivered"),
        ("p%40ss", "wrong", "refused the login"),
        ("mailtos", "mailto", "no login on this connection|wants TLS or a login"),
        ("&to=", "&mode=ssl&to=", "TLS failed"),
        (r"org:\d+", "org:1", "the connection was refused"),
        ("", None, "its certificate is not trusted"),
    ],
)
def test_the_readmes_mail_url_delivers_and_each_mistake_has_its_cause(
    strict_mail, tmp_path, monkeypatch, old, new, said
):
    url = re.search(r'mailtos://[^"]+', (ROOT / "README.md").read_text())[0]
    url = url.replace("USER:PASSWORD", "monitor:p%40ss;w%2Frd")
    url = url.replace("?smtp=smtp.example.org", f":{strict_mail.port}?smtp=127.0.0.1")
    if new is not None:
        monkeypatch.setenv("SSL_CERT_FILE", str(strict_mail.certificate))
    config = settings_file(tmp_path, notifications=[re.sub(old, new or "", url)])
    done = cli("notify", "--test", "--config", config, expect=int(said != "delivered"))
    assert re.search(said, done.stdout)
    if said == "delivered":
        assert strict_mail.latest()["From"]["Address"] == "monitor@example.org"


@pytest.mark.parametrize(
    ("row", "addresses"),
    [
        ("Mail, with STARTTLS", ["starttls://smtp.example.org:587/USER@example.org"] * 2),
        ("Mail, with TLS", ["ssl://smtp.example.org:465/USER@example.org"]),
        ("Mail, with no login", ["insecure://relay.example.org:25/monitor@example.org"]),
        ("Slack", ["https://hooks.slack.com/services/T000/B000/TOKEN"]),
        ("Teams", ["https://region.logic.azure.com/workflows/ID/triggers/manual/paths/invoke"]),
        ("ntfy", ["https://ntfy.sh/", "https://ntfy.example.org/"]),
        ("A webhook", ["https://hooks.example.org/flares"]),
    ],
)
def test_each_url_in_the_manual_leads_where_it_says(monkeypatch, row, addresses):
    """Nothing is sent: each attempt only notes where it would go, and whether with the file."""
    noted = []

    def mail(_, server, sender, recipient, text):
        noted.append((f"{server.mode}://{server.host}:{server.port}/{sender}", "r.html" in text))
        return TAKEN

    def request(attempt, request, _):
        whole = f"{request.url} {request.read()}"
        noted.append((str(request.url).partition("?")[0], "r.html" in whole))
        attempt.outcome = TAKEN
        return httpx.Response(200), b"ok"

    monkeypatch.setattr(Attempt, "mail", mail)
    monkeypatch.setattr(Attempt, "request", request)
    line = (ROOT / "docs/notifications.md").read_text().split(f"\n| {row}")[1].split("\n")[0]
    for each in receivers_of([Notification(url=url) for url in re.findall("`(.*?)`", line)]):
        assert each.send(Message("Title", "Body", "info", "r.html", "<p>")) == TAKEN
    assert noted == [(each, row.startswith(("Mail", "A webhook"))) for each in addresses]


def test_a_webhook_is_trusted_by_ssl_cert_file(strict_mail, tmp_path, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(strict_mail.certificate, strict_mail.key)
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(transport, "_trusted", transport._trusted.__wrapped__)
    with webhook(tls) as hook:
        config = settings_file(tmp_path, notifications=[hook.url.replace("json", "jsons")])
        assert "is not trusted" in cli("notify", "--test", "--config", config, expect=1).stdout
        monkeypatch.setenv("SSL_CERT_FILE", str(strict_mail.certificate))
        cli("notify", "--test", "--config", config)
    assert hook.titles() == ["A test from flare-monitor"]


def test_under_compose_links_lead_to_the_published_port():
    (published,) = read_yaml(ROOT / "docker-compose.yml")["services"]["monitor"]["ports"]
    linked = read_yaml(CONFIG / "stack/flare-monitor.yaml")["public_url"]
    assert linked == f"http://{published.rpartition(':')[0]}"


def test_a_url_goes_whole_and_a_malformed_reply_does_not_log_it(tmp_path, caplog):
    with webhook() as hook, webhook() as odd:
        odd.manner = "malformed"
        config = settings_file(tmp_path, notifications=[f"{hook.url}?-key=a;b", odd.url])
        done = cli("notify", "--test", "--config", config, expect=1)
    assert hook.paths == ["/s3cr3t-t0ken?key=a%3Bb"]
    assert "s3cr3t" not in done.stdout + done.stderr + caplog.text


def test_each_url_is_tried_and_none_is_shown(tmp_path):
    with webhook() as good, webhook() as bad:
        bad.down = True
        dead = (
            f"mailto://user:pa55-w0rd@127.0.0.1:{free_port()}?from=a@example.org&to=b@example.org"
        )
        entries = [bad.url, {"url": dead}, {"url": good.url, "owners": ["us"]}]
        beat = f"http://{good.address}/s3cr3t"
        config = settings_file(tmp_path, notifications=entries, heartbeat_url=beat)
        done = cli("notify", "--test", "--config", config, expect=1)
    refused, unreachable, *rest = done.stdout.splitlines()
    assert re.fullmatch(r"notification 1 \(json\): failed: .*503.*", refused)
    assert unreachable.startswith("notification 2 (mailto): failed: the connection was refused")
    assert rest == ["notification 3 (json): delivered", "heartbeat: delivered"]
    assert (good.titles(), good.beats) == (["A test from flare-monitor"], 1)
    listed = cli("notify", "--config", config).stdout
    assert "3 (json): alerts on the models of us; messages waiting: 0" in listed
    assert not re.search("s3cr3t|pa55", done.stdout + done.stderr + listed)


@pytest.mark.parametrize(
    ("notifications", "cause"),
    [
        ([], "the settings list no `notifications`"),
        (["s3cr3t@example.org"], "an Apprise URL starts with its service"),
        (["http://127.0.0.1:1/s3cr3t"], "a webhook is json://"),
        (["jsno://127.0.0.1:1/s3cr3t"], "notification 1 (jsno): Apprise does not accept"),
        (["json://127.0.0.1:1/s3cr3t"] * 2, "listed twice"),
        ([{"url": "json://127.0.0.1:1/s3cr3t", "owner": "us"}], "did you mean owners?"),
    ],
)
def test_a_mistake_in_the_settings_is_named_without_its_url(tmp_path, notifications, cause):
    config = settings_file(tmp_path, notifications=notifications)
    said = cli("notify", "--test", "--config", config, expect=1).stderr
    assert cause in said
    assert "s3cr3t" not in said
