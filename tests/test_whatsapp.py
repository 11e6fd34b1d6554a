import pytest
from commands import assert_fails, json_lines, write

ANDROID = """31/12/23, 21:14 - Messages and calls are end-to-end encrypted. Tap to learn more.
31/12/23, 21:14 - Asha changed the subject from "a" to "plan: Goa"
31/12/23, 21:15 - Asha: kal milte hain

time: 9 baje
31/12/23, 21:16 - +91 00000 00000: <Media omitted>
31/12/23, 21:16 - Dev: IMG-0001.jpg (file attached)
ghar ki photo
31/12/23, 21:17 - Dev: This message was deleted
31/12/23, 21:18 - +91 00000 00000: ok <This message was edited>
"""
IOS = """[31/12/23, 21:14:00] Trip: \u200eMessages and calls are end-to-end encrypted.
[31/12/23, 21:15:00] Asha: kal milte hain

time: 9 baje
\u200e[31/12/23, 21:16:00] Dev: \u200eimage omitted
\u200e[31/12/23, 21:16:00] Dev: plan.pdf • \u200e2 pages \u200edocument omitted
\u200e[31/12/23, 21:16:00] Dev: ghar ki photo \u200e<attached: 0001-PHOTO.jpg>
[31/12/23, 21:18:00] +91 00000 00000: ok \u200e<This message was edited>
"""


@pytest.fixture
def messages(run):
    def parse(chat):
        return json_lines(run("parse", write("chat.txt", chat), "--from", "whatsapp", "--to", "jsonl").out)

    return parse


@pytest.mark.parametrize(
    "chat", [ANDROID, IOS, "\ufeff" + IOS.replace("\n", "\r\n")], ids=["android", "ios", "crlf"]
)
def test_only_what_people_typed_is_analysed(messages, chat):
    assert [(doc["meta"]["sender"], doc["text"]) for doc in messages(chat)] == [
        ("Asha", "kal milte hain\n\ntime: 9 baje"),
        ("Dev", "ghar ki photo"),
        ("+91 00000 00000", "ok"),
    ]


@pytest.mark.parametrize(
    "line", ["{} - Asha Rao: kal: ok", "[{}] Asha Rao: kal: ok", "{}\xa0- Asha Rao:\xa0kal: ok \n  "]
)
@pytest.mark.parametrize(
    "time",
    [
        "31/12/2023, 21:15",
        "12/31/23, 9:15\u202fPM",
        "1/2/23, 9:15:03 am",
        "31.12.23, 21.15",
        "2023-12-31 9:15 p. m.",
        "31/12/23, रात 9:15",
        "9:15 PM, 12/31/2023",
    ],
)
def test_the_time_is_kept_as_it_is_written(messages, line, time):
    [doc] = messages(line.format(time))
    assert (doc["text"], doc["meta"]) == ("kal: ok", {"time": time, "sender": "Asha Rao"})


def test_filter_keeps_a_chat_a_chat(run):
    chat = write("chat.txt", ANDROID + "1/1/24, 09:00 - Dev: kal\nmatch\n")
    assert (
        run("filter", chat, "--from", "whatsapp", "--min-ratio", "0.5").out
        == "1/1/24, 09:00 - Dev: kal\nmatch\n"
    )


def test_another_file_is_refused(run):
    assert_fails(run("parse", "--from", "whatsapp", stdin=b"\nkal"), ":2", "not a WhatsApp export")
